#include "agent/worker/ops/conv/host/matrix_view.h"

namespace convwatch::agent {
namespace {

// Position `index` among all of a tensor's images, in the given channel.
Place position(const Shape& shape, std::int64_t index, std::int64_t channel) {
  const std::int64_t pixel = index % shape.pixels();
  const std::int64_t line = pixel / shape.size[2];
  return {
      index / shape.pixels(), channel, {line / shape.size[1], line % shape.size[1], pixel % shape.size[2]}};
}

}  // namespace

MatrixView::MatrixView(const Geometry& g, const ConvTensors& tensors)
    : a_shape(g.pass == Pass::dgrad ? g.y : g.x),
      a(g.pass == Pass::dgrad ? tensors.y : tensors.x),
      b(g.pass == Pass::wgrad ? tensors.y : tensors.w),
      g_(g),
      filters_(g.w.outer / g.groups) {
  if (g.pass == Pass::fwd) {
    rows = g.y.outer * g.y.pixels();
    steps = g.w.outer_stride();
    columns = filters_;
    output = tensors.y;
    b_column_stride = g.w.outer_stride();
    output_column_stride = g.y.channel_stride();
  } else if (g.pass == Pass::dgrad) {
    rows = g.x.outer * g.x.pixels();
    steps = filters_ * g.w.pixels();
    columns = g.w.channels;
    output = tensors.x;
    b_column_stride = g.w.channel_stride();
    output_column_stride = g.x.channel_stride();
  } else {
    rows = g.w.outer_stride();
    steps = g.y.outer * g.y.pixels();
    columns = filters_;
    output = tensors.w;
    b_column_stride = g.y.channel_stride();
    output_column_stride = g.w.outer_stride();
  }
}

Coordinate MatrixView::row(std::int64_t group, std::int64_t index) const {
  if (g_.pass == Pass::dgrad) return dgrad_row(group, index);
  return g_.pass == Pass::fwd ? y_position(group, index) : weight(group, index);
}

Coordinate MatrixView::step(std::int64_t group, std::int64_t index) const {
  if (g_.pass == Pass::dgrad) return dgrad_step(group, index);
  return g_.pass == Pass::fwd ? weight(group, index) : y_position(group, index);
}

Coordinate MatrixView::coordinate(const Place& in_a, std::int64_t in_other, std::int64_t phase) const {
  return {a_shape.index(in_a), in_other, {in_a.at[0], in_a.at[1], in_a.at[2]}, phase};
}

Coordinate MatrixView::y_position(std::int64_t group, std::int64_t index) const {
  const Place in_y = position(g_.y, index, group * filters_);
  Place in_x{in_y.outer, 0, {}};
  for (int axis = 0; axis < 3; ++axis) in_x.at[axis] = in_y.at[axis] * g_.stride[axis] - g_.padding[axis];
  return coordinate(in_x, g_.y.index(in_y));
}

Coordinate MatrixView::weight(std::int64_t group, std::int64_t index) const {
  const Place in_w = g_.w.place(index);
  Place in_x{0, group * g_.w.channels + in_w.channel, {}};
  for (int axis = 0; axis < 3; ++axis) in_x.at[axis] = in_w.at[axis] * g_.dilation[axis];
  return coordinate(in_x, group * filters_ * g_.w.outer_stride() + index);
}

// The y position is (input + padding - tap * dilation) / stride: a difference of two quotients, which is
// exact where the two remainders are equal.
Coordinate MatrixView::dgrad_row(std::int64_t group, std::int64_t index) const {
  const Place in_x = position(g_.x, index, group * g_.w.channels);
  Place in_y{in_x.outer, 0, {}};
  std::int64_t phase = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const std::int64_t padded = in_x.at[axis] + g_.padding[axis];
    in_y.at[axis] = padded / g_.stride[axis];
    phase = phase * g_.stride[axis] + padded % g_.stride[axis];
  }
  return coordinate(in_y, g_.x.index(in_x), phase);
}

Coordinate MatrixView::dgrad_step(std::int64_t group, std::int64_t index) const {
  const Place in_w = position(g_.w, group * steps + index, 0);
  Place in_y{0, in_w.outer, {}};
  std::int64_t phase = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const std::int64_t reach = in_w.at[axis] * g_.dilation[axis];
    in_y.at[axis] = -(reach / g_.stride[axis]);
    phase = phase * g_.stride[axis] + reach % g_.stride[axis];
  }
  return coordinate(in_y, g_.w.index(in_w), phase);
}

}  // namespace convwatch::agent
