#pragma once

#include <cmath>
#include <functional>
#include <vector>

#include "agent/worker/device/device.h"

namespace convwatch::agent {

struct Timing {
  std::vector<double> time_ms;
  StringMap conditions;  // the device's, right after those samples
};

// Keeps what disturbs a device out of its timings. A card's driver tells of throttling a tenth of a second
// late, so the clock is judged by Device::pace_ms(), against the best that this worker has seen.
class Calm {
 public:
  using Sample = std::function<std::vector<double>()>;

  explicit Calm(Device& device) : device_(device) {}

  // From now on, that many of the device's other processes are ours, and leave it alone.
  void set_own_contexts(int count) { own_contexts_ = count; }
  // The device's, without those.
  StringMap conditions();

  // Calls `sample` once the clock is up, and again where the device was disturbed. It gives the first
  // undisturbed timing. Of disturbed ones it does not simply give the fastest, which would bias them.
  Timing timing(const Sample& sample);

 private:
  struct Take {
    Timing timing;
    double slowdown = 1;     // of the clock, right after the samples
    bool disturbed = false;  // by more than a slight slowdown
    bool was_brief = false;
  };

  Take take(const Sample& sample);
  double slowdown();
  void await_clock();
  bool driver_tells_of_low_clock(const StringMap& conditions) const;

  Device& device_;
  int own_contexts_ = 0;
  double best_pace_ms_ = HUGE_VAL;
  bool best_is_unthrottled_ = false;
};

}  // namespace convwatch::agent
