#include "agent/worker/ops/conv/reference.h"

#include "protocol/ops/conv/depth.h"

namespace convwatch::agent {

Geometry geometry_of(const ConvProblem& problem) {
  constexpr std::array kPasses{Pass::fwd, Pass::dgrad, Pass::wgrad};
  const ConvProblem p = untransposed(problem);
  const auto shape = [&](std::int64_t outer, std::int64_t channels, const Extent& size) {
    return Shape{outer, channels, {size[0], size[1], size[2]}, is_channels_last(p.layout)};
  };
  return {.pass = kPasses.at(static_cast<std::size_t>(p.direction)),
          .format = format_of(p.dtype),
          .x = shape(p.n, p.c, p.input),
          .w = shape(p.k, p.c / p.groups, p.filter),
          .y = shape(p.n, p.k, p.output()),
          .groups = p.groups,
          .padding = {p.padding[0], p.padding[1], p.padding[2]},
          .stride = {p.stride[0], p.stride[1], p.stride[2]},
          .dilation = {p.dilation[0], p.dilation[1], p.dilation[2]},
          .max_depth = max_depth(p)};
}

}  // namespace convwatch::agent
