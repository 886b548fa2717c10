#include "agent/worker/library/miopen/rnn_descriptors.h"

#include <fmt/core.h>

#include <map>
#include <utility>

#include "agent/wire/job.h"

namespace convwatch::agent::miopen {
namespace {

ElementType element_type(DataType type) {
  if (type == DataType::fp16) return ElementType::half;
  if (type == DataType::bf16) return ElementType::bfloat16;
  if (type == DataType::fp32) return ElementType::single;
  throw Failure(Status::unsupported, fmt::format("MIOpen has no recurrent layers in {}", name_of(type)));
}

RnnMode mode_of(RnnCell cell) {
  if (cell == RnnCell::lstm) return RnnMode::lstm;
  if (cell == RnnCell::gru) return RnnMode::gru;
  return cell == RnnCell::tanh ? RnnMode::tanh : RnnMode::relu;
}

// MIOpen's gates come as i, f, o, g and as z, r, n; ours as i, f, g, o and as r, z, n.
int id_of(const RnnProblem& p, const RnnGateBlock& block) {
  int gate = block.gate;
  if ((p.cell == RnnCell::lstm && gate >= 2) || (p.cell == RnnCell::gru && gate < 2)) gate ^= 1;
  return gate + (block.recurrent ? static_cast<int>(p.gates()) : 0);
}

}  // namespace

RnnDescriptors::RnnDescriptors(const Api& api, const RnnApi& rnn, Handle* handle, const RnnProblem& p,
                               RnnAlgorithm algorithm)
    : layer(api.create(rnn.create, rnn.destroy)), api_(api), rnn_(rnn), problem_(p) {
  const ElementType type = element_type(p.dtype);
  const Code code =
      rnn.set.address(layer.get(), static_cast<int>(p.hidden), static_cast<int>(p.layers),
                      RnnInputMode::linear, p.bidirectional ? RnnDirectionMode::both : RnnDirectionMode::one,
                      mode_of(p.cell), p.bias ? RnnBiasMode::with : RnnBiasMode::none, algorithm, type);
  // Only the newest releases have bf16, and only trying tells.
  if (code == Code::bad_parameter && type == ElementType::bfloat16)
    throw Failure(Status::unsupported, "this MIOpen has no recurrent layers in bf16");
  api.check(code, rnn.set.name);

  std::int64_t last_batch = 0;
  for (const std::int64_t batch : p.step_batches()) {
    const bool is_new = std::exchange(last_batch, batch) != batch;
    x.push_back(is_new ? describe({batch, p.input}) : x.back());
    y.push_back(is_new ? describe({batch, p.ways() * p.hidden}) : y.back());
  }
  state = describe({p.layers * p.ways(), p.batch, p.hidden});
  parameters = tensors_.emplace_back(api.create(api.create_tensor, api.destroy_tensor)).get();
  api.call(rnn.describe_parameters, handle, layer.get(), x.front(), parameters, type);
  api.call(rnn.get_parameter_bytes, handle, layer.get(), x.front(), &parameter_bytes, type);
}

TensorDescriptor* RnnDescriptors::describe(const std::vector<std::int64_t>& lengths) {
  const std::vector<int> sizes(lengths.begin(), lengths.end());
  std::vector<int> strides(sizes.size(), 1);
  for (std::size_t axis = sizes.size() - 1; axis > 0; --axis) {
    if (__builtin_mul_overflow(strides[axis], sizes[axis], &strides[axis - 1]))
      throw Failure(Status::unsupported, "MIOpen's recurrent layers take strides of 32 bits");
  }
  TensorDescriptor* tensor =
      tensors_.emplace_back(api_.create(api_.create_tensor, api_.destroy_tensor)).get();
  api_.call(api_.set_tensor_32, tensor, element_type(problem_.dtype), static_cast<int>(sizes.size()),
            sizes.data(), strides.data());
  return tensor;
}

std::vector<std::size_t> RnnDescriptors::offsets_of(const std::vector<RnnGateBlock>& blocks) const {
  const auto described = api_.create(api_.create_tensor, api_.destroy_tensor);
  std::vector<std::size_t> offsets;
  std::multimap<std::size_t, std::size_t> bytes_at;
  for (const RnnGateBlock& block : blocks) {
    std::size_t elements = 0;
    api_.call(block.is_bias ? rnn_.get_bias_offset : rnn_.get_matrix_offset, layer.get(), block.unit,
              x.front(), id_of(problem_, block), described.get(), &elements);
    offsets.push_back(elements * static_cast<std::size_t>(element_bytes(problem_.dtype)));
    bytes_at.emplace(offsets.back(), block.bytes);
  }
  std::size_t end = 0;
  const auto follows = [&](const auto& block) {
    return std::exchange(end, end + block.second) == block.first;
  };
  if (!std::ranges::all_of(bytes_at, follows) || end != parameter_bytes)
    throw Failure(Status::error, "MIOpen's offsets of the parameters do not fit their sizes");
  return offsets;
}

}  // namespace convwatch::agent::miopen
