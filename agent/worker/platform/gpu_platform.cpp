#include "agent/worker/device/gpu/gpu_device.h"
#include "agent/worker/ops/conv/conv_case.h"
#include "agent/worker/ops/conv/gpu/gpu_reference.h"
#include "agent/worker/platform/platform.h"

namespace convwatch::agent {

Platform open_gpu_platform(const Setup& setup) try {
  std::unique_ptr<GpuDevice> device = open_gpu_device(setup);
  const std::shared_ptr conv = make_gpu_conv_reference(*device);
  Platform platform{std::move(device)};
  platform.operations["conv"] = [conv](std::string_view key) { return make_conv_case(key, conv); };
  return platform;
} catch (const Failure& failure) {
  throw CannotRun(failure.what());
}

}  // namespace convwatch::agent
