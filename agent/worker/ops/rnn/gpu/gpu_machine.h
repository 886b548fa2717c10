#pragma once

#include <memory>

#include "agent/worker/device/gpu/gpu_device.h"
#include "agent/worker/ops/rnn/machine.h"

namespace convwatch::agent::rnn {

// It takes no memory and compiles no kernel until it is used. The device outlives it.
std::unique_ptr<Machine> make_gpu_machine(GpuDevice& device);

}  // namespace convwatch::agent::rnn
