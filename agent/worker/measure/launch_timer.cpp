#include "agent/worker/measure/launch_timer.h"

#include <algorithm>
#include <utility>

namespace convwatch::agent {
namespace {

constexpr double kLongestHeldReplayMs = 0.25;

}  // namespace

LaunchTimer::LaunchTimer(Device& device, std::function<void()> launch, bool many_kernels)
    : device_(&device),
      launch_(std::move(launch)),
      replay_(many_kernels ? device.record(launch_) : nullptr),
      many_kernels_(many_kernels) {}

std::vector<double> LaunchTimer::take(int samples, double expected_ms) const {
  // Without an expected time the device does not hold its queue, which many kernels would overfill.
  const bool is_held = !many_kernels_ || (replay_ && expected_ms < kLongestHeldReplayMs);
  std::vector<double> times_ms =
      device_->time(replay_ ? replay_ : launch_, samples, is_held ? expected_ms : 0);
  if (std::ssize(times_ms) != samples) throw Failure(Status::error, "the device's timer lost samples");
  for (double& ms : times_ms) ms = std::max(ms, kShortestMs);
  return times_ms;
}

}  // namespace convwatch::agent
