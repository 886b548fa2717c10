#include "agent/worker/library/onednn/rnn_layer.h"

#include <cstring>

#include "agent/worker/verify/check.h"

namespace convwatch::agent::onednn {
namespace {

Type type_of(Format format) {
  if (format == Format::fp16) return Type::f16;
  return format == Format::bf16 ? Type::bf16 : Type::f32;
}

Handle packed(const Api& api, int rank, const Dims& dims, Format format) {
  Dims strides{};
  for (std::int64_t axis = rank - 1, stride = 1; axis >= 0; stride *= dims[axis--]) strides[axis] = stride;
  return api.describe(rank, dims, type_of(format), &strides);
}

std::int64_t bias_blocks(const RnnProblem& p) {
  return p.cell == RnnCell::gru ? 4 : p.gates();
}

Dims matrix_dims(const RnnProblem& p, std::int64_t layer, Slot slot) {
  return {1, p.ways(), value_of(slot) == Slot::weights ? p.input_of(layer) : p.hidden, p.gates(), p.hidden};
}

// oneDNN's GRU has z before r, and the candidate's recurrent bias in a block of its own.
std::int64_t place_of(const RnnProblem& p, const RnnGateBlock& block) {
  if (p.cell != RnnCell::gru) return block.gate;
  if (block.gate < 2) return 1 - block.gate;
  return block.is_bias && block.recurrent ? 3 : 2;
}

Handle describe_slot(const Api& api, const RnnProblem& p, std::int64_t layer, Slot slot) {
  const Format format = format_in(p, slot);
  switch (value_of(slot)) {
    case Slot::src:
      return packed(api, 3, {p.steps, p.batch, p.input_of(layer)}, format);
    case Slot::dst:
      return packed(api, 3, {p.steps, p.batch, p.ways() * p.hidden}, format);
    case Slot::bias:
      return packed(api, 4, {1, p.ways(), bias_blocks(p), p.hidden}, format);
    case Slot::weights:
    case Slot::weights_iter:
      return api.describe(5, matrix_dims(p, layer, slot), type_of(format), nullptr);
    default:
      return packed(api, 4, {1, p.ways(), p.batch, p.hidden}, format);
  }
}

}  // namespace

Format format_in(const RnnProblem& p, Slot slot) {
  const bool wide =
      is_gradient(slot) || slot == Slot::bias || slot == Slot::src_iter_c || slot == Slot::dst_iter_c;
  return wide ? Format::fp32 : format_of(p.dtype);
}

Recurrent describe_layer(const Api& api, const RnnProblem& p, std::int64_t layer, bool backward) {
  constexpr std::array kCells{CellKind::relu, CellKind::tanh, CellKind::lstm, CellKind::lbr_gru};
  Recurrent recurrent{kCells.at(static_cast<std::size_t>(p.cell)), p.bidirectional, backward};
  for (const Slot slot : kRecurrentSlots) {
    if (p.cell != RnnCell::lstm && (slot == Slot::src_iter_c || slot == Slot::dst_iter_c)) continue;
    recurrent.tensors[slot] = describe_slot(api, p, layer, slot);
    if (backward) recurrent.tensors[gradient_of(slot)] = describe_slot(api, p, layer, gradient_of(slot));
  }
  return recurrent;
}

void convert(const void* from, Format from_format, void* to, Format to_format, std::int64_t elements) {
  for (std::int64_t i = 0; i < elements; ++i) store(to, to_format, i, load(from, from_format, i));
}

LayerParameters::LayerParameters(const Api& api, const RnnProblem& problem, std::int64_t layer,
                                 const Operands& operands)
    : api_(api), p_(problem), layer_(layer), blocks_(rnn_gate_blocks(problem, operands)) {
  std::erase_if(blocks_, [&](const RnnGateBlock& block) { return block.unit / problem.ways() != layer; });
}

template <class Visit>
void LayerParameters::for_each_block(Slot slot, Visit visit) const {
  const bool is_bias = value_of(slot) == Slot::bias;
  for (const RnnGateBlock& block : blocks_) {
    if (block.is_bias != is_bias || (!is_bias && block.recurrent != (value_of(slot) == Slot::weights_iter)))
      continue;
    std::byte* const ours = is_gradient(slot) ? block.gradient : block.value;
    const auto elements = static_cast<std::int64_t>(block.bytes) / element_bytes(p_.dtype);
    const std::int64_t place =
        block.unit % p_.ways() * (is_bias ? bias_blocks(p_) : p_.gates()) + place_of(p_, block);
    if (ours != nullptr) visit(ours, place * elements, elements);
  }
}

// Gate by gate and row by row, as ours are.
Handle LayerParameters::plain_matrix(Slot slot) const {
  const Dims dims = matrix_dims(p_, layer_, slot);
  const std::int64_t gate = p_.hidden * dims[2];
  const Dims strides{p_.ways() * p_.gates() * gate, p_.gates() * gate, 1, gate, dims[2]};
  return api_.describe(5, dims, type_of(format_in(p_, slot)), &strides);
}

void LayerParameters::put(Slot slot, const void* descriptor, void* data) const {
  const Format format = format_of(p_.dtype);
  std::memset(data, 0, api_.bytes(descriptor));
  if (slot == gradient_of(Slot::bias)) return;
  if (slot == Slot::bias) {
    return for_each_block(slot, [&](const void* ours, std::int64_t first, std::int64_t elements) {
      for (std::int64_t i = 0; i < elements; ++i)
        static_cast<float*>(data)[first + i] += load(ours, format, i);
    });
  }
  const Handle plain = plain_matrix(slot);
  const Format theirs = format_in(p_, slot);
  std::vector<std::byte> matrix(api_.bytes(plain.get()));
  for_each_block(slot, [&](const void* ours, std::int64_t first, std::int64_t elements) {
    convert(ours, format, &matrix[first * format_bytes(theirs)], theirs, elements);
  });
  api_.reorder(plain.get(), matrix.data(), descriptor, data);
}

void LayerParameters::take(Slot slot, const void* descriptor, void* data) const {
  const Format format = format_of(p_.dtype);
  // oneDNN's one bias is the sum of our two, so its gradient is that of both.
  if (value_of(slot) == Slot::bias) {
    return for_each_block(slot, [&](void* ours, std::int64_t first, std::int64_t elements) {
      for (std::int64_t i = 0; i < elements; ++i)
        store(ours, format, i, load(ours, format, i) + static_cast<const float*>(data)[first + i]);
    });
  }
  const Handle plain = plain_matrix(slot);
  std::vector<float> matrix(api_.bytes(plain.get()) / sizeof(float));
  api_.reorder(descriptor, data, plain.get(), matrix.data());
  for_each_block(slot, [&](void* ours, std::int64_t first, std::int64_t elements) {
    convert(&matrix[first], Format::fp32, ours, format, elements);
  });
}

}  // namespace convwatch::agent::onednn
