#include "agent/worker/library/miopen/conv_descriptors.h"

#include <fmt/core.h>

#include <span>
#include <utility>
#include <vector>

#include "agent/worker/library/strides.h"

namespace convwatch::agent::miopen {
namespace {

ElementType element_type(DataType type) {
  switch (type) {
    case DataType::fp32:
    case DataType::tf32:
      return ElementType::single;
    case DataType::fp16:
      return ElementType::half;
    case DataType::bf16:
      return ElementType::bfloat16;
    case DataType::int8:
      break;
  }
  throw Failure(Status::unsupported, "the MIOpen back end does not run int8");
}

int to_int(std::int64_t value, const char* what) {
  if (!std::in_range<int>(value)) {
    throw Failure(Status::unsupported,
                  fmt::format("this MIOpen takes {} of 32 bits, and {} is larger", what, value));
  }
  return static_cast<int>(value);
}

std::vector<int> to_ints(std::span<const std::int64_t> values, const char* what) {
  std::vector<int> ints;
  for (const std::int64_t value : values) ints.push_back(to_int(value, what));
  return ints;
}

std::span<const std::int64_t> spatial(const ConvProblem& problem, const Extent& extent) {
  return std::span(extent).last(static_cast<std::size_t>(problem.spatial_rank()));
}

Owned<TensorDescriptor> describe_tensor(const Api& api, const ConvProblem& problem, std::int64_t outer,
                                        std::int64_t channels, const Extent& extent) {
  std::vector<std::int64_t> lengths{outer, channels};
  for (const std::int64_t length : spatial(problem, extent)) lengths.push_back(length);
  const std::vector<std::int64_t> strides = packed_strides(lengths, is_channels_last(problem.layout));
  const ElementType type = element_type(problem.dtype);
  const int rank = problem.spatial_rank() + 2;

  auto tensor = api.create(api.create_tensor, api.destroy_tensor);
  // From strides MIOpen guesses the layout, and with lengths of 1 it may guess differently for each tensor.
  if (api.set_tensor_layout && is_channels_last(problem.layout) && std::in_range<int>(strides[0]) &&
      std::in_range<int>(outer)) {
    api.call(api.set_tensor_layout, tensor.get(), type, rank == 4 ? TensorLayout::nhwc : TensorLayout::ndhwc,
             to_ints(lengths, "tensor lengths").data(), rank);
  } else if (api.set_tensor_64) {
    using Sizes = std::vector<std::size_t>;
    api.call(api.set_tensor_64, tensor.get(), type, rank, Sizes(lengths.begin(), lengths.end()).data(),
             Sizes(strides.begin(), strides.end()).data());
  } else {
    api.call(api.set_tensor_32, tensor.get(), type, rank, to_ints(lengths, "tensor lengths").data(),
             to_ints(strides, "tensor strides").data());
  }
  return tensor;
}

Owned<TensorDescriptor> describe_weights(const Api& api, const ConvProblem& problem) {
  const auto [outer, channels] =
      problem.transposed ? std::pair(problem.c, problem.k) : std::pair(problem.k, problem.c);
  return describe_tensor(api, problem, outer, channels / problem.groups, problem.filter);
}

// Always said outright: MIOpen's default varies with the release and the environment.
void set_math_type(const Api& api, ConvolutionDescriptor* convolution, DataType type) {
  if (api.has_math_type) {
    const MathType math = type == DataType::tf32 ? MathType::allow_tf32 : MathType::pedantic;
    api.call(api.set_attribute, convolution, Attribute::math_type, static_cast<int>(math));
  } else if (type == DataType::tf32) {
    throw Failure(Status::unsupported, "this MIOpen has no TF32");
  }
}

Owned<ConvolutionDescriptor> describe_convolution(const Api& api, const ConvProblem& problem) {
  const auto ints = [&](const Extent& extent, const char* what) {
    return to_ints(spatial(problem, extent), what);
  };
  const int rank = problem.spatial_rank();
  auto convolution = api.create(api.create_convolution, api.destroy_convolution);
  // This comes first, because it resets all the rest.
  api.call(api.init_convolution, convolution.get(), rank, ints(problem.padding, "paddings").data(),
           ints(problem.stride, "strides").data(), ints(problem.dilation, "dilations").data(),
           problem.transposed ? ConvolutionMode::transposed : ConvolutionMode::normal);
  api.call(api.set_groups, convolution.get(), to_int(problem.groups, "group counts"));
  if (problem.transposed) {
    api.call(api.set_output_padding, convolution.get(), rank,
             ints(problem.output_padding, "paddings").data());
  }
  if (element_type(problem.dtype) == ElementType::single)
    set_math_type(api, convolution.get(), problem.dtype);
  return convolution;
}

}  // namespace

Descriptors::Descriptors(const Api& api, const ConvProblem& problem)
    : direction(problem.direction),
      x(describe_tensor(api, problem, problem.n, problem.c, problem.input)),
      w(describe_weights(api, problem)),
      y(describe_tensor(api, problem, problem.n, problem.k, problem.output())),
      convolution(describe_convolution(api, problem)) {}

}  // namespace convwatch::agent::miopen
