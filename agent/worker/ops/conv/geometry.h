#pragma once

#include <cstdint>

#include "agent/worker/verify/element.h"

// Where a convolution's elements lie, and which products make up each output.
namespace convwatch::agent {

enum class Pass { fwd, dgrad, wgrad };

// A place in a tensor: image and channel for x and y; filter, and channel within its group, for w.
struct Place {
  std::int64_t outer;
  std::int64_t channel;
  std::int64_t at[3];
};

// A packed tensor.
struct Shape {
  std::int64_t outer;
  std::int64_t channels;
  std::int64_t size[3];
  bool channels_last;

  CONVWATCH_PORTABLE std::int64_t pixels() const { return size[0] * size[1] * size[2]; }
  CONVWATCH_PORTABLE std::int64_t outer_stride() const { return channels * pixels(); }
  CONVWATCH_PORTABLE std::int64_t channel_stride() const { return channels_last ? 1 : pixels(); }
  CONVWATCH_PORTABLE std::int64_t pixel_stride() const { return channels_last ? channels : 1; }
  CONVWATCH_PORTABLE std::int64_t elements() const { return outer * outer_stride(); }

  CONVWATCH_PORTABLE std::int64_t index(const Place& place) const {
    const std::int64_t pixel = (place.at[0] * size[1] + place.at[1]) * size[2] + place.at[2];
    return place.outer * outer_stride() + place.channel * channel_stride() + pixel * pixel_stride();
  }

  CONVWATCH_PORTABLE Place place(std::int64_t index) const {
    const std::int64_t pixel = index / pixel_stride() % pixels();
    return {index / outer_stride(),
            index / channel_stride() % channels,
            {pixel / (size[1] * size[2]), pixel / size[2] % size[1], pixel % size[2]}};
  }
};

// The whole numbers from `first` up to but without `last`.
struct Span {
  std::int64_t first;
  std::int64_t last;

  CONVWATCH_PORTABLE std::int64_t count() const { return last > first ? last - first : 0; }
};

// Those i in [0, count) for which offset + i * step lies in [0, size).
CONVWATCH_PORTABLE Span inside(std::int64_t offset, std::int64_t step, std::int64_t count,
                               std::int64_t size) {
  const std::int64_t first = offset >= 0 ? 0 : (step - 1 - offset) / step;
  const std::int64_t last = offset >= size ? 0 : (size - offset + step - 1) / step;
  return {first, last < count ? last : count};
}

// An ordinary (not transposed) convolution. Along each axis, input = output * stride + tap * dilation -
// padding.
struct Geometry {
  Pass pass;
  Format format;
  Shape x;
  Shape w;
  Shape y;
  std::int64_t groups;
  std::int64_t padding[3];
  std::int64_t stride[3];
  std::int64_t dilation[3];
  std::int64_t max_depth;  // no output element has more products

  CONVWATCH_PORTABLE const Shape& output() const {
    return pass == Pass::fwd ? y : pass == Pass::dgrad ? x : w;
  }

  // The length of the sum's non-spatial axis: a group's input channels, its filters, or the batch.
  CONVWATCH_PORTABLE std::int64_t summed_channels() const {
    return pass == Pass::fwd ? w.channels : pass == Pass::dgrad ? w.outer / groups : x.outer;
  }

  // The y position that reads x position `input` through `tap`, or -1.
  CONVWATCH_PORTABLE std::int64_t reader(int axis, std::int64_t input, std::int64_t tap) const {
    const std::int64_t shifted = input + padding[axis] - tap * dilation[axis];
    if (shifted < 0 || shifted % stride[axis] != 0) return -1;
    return shifted / stride[axis] < y.size[axis] ? shifted / stride[axis] : -1;
  }

  // How many terms along `axis` miss the padding, for an output element at position `at` of that axis.
  CONVWATCH_PORTABLE std::int64_t valid_terms(int axis, std::int64_t at) const {
    if (pass == Pass::fwd) {
      return inside(at * stride[axis] - padding[axis], dilation[axis], w.size[axis], x.size[axis]).count();
    }
    if (pass == Pass::wgrad) {
      return inside(at * dilation[axis] - padding[axis], stride[axis], y.size[axis], x.size[axis]).count();
    }
    std::int64_t count = 0;
    for (std::int64_t tap = 0; tap < w.size[axis]; ++tap) count += reader(axis, at, tap) >= 0 ? 1 : 0;
    return count;
  }

  // The real number of products in an output element. It depends on the position alone, so hoist it.
  CONVWATCH_PORTABLE std::int64_t depth(const std::int64_t at[3]) const {
    return summed_channels() * valid_terms(0, at[0]) * valid_terms(1, at[1]) * valid_terms(2, at[2]);
  }
};

// Output element `index` in fp64, straight from the definition. `lanes` callers can share the work: the
// values for lane 0 to lanes - 1 add up to it.
CONVWATCH_PORTABLE double reference_element(const Geometry& g, const void* x, const void* w, const void* y,
                                            std::int64_t index, std::int64_t lane = 0,
                                            std::int64_t lanes = 1) {
  const Place out = g.output().place(index);
  const std::int64_t filters = g.w.outer / g.groups;
  const Shape& swept = g.pass == Pass::wgrad ? g.y : g.w;
  // With few positions to sweep, the lanes split the channels instead.
  const bool split_pixels = swept.pixels() >= g.summed_channels();
  const std::int64_t first = split_pixels ? 0 : lane;
  const std::int64_t step = split_pixels ? 1 : lanes;
  double sum = 0;
  for (std::int64_t pixel = lane - first; pixel < swept.pixels(); pixel += split_pixels ? lanes : 1) {
    const std::int64_t at[3] = {pixel / (swept.size[1] * swept.size[2]),
                                pixel / swept.size[2] % swept.size[1], pixel % swept.size[2]};
    Place in_x{}, in_w{}, in_y{};
    bool valid = true;
    for (int axis = 0; axis < 3; ++axis) {
      in_w.at[axis] = g.pass == Pass::wgrad ? out.at[axis] : at[axis];
      in_y.at[axis] = g.pass == Pass::fwd     ? out.at[axis]
                      : g.pass == Pass::wgrad ? at[axis]
                                              : g.reader(axis, out.at[axis], at[axis]);
      in_x.at[axis] = in_y.at[axis] * g.stride[axis] + in_w.at[axis] * g.dilation[axis] - g.padding[axis];
      valid = valid && in_y.at[axis] >= 0 && in_x.at[axis] >= 0 && in_x.at[axis] < g.x.size[axis];
    }
    if (!valid) continue;

    const void *a = x, *b = w;
    std::int64_t a_first = 0, a_step = 0, b_first = 0, b_step = 0;
    if (g.pass == Pass::fwd) {
      in_x.outer = out.outer;
      in_x.channel = out.channel / filters * g.w.channels;
      in_w.outer = out.channel;
      a_first = g.x.index(in_x), a_step = g.x.channel_stride();
      b_first = g.w.index(in_w), b_step = g.w.channel_stride();
    } else if (g.pass == Pass::dgrad) {
      in_y.outer = out.outer;
      in_y.channel = in_w.outer = out.channel / g.w.channels * filters;
      in_w.channel = out.channel % g.w.channels;
      a = y, a_first = g.y.index(in_y), a_step = g.y.channel_stride();
      b_first = g.w.index(in_w), b_step = g.w.outer_stride();
    } else {
      in_x.channel = out.outer / filters * g.w.channels + out.channel;
      in_y.channel = out.outer;
      a_first = g.x.index(in_x), a_step = g.x.outer_stride();
      b = y, b_first = g.y.index(in_y), b_step = g.y.outer_stride();
    }
    for (std::int64_t i = first; i < g.summed_channels(); i += step) {
      sum += static_cast<double>(load(a, g.format, a_first + i * a_step)) *
             static_cast<double>(load(b, g.format, b_first + i * b_step));
    }
  }
  return sum;
}

}  // namespace convwatch::agent
