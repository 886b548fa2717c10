#include "agent/worker/ops/conv/sampling.h"

#include <algorithm>
#include <array>

namespace convwatch::agent {
namespace {

// An element computed alone reuses no operand, and costs about this many of a tile's.
constexpr double kSampleCost = 128;
constexpr double kFewestSamples = 32;
constexpr double kMostSamples = 1 << 18;
constexpr std::int64_t kBoundaryReach = 4;
constexpr int kAxes = 5;

std::array<std::int64_t*, kAxes> axes_of(Place& place) {
  return {&place.outer, &place.channel, &place.at[0], &place.at[1], &place.at[2]};
}

// Moves the axes in the mask `moved` to an end: the far one if they are in the mask `far` too.
std::int64_t to_edges(const Shape& shape, std::int64_t index, std::uint64_t moved, std::uint64_t far) {
  Place place = shape.place(index);
  Place last = shape.place(shape.elements() - 1);
  for (int axis = 0; axis < kAxes; ++axis) {
    if ((moved >> axis & 1) != 0) *axes_of(place)[axis] = (far >> axis & 1) != 0 ? *axes_of(last)[axis] : 0;
  }
  return shape.index(place);
}

// The x, w and y positions of one product.
struct Product {
  Place x;
  Place w;
  Place y;
};

// A product that holds the element of `tensor` at `place`, or its nearest neighbour if strides skip it.
Product product_with(const Geometry& g, const Shape& tensor, const Place& place) {
  const std::int64_t filters = g.w.outer / g.groups;
  Product p{};
  if (&tensor == &g.x) {
    p.y.outer = place.outer;
    p.w.outer = place.channel / g.w.channels * filters;
    p.w.channel = place.channel % g.w.channels;
  } else if (&tensor == &g.y) {
    p.y.outer = place.outer;
    p.w.outer = place.channel;
  } else {
    p.w = place;
  }
  p.x.outer = p.y.outer;
  p.x.channel = p.w.outer / filters * g.w.channels + p.w.channel;
  p.y.channel = p.w.outer;

  for (int axis = 0; axis < 3; ++axis) {
    std::int64_t& tap = p.w.at[axis];
    std::int64_t& out = p.y.at[axis];
    const auto input = [&] { return out * g.stride[axis] + tap * g.dilation[axis] - g.padding[axis]; };
    if (&tensor == &g.x) {
      while (tap + 1 < g.w.size[axis] && g.reader(axis, place.at[axis], tap) < 0) ++tap;
      out = g.reader(axis, place.at[axis], tap);
      if (out < 0) out = std::min((place.at[axis] + g.padding[axis]) / g.stride[axis], g.y.size[axis] - 1);
    } else if (&tensor == &g.y) {
      out = place.at[axis];
      while (tap + 1 < g.w.size[axis] && input() < 0) ++tap;
    } else {
      while (out + 1 < g.y.size[axis] && input() < 0) ++out;
    }
    p.x.at[axis] = std::clamp<std::int64_t>(input(), 0, g.x.size[axis] - 1);
  }
  return p;
}

std::int64_t output_touching(const Geometry& g, const Shape& tensor, std::int64_t index) {
  if (&tensor == &g.output()) return index;
  const Product p = product_with(g, tensor, tensor.place(index));
  return g.output().index(g.pass == Pass::fwd ? p.y : g.pass == Pass::dgrad ? p.x : p.w);
}

void add_boundaries(const Geometry& g, std::vector<std::int64_t>& samples) {
  const std::int64_t step = (std::int64_t{1} << 31) / format_bytes(g.format);
  for (const Shape* tensor : {&g.x, &g.w, &g.y}) {
    for (std::int64_t boundary = step; boundary < tensor->elements(); boundary += step) {
      const std::int64_t end = std::min(boundary + kBoundaryReach, tensor->elements());
      for (std::int64_t index = boundary - kBoundaryReach; index < end; ++index) {
        samples.push_back(output_touching(g, *tensor, index));
      }
    }
  }
}

}  // namespace

std::vector<std::int64_t> choose_samples(const Geometry& geometry, std::int64_t count, std::uint64_t seed) {
  const Shape& output = geometry.output();
  constexpr std::uint64_t kAllAxes = (1 << kAxes) - 1;
  std::vector<std::int64_t> samples;
  for (std::uint64_t corner = 0; corner <= kAllAxes; ++corner) {
    samples.push_back(to_edges(output, 0, kAllAxes, corner));
  }
  add_boundaries(geometry, samples);
  for (std::int64_t i = 0; i < count; ++i) {
    const std::uint64_t word = random_word(seed, i);
    const auto index = static_cast<std::int64_t>(word % static_cast<std::uint64_t>(output.elements()));
    samples.push_back(i % 2 == 0 ? index : to_edges(output, index, 1u << (i / 2 % kAxes), mix(word)));
  }
  std::ranges::sort(samples);
  samples.erase(std::unique(samples.begin(), samples.end()), samples.end());
  return samples;
}

std::int64_t affordable_samples(const Geometry& geometry, double full_seconds, double budget_seconds) {
  const double share = budget_seconds / full_seconds / kSampleCost;
  const auto elements = static_cast<double>(geometry.output().elements());
  return static_cast<std::int64_t>(std::clamp(share * elements, kFewestSamples, kMostSamples));
}

}  // namespace convwatch::agent
