#pragma once

#include <memory>

#include "agent/worker/device/device.h"

namespace convwatch::agent {

class GpuDevice : public Device {
 public:
  virtual int multiprocessors() const = 0;
};

// Card `setup.device` of the runtime that this program was built for, CUDA or HIP. Throws CannotRun.
std::unique_ptr<GpuDevice> open_gpu_device(const Setup& setup);

}  // namespace convwatch::agent
