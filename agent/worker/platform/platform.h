#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "agent/worker/device/device.h"
#include "agent/worker/ops/case.h"

namespace convwatch::agent {

// Throws InputError for a bad key.
using CaseFactory = std::function<std::unique_ptr<Case>(std::string_view key)>;

// A device, and the operations that have a reference on it.
struct Platform {
  std::unique_ptr<Device> device;
  std::map<std::string, CaseFactory, std::less<>> operations;  // by name
};

// A program links one of these two. They throw CannotRun.
Platform open_host_platform(const Setup& setup);
Platform open_gpu_platform(const Setup& setup);

}  // namespace convwatch::agent
