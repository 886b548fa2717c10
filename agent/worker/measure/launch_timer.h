#pragma once

#include <functional>
#include <vector>

#include "agent/worker/device/device.h"

namespace convwatch::agent {

// Shorter times are reported as this, since a run document holds only positive ones.
inline constexpr double kShortestMs = 1e-6;

// How one launch is timed. A nightly and its control share it: one that timed other work would clear real
// losses.
class LaunchTimer {
 public:
  // `launch` has already run once. `many_kernels` is Plan::is_many_kernels().
  LaunchTimer(Device& device, std::function<void()> launch, bool many_kernels = false);

  // As Device::time(). The device takes the samples all at once, so that it can queue launches back to back
  // and no work of the host falls between them.
  std::vector<double> take(int samples, double expected_ms) const;
  bool has_many_kernels() const { return many_kernels_; }
  bool settles_soon() const { return device_->stream() != nullptr && !many_kernels_; }

 private:
  Device* device_;
  std::function<void()> launch_;
  std::function<void()> replay_;
  bool many_kernels_;
};

}  // namespace convwatch::agent
