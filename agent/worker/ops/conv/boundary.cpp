#include "agent/worker/ops/conv/boundary.h"

#include <algorithm>
#include <array>

namespace convwatch::agent {
namespace {

struct Limit {
  const char* name;
  std::int64_t index;  // of the first element past it
};

// Largest first. Where two coincide, as 2^31 elements and 2^32 bytes do in fp16, the elements are named.
std::array<Limit, 4> limits_of(Format format) {
  constexpr std::int64_t k31 = std::int64_t{1} << 31;
  const std::int64_t bytes = format_bytes(format);
  return {{{"2^32 elements", 2 * k31},
           {"2^31 elements", k31},
           {"2^32 bytes", 2 * k31 / bytes},
           {"2^31 bytes", k31 / bytes}}};
}

// Whether the errors begin where `tensor` crosses the limit: in that image or filter, or in the next one, as
// they do when only the offset of each image wraps.
bool begins_at(const Geometry& g, const Shape& tensor, const Limit& limit, std::int64_t first_bad) {
  if (limit.index >= tensor.elements() || first_bad == 0) return false;
  if (&tensor == &g.output()) {
    constexpr std::int64_t kTile = 1 << 16;
    return first_bad >= limit.index - kTile && first_bad <= limit.index + tensor.outer_stride();
  }
  if (g.pass == Pass::wgrad || (&tensor == &g.w && g.pass == Pass::dgrad)) return false;
  const Place bad = g.output().place(first_bad);
  const std::int64_t crossing = limit.index / tensor.outer_stride();
  const std::int64_t distance = (&tensor == &g.w ? bad.channel : bad.outer) - crossing;
  return crossing > 0 && (distance == 0 || distance == 1);
}

}  // namespace

std::string boundary_at(const Geometry& geometry, std::int64_t first_bad) {
  for (const Shape* tensor : {&geometry.output(), &geometry.x, &geometry.y, &geometry.w}) {
    for (const Limit& limit : limits_of(geometry.format)) {
      if (begins_at(geometry, *tensor, limit, first_bad)) return limit.name;
    }
  }
  return {};
}

std::string largest_limit_passed(const Geometry& geometry) {
  const std::int64_t elements =
      std::max({geometry.x.elements(), geometry.w.elements(), geometry.y.elements()});
  for (const Limit& limit : limits_of(geometry.format)) {
    if (elements > limit.index) return limit.name;
  }
  return {};
}

}  // namespace convwatch::agent
