#pragma once

#include "agent/worker/device/device.h"

namespace convwatch::agent {

// Compares every output element with its fp64 reference, a tile at a time, on all host threads.
Tally check_every_element(const Geometry& geometry, const Tensors& tensors, const Tolerance& tolerance);

// Estimated from the shape alone, so that a problem gets the same check every night.
double seconds_to_check_every_element(const Geometry& geometry);

// Scans every output element, and compares the request's samples.
Tally check_samples(const Geometry& geometry, const Tensors& tensors, const CheckRequest& request);

}  // namespace convwatch::agent
