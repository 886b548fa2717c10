#include "agent/worker/library/onednn/conv.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "agent/worker/ops/conv/reference.h"

namespace convwatch::agent::onednn {
namespace {

constexpr std::size_t kAlignment = 4096;

Type type_of(const ConvProblem& problem) {
  if (problem.dtype == DataType::tf32) throw Failure(Status::unsupported, "CPUs have no tf32 arithmetic");
  if (problem.dtype == DataType::int8) {
    if (problem.direction == Direction::fwd) return Type::s8;
    throw Failure(Status::unsupported,
                  "oneDNN has int8 only for the forward pass of an ordinary convolution");
  }
  if (problem.dtype == DataType::fp16) return Type::f16;
  return problem.dtype == DataType::bf16 ? Type::bf16 : Type::f32;
}

// The axes that a 2D problem has, less `offset`.
Dims spatial(const Extent& extent, int rank, std::int64_t offset = 0) {
  Dims dims{};
  for (int axis = 0; axis < rank; ++axis) dims[axis] = extent[3 - rank + axis] - offset;
  return dims;
}

// One of our tensors as a memory descriptor, and the same with the layout left open.
struct Described {
  Handle packed;
  Handle any;
};

// `groups` above 1 splits the outer axis, as oneDNN wants it for weights.
Described describe(const Api& api, const Shape& shape, int spatial_rank, std::int64_t groups, Type type) {
  Dims dims{};
  Dims strides{};
  int rank = 0;
  const auto add = [&](std::int64_t size, std::int64_t stride) {
    dims[rank] = size;
    strides[rank++] = stride;
  };
  if (groups > 1) add(groups, shape.elements() / groups);
  add(shape.outer / groups, shape.outer_stride());
  add(shape.channels, shape.channel_stride());
  if (spatial_rank == 3) add(shape.size[0], shape.size[1] * shape.size[2] * shape.pixel_stride());
  add(shape.size[1], shape.size[2] * shape.pixel_stride());
  add(shape.size[2], shape.pixel_stride());
  return {api.describe(rank, dims, type, &strides), api.describe(rank, dims, type, nullptr)};
}

// A tensor's part in the convolution.
struct Part {
  void* ConvTensors::*tensor;
  Handle packed;
  Query query;
  Slot slot;
};

// The two inputs, then the output.
using Parts = std::array<Part, 3>;

class OnednnPlan : public Plan {
 public:
  OnednnPlan(const Api& api, Handle implementation, const Parts& parts, bool winograd)
      : api_(api),
        implementation_(std::move(implementation)),
        primitive_(api.primitive(implementation_)),
        scratchpad_(api.query(implementation_, Query::scratchpad)),
        workspace_bytes_(api.bytes(scratchpad_)),
        winograd_(winograd) {
    // The output comes last, next to the workspace's guard zone.
    for (const Part& part : parts) {
      Placed placed{part, api.query(implementation_, part.query)};
      if (!api.equal(placed.chosen, part.packed.get())) {
        placed.offset = (workspace_bytes_ + kAlignment - 1) / kAlignment * kAlignment;
        workspace_bytes_ = *placed.offset + api.bytes(placed.chosen);
      }
      placed_.push_back(placed);
    }
  }

  std::size_t workspace_bytes() const override { return workspace_bytes_; }
  Arithmetic arithmetic() const override { return winograd_ ? Arithmetic::transformed : Arithmetic::direct; }

  void prepare(const Operands& operands, void* workspace) override {
    const ConvTensors tensors = conv_tensors(operands);
    memories_.clear();
    arguments_.clear();
    if (api_.bytes(scratchpad_) > 0) bind(Slot::scratchpad, scratchpad_, workspace);
    for (const Placed& placed : placed_) {
      void* data = placed.data(tensors, workspace);
      bind(placed.part.slot, placed.chosen, data);
      if (placed.offset && &placed != &placed_.back()) {
        api_.reorder(placed.part.packed.get(), tensors.*placed.part.tensor, placed.chosen, data);
      }
    }
  }

  void launch(const Operands& /*operands*/, void* /*workspace*/) override {
    api_.execute(primitive_, arguments_);
  }

  void export_outputs(const Operands& operands, void* workspace) override {
    const ConvTensors tensors = conv_tensors(operands);
    const Placed& output = placed_.back();
    if (!output.offset) return;
    api_.reorder(output.chosen, output.data(tensors, workspace), output.part.packed.get(),
                 tensors.*output.part.tensor);
  }

 private:
  struct Placed {
    Part part;
    const void* chosen;                 // the implementation's memory descriptor
    std::optional<std::size_t> offset;  // of its copy in the workspace, if that layout is not ours

    void* data(const ConvTensors& tensors, void* workspace) const {
      return offset ? static_cast<std::byte*>(workspace) + *offset : tensors.*part.tensor;
    }
  };

  void bind(Slot slot, const void* descriptor, void* data) {
    memories_.push_back(api_.memory(descriptor, data));
    arguments_.push_back({slot, memories_.back().get()});
  }

  const Api& api_;
  Handle implementation_;
  Handle primitive_;
  const void* scratchpad_;
  std::size_t workspace_bytes_;
  bool winograd_;
  std::vector<Placed> placed_;
  std::vector<Handle> memories_;
  std::vector<Argument> arguments_;
};

// A transposed problem runs as its ordinary twin, which is how oneDNN implements deconvolution too.
class OnednnSolvers : public Solvers {
 public:
  OnednnSolvers(const Api& api, const ConvProblem& given) : api_(api) {
    const ConvProblem p = untransposed(given);
    const Geometry g = geometry_of(p);
    const Type type = type_of(p);
    const int rank = p.spatial_rank();
    const Described x = describe(api, g.x, rank, 1, type);
    const Described w = describe(api, g.w, rank, p.groups, type);
    const Described y = describe(api, g.y, rank, 1, type);
    // As in PyTorch, channels-last activations stay as they are, and the others take a blocked layout.
    const bool keep = is_channels_last(p.layout);
    convolution_ = {p.direction,
                    keep ? x.packed : x.any,
                    w.any,
                    keep ? y.packed : y.any,
                    spatial(p.stride, rank),
                    spatial(p.dilation, rank, 1),
                    spatial(p.padding, rank)};

    const auto x_tensor = given.transposed ? &ConvTensors::y : &ConvTensors::x;
    const auto y_tensor = given.transposed ? &ConvTensors::x : &ConvTensors::y;
    const Part src{x_tensor, x.packed, Query::src, Slot::src};
    const Part weights{&ConvTensors::w, w.packed, Query::weights, Slot::weights};
    const Part diff_dst{y_tensor, y.packed, Query::diff_dst, Slot::diff_dst};
    if (p.direction == Direction::fwd) {
      parts_ = {src, weights, Part{y_tensor, y.packed, Query::dst, Slot::dst}};
    } else if (p.direction == Direction::dgrad) {
      parts_ = {diff_dst, weights, Part{x_tensor, x.packed, Query::diff_src, Slot::diff_src}};
    } else {
      parts_ = {src, diff_dst, Part{&ConvTensors::w, w.packed, Query::diff_weights, Slot::diff_weights}};
    }

    add(Algorithm::direct);
    if (entries_.empty()) {
      throw Failure(Status::unsupported,
                    fmt::format("oneDNN {} has no {} implementation of this problem on this CPU",
                                api.version(), name_of(p.dtype)));
    }
    // Winograd cannot be exact, as the check of int8 has to be.
    if (type != Type::s8) add(Algorithm::winograd);
  }

  // oneDNN uses Winograd only where it is asked to.
  std::vector<Solver> ranked(const Operands& /*operands*/) override { return list(Algorithm::direct); }
  std::vector<Solver> all(const Operands& /*operands*/) override { return list(std::nullopt); }

  std::unique_ptr<Plan> plan(const Solver& solver) override {
    const auto entry = std::ranges::find(entries_, solver.id, &Entry::name);
    if (entry == entries_.end()) throw Failure(Status::unsupported, "oneDNN does not offer " + solver.id);
    return std::make_unique<OnednnPlan>(api_, entry->implementation, parts_,
                                        entry->algorithm == Algorithm::winograd);
  }

 private:
  struct Entry {
    std::string name;
    Algorithm algorithm;
    Handle implementation;
  };

  void add(Algorithm algorithm) {
    for (const Handle& implementation : api_.implementations(convolution_, algorithm)) {
      std::string name = api_.name(implementation);
      if (std::ranges::find(entries_, name, &Entry::name) != entries_.end()) continue;
      entries_.push_back({std::move(name), algorithm, implementation});
    }
  }

  std::vector<Solver> list(std::optional<Algorithm> only) const {
    std::vector<Solver> solvers;
    for (const Entry& entry : entries_) {
      if (!only || entry.algorithm == only) solvers.push_back({.id = entry.name});
    }
    return solvers;
  }

  const Api& api_;
  Convolution convolution_;
  Parts parts_;
  std::vector<Entry> entries_;
};

}  // namespace

std::unique_ptr<Solvers> conv_solvers(const Api& api, std::string_view key) {
  return std::make_unique<OnednnSolvers>(api, parse_conv_key(key));
}

}  // namespace convwatch::agent::onednn
