#include "agent/worker/device/host/host_device.h"
#include "agent/worker/ops/conv/conv_case.h"
#include "agent/worker/ops/conv/host/host_reference.h"
#include "agent/worker/ops/rnn/host/host_machine.h"
#include "agent/worker/ops/rnn/rnn_case.h"
#include "agent/worker/platform/platform.h"

namespace convwatch::agent {

Platform open_host_platform(const Setup& setup) {
  Platform platform{open_host_device(setup)};
  const std::shared_ptr conv = make_host_conv_reference();
  const std::shared_ptr rnn = rnn::make_host_machine();
  platform.operations["conv"] = [conv](std::string_view key) { return make_conv_case(key, conv); };
  platform.operations["rnn"] = [rnn, &owner = *platform.device](std::string_view key) {
    return make_rnn_case(key, owner, rnn);
  };
  return platform;
}

}  // namespace convwatch::agent
