#include "agent/worker/library/cudnn/conv_graph.h"

#include "agent/worker/library/strides.h"

namespace convwatch::agent::cudnn {
namespace {

using Sizes = std::vector<std::int64_t>;

constexpr std::int64_t kX = 'x';
constexpr std::int64_t kW = 'w';
constexpr std::int64_t kY = 'y';
// The most that PyTorch declares. Engines are chosen by it.
constexpr std::int64_t kAlignment = 32;

struct OperationAttributes {
  Kind kind;
  Attribute alpha, beta, convolution, x, w, y;
};

OperationAttributes attributes_of(Direction direction) {
  using enum Attribute;
  if (direction == Direction::fwd) {
    return {Kind::forward, forward_alpha, forward_beta, forward_convolution, forward_x, forward_w, forward_y};
  }
  if (direction == Direction::dgrad) {
    return {Kind::backward_data, backward_data_alpha, backward_data_beta, backward_data_convolution,
            backward_data_dx,    backward_data_w,     backward_data_dy};
  }
  return {Kind::backward_filter, backward_filter_alpha, backward_filter_beta, backward_filter_convolution,
          backward_filter_x,     backward_filter_dw,    backward_filter_dy};
}

ElementType element_type(DataType type) {
  if (type == DataType::fp16) return ElementType::fp16;
  if (type == DataType::bf16) return ElementType::bf16;
  return type == DataType::int8 ? ElementType::int8 : ElementType::fp32;
}

Sizes spatial(const ConvProblem& problem, const Extent& extent) {
  return {extent.end() - problem.spatial_rank(), extent.end()};
}

Descriptor make_tensor(const Api& api, const ConvProblem& problem, std::int64_t id, Sizes sizes,
                       const Extent& extent) {
  for (const std::int64_t size : spatial(problem, extent)) sizes.push_back(size);
  Descriptor tensor(api, Kind::tensor);
  tensor.set(Attribute::tensor_data_type, element_type(problem.dtype));
  tensor.set(Attribute::tensor_dimensions, sizes);
  tensor.set(Attribute::tensor_strides, packed_strides(sizes, is_channels_last(problem.layout)));
  tensor.set(Attribute::tensor_id, id);
  tensor.set(Attribute::tensor_alignment, kAlignment);
  tensor.finalize("a tensor");
  return tensor;
}

Descriptor make_convolution(const Api& api, const ConvProblem& problem) {
  Descriptor convolution(api, Kind::convolution);
  convolution.set(Attribute::convolution_compute_type,
                  problem.dtype == DataType::int8 ? ElementType::int32 : ElementType::fp32);
  convolution.set(Attribute::convolution_mode, ConvolutionMode::cross_correlation);
  convolution.set(Attribute::convolution_spatial_rank, std::int64_t{problem.spatial_rank()});
  convolution.set(Attribute::convolution_pre_paddings, spatial(problem, problem.padding));
  convolution.set(Attribute::convolution_post_paddings, spatial(problem, problem.padding));
  convolution.set(Attribute::convolution_dilations, spatial(problem, problem.dilation));
  convolution.set(Attribute::convolution_strides, spatial(problem, problem.stride));
  convolution.finalize("the convolution");
  return convolution;
}

}  // namespace

// cuDNN infers the groups from the channels of x and w.
Graph::Graph(const Api& api, void* handle, const ConvProblem& problem)
    : api_(api),
      twin_(untransposed(problem)),
      transposed_(problem.transposed),
      x_(make_tensor(api, twin_, kX, {twin_.n, twin_.c}, twin_.input)),
      w_(make_tensor(api, twin_, kW, {twin_.k, twin_.c / twin_.groups}, twin_.filter)),
      y_(make_tensor(api, twin_, kY, {twin_.n, twin_.k}, twin_.output())),
      convolution_(make_convolution(api, twin_)),
      operation_(api, attributes_of(twin_.direction).kind),
      graph_(api, Kind::operation_graph) {
  const OperationAttributes attributes = attributes_of(twin_.direction);
  operation_.set(attributes.x, x_);
  operation_.set(attributes.w, w_);
  operation_.set(attributes.y, y_);
  operation_.set(attributes.convolution, convolution_);
  operation_.set(attributes.alpha, 1.0F);
  operation_.set(attributes.beta, 0.0F);
  operation_.finalize("the operation");

  graph_.set(Attribute::graph_operations, operation_);
  graph_.set_handle(Attribute::graph_handle, handle);
  graph_.finalize("the operation graph");
}

Descriptor Graph::bind(const ConvTensors& tensors, void* workspace) const {
  Descriptor pack(api_, Kind::variant_pack);
  pack.set(Attribute::pack_ids, transposed_ ? Sizes{kY, kW, kX} : Sizes{kX, kW, kY});
  pack.set(Attribute::pack_pointers, std::vector<void*>{tensors.x, tensors.w, tensors.y});
  pack.set(Attribute::pack_workspace, workspace);
  pack.finalize("the tensors' addresses");
  return pack;
}

}  // namespace convwatch::agent::cudnn
