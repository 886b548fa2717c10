#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "server/detect/kernel_facts.h"
#include "server/store/db/connection.h"

namespace convwatch::server {

// For the layers of the first findings, or for a broad slowdown those of its suite; each problem once. Layers
// without kernels on both sides are left out.
std::vector<LayerKernels> read_layer_kernels(db::Connection& db, std::span<const std::int64_t> findings);

}  // namespace convwatch::server
