#include "agent/worker/ops/conv/gpu/lowering/lowering.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <limits>
#include <numeric>

namespace convwatch::agent::gpu {
namespace {

constexpr int kAxes = 3;

// The numbers first, first + step, ...
struct Progression {
  std::int64_t first = 0;
  std::int64_t step = 0;
};

// What one spatial digit does along its axis, in `gathered` and in the walk's other tensor.
struct Sweep {
  std::int64_t count = 0;
  Progression gathered;
  Progression other;

  std::int64_t reach() const { return std::abs(gathered.first) + count * std::abs(gathered.step); }
};

struct AxisSweeps {
  Sweep row;
  Sweep depth;
};

// The one digit of a walk that is not spatial.
struct PlainDigit {
  std::int64_t count;
  std::int64_t gathered_stride;
  std::int64_t other_stride;
};

using Sweeps = std::array<Sweep, kAxes>;
using Units = std::array<std::uint64_t, kAxes>;  // the position word of coordinate 1, by axis

std::int64_t phase_count(const Geometry& g, int axis) {
  return g.pass == Pass::dgrad ? std::min(g.stride[axis], g.x.size[axis]) : 1;
}

// The inputs phase, phase + stride, ... are reached by evenly spaced taps, from successive outputs.
AxisSweeps dgrad_sweeps(const Geometry& g, int axis, std::int64_t phase) {
  const std::int64_t stride = g.stride[axis];
  const std::int64_t common = std::gcd(stride, g.dilation[axis]);
  const std::int64_t tap_step = stride / common;
  const Sweep row{(g.x.size[axis] - phase + stride - 1) / stride, {0, 1}, {phase, stride}};
  for (std::int64_t tap = 0; tap < std::min(tap_step, g.w.size[axis]); ++tap) {
    const std::int64_t shifted = phase + g.padding[axis] - tap * g.dilation[axis];
    if (shifted % stride != 0) continue;
    const std::int64_t taps = (g.w.size[axis] - tap + tap_step - 1) / tap_step;
    return {row, {taps, {shifted / stride, -g.dilation[axis] / common}, {tap, tap_step}}};
  }
  return {row, {}};
}

AxisSweeps sweeps_along(const Geometry& g, int axis, std::int64_t phase) {
  if (g.pass == Pass::dgrad) return dgrad_sweeps(g, axis, phase);
  const Sweep outputs{g.y.size[axis], {-g.padding[axis], g.stride[axis]}, {0, 1}};
  const Sweep taps{g.w.size[axis], {0, g.dilation[axis]}, {0, 1}};
  return g.pass == Pass::fwd ? AxisSweeps{outputs, taps} : AxisSweeps{taps, outputs};
}

std::int64_t axis_stride(const Shape& shape, int axis) {
  std::int64_t stride = shape.pixel_stride();
  for (int inner = axis + 1; inner < kAxes; ++inner) stride *= shape.size[inner];
  return stride;
}

// Far out in the padding an offset may wrap. It is never used there, and its sums within bounds are right.
std::int64_t wrapping_product(std::int64_t a, std::int64_t b) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(a) * static_cast<std::uint64_t>(b));
}

struct Fields {
  Bounds bounds{};
  Units units{};
};

std::optional<Fields> lay_out_fields(const Shape& gathered, const Sweeps& rows, const Sweeps& depth) {
  // The lowest two bits are an axis of length 1, on which `outside` steps to -1.
  Fields fields{{.guards = 2, .mirror = 4, .outside = ~std::uint64_t{0}}};
  int shift = 2;
  for (int axis = 0; axis < kAxes; ++axis) {
    const std::uint64_t size = gathered.size[axis];
    const int bits = static_cast<int>(std::bit_width(size + rows[axis].reach() + depth[axis].reach()));
    if (shift + bits >= 64) return std::nullopt;
    const std::uint64_t guard = std::uint64_t{1} << (shift + bits);
    fields.units[axis] = std::uint64_t{1} << shift;
    fields.bounds.guards |= guard;
    fields.bounds.mirror += 2 * guard + ((size - 1) << shift);
    shift += bits + 1;
  }
  return fields;
}

// Digits are ordered by their stride in `gathered`, so that neighbouring threads read neighbouring elements.
Walk make_walk(const PlainDigit& plain, const Sweeps& sweeps, const Shape& gathered, const Shape& other,
               const Units& units) {
  struct Digit {
    std::int64_t size;
    Stop step;
  };
  std::array<Digit, Walk::kDigits> digits{};
  digits.back() = {plain.count, {{plain.gathered_stride, 0}, plain.other_stride}};
  Walk walk{};
  for (int axis = 0; axis < kAxes; ++axis) {
    const Sweep& sweep = sweeps[axis];
    const auto stop = [&](std::int64_t in_gathered, std::int64_t in_other) {
      return Stop{{wrapping_product(in_gathered, axis_stride(gathered, axis)), in_gathered * units[axis]},
                  wrapping_product(in_other, axis_stride(other, axis))};
    };
    digits[axis] = {sweep.count, stop(sweep.gathered.step, sweep.other.step)};
    const Stop first = stop(sweep.gathered.first, sweep.other.first);
    walk.origin.gather.offset += first.gather.offset;
    walk.origin.gather.position += first.gather.position;
    walk.origin.other += first.other;
  }
  std::ranges::stable_sort(digits, {}, [](const Digit& digit) {
    return digit.size > 1 ? std::abs(digit.step.gather.offset) : std::numeric_limits<std::int64_t>::max();
  });
  for (int i = 0; i < Walk::kDigits; ++i) {
    walk.size[i] = digits[i].size;
    walk.step[i] = digits[i].step;
  }
  return walk;
}

// Which tensor plays which part, and what its two non-spatial axes do.
struct Roles {
  Shape gathered;
  Shape dense;
  PlainDigit row;
  PlainDigit depth;
  Line columns;
  Line groups;
};

Roles roles_of(const Geometry& g) {
  const std::int64_t channels = g.w.channels;
  const std::int64_t filters = g.w.outer / g.groups;
  const std::int64_t x_group = channels * g.x.channel_stride();
  const std::int64_t w_group = filters * g.w.outer_stride();
  const std::int64_t y_group = filters * g.y.channel_stride();
  if (g.pass == Pass::fwd) {
    return {.gathered = g.x,
            .dense = g.w,
            .row = {g.x.outer, g.x.outer_stride(), g.y.outer_stride()},
            .depth = {channels, g.x.channel_stride(), g.w.channel_stride()},
            .columns = {filters, 0, g.w.outer_stride(), g.y.channel_stride()},
            .groups = {g.groups, x_group, w_group, y_group}};
  }
  if (g.pass == Pass::dgrad) {
    return {.gathered = g.y,
            .dense = g.w,
            .row = {g.x.outer, g.y.outer_stride(), g.x.outer_stride()},
            .depth = {filters, g.y.channel_stride(), g.w.outer_stride()},
            .columns = {channels, 0, g.w.channel_stride(), g.x.channel_stride()},
            .groups = {g.groups, y_group, w_group, x_group}};
  }
  return {.gathered = g.x,
          .dense = g.y,
          .row = {channels, g.x.channel_stride(), g.w.channel_stride()},
          .depth = {g.x.outer, g.x.outer_stride(), g.y.outer_stride()},
          .columns = {filters, 0, g.y.channel_stride(), g.w.outer_stride()},
          .groups = {g.groups, x_group, y_group, w_group}};
}

}  // namespace

std::int64_t product_count(const Geometry& geometry) {
  return phase_count(geometry, 0) * phase_count(geometry, 1) * phase_count(geometry, 2);
}

std::optional<Product> lower(const Geometry& geometry, std::int64_t index) {
  Sweeps rows;
  Sweeps depth;
  for (int axis = 0; axis < kAxes; ++axis) {
    const AxisSweeps sweeps = sweeps_along(geometry, axis, index % phase_count(geometry, axis));
    rows[axis] = sweeps.row;
    depth[axis] = sweeps.depth;
    index /= phase_count(geometry, axis);
  }
  const Roles roles = roles_of(geometry);
  const auto fields = lay_out_fields(roles.gathered, rows, depth);
  if (!fields) return std::nullopt;

  Product product{.rows = make_walk(roles.row, rows, roles.gathered, geometry.output(), fields->units),
                  .depth = make_walk(roles.depth, depth, roles.gathered, roles.dense, fields->units),
                  .columns = roles.columns,
                  .groups = roles.groups,
                  .bounds = fields->bounds};
  product.rows.origin.gather.position += product.bounds.guards;
  const Stop& deeper = product.depth.step[0];
  product.gathered_along_depth =
      std::abs(deeper.gather.offset) < std::abs(product.rows.step[0].gather.offset);
  product.dense_along_depth = deeper.other <= product.columns.dense;
  return product;
}

}  // namespace convwatch::agent::gpu
