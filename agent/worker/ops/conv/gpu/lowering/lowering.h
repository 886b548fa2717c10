#pragma once

#include <cstdint>
#include <optional>

#include "agent/worker/ops/conv/geometry.h"
#include "agent/worker/ops/conv/gpu/lowering/product.h"

namespace convwatch::agent::gpu {

// How many products make up the convolution: one, or for dgrad one for each remainder of an input position by
// the stride, since each remainder meets other filter taps. Together they cover each output element once.
std::int64_t product_count(const Geometry& geometry);

// `gathered` is x, or y for dgrad; `dense` is w, or y for wgrad. The depth may be 0.
// Nothing if the padded image is so vast that a position does not fit in 64 bits.
std::optional<Product> lower(const Geometry& geometry, std::int64_t index);

}  // namespace convwatch::agent::gpu
