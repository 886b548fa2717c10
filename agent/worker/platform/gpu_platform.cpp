#include "agent/worker/device/gpu/gpu_device.h"
#include "agent/worker/ops/conv/conv_case.h"
#include "agent/worker/ops/conv/gpu/gpu_reference.h"
#include "agent/worker/ops/rnn/gpu/gpu_machine.h"
#include "agent/worker/ops/rnn/rnn_case.h"
#include "agent/worker/platform/platform.h"

namespace convwatch::agent {

Platform open_gpu_platform(const Setup& setup) try {
  std::unique_ptr<GpuDevice> device = open_gpu_device(setup);
  const std::shared_ptr conv = make_gpu_conv_reference(*device);
  const std::shared_ptr rnn = rnn::make_gpu_machine(*device);
  Platform platform{std::move(device)};
  platform.operations["conv"] = [conv](std::string_view key) { return make_conv_case(key, conv); };
  platform.operations["rnn"] = [rnn, &owner = *platform.device](std::string_view key) {
    return make_rnn_case(key, owner, rnn);
  };
  return platform;
} catch (const Failure& failure) {
  throw CannotRun(failure.what());
}

}  // namespace convwatch::agent
