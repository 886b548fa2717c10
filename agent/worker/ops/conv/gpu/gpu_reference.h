#pragma once

#include <memory>

#include "agent/worker/device/gpu/gpu_device.h"
#include "agent/worker/ops/conv/reference.h"

namespace convwatch::agent {

// It takes its memory once, about 0.6 MB for each multiprocessor, whatever the size of the problems.
// The device outlives it. Throws Failure.
std::unique_ptr<ConvReference> make_gpu_conv_reference(GpuDevice& device);

}  // namespace convwatch::agent
