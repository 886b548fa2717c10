#pragma once

#include <functional>
#include <vector>

#include "agent/worker/device/gpu/handles.h"

namespace convwatch::agent::gpu {

// Times launches with events, without the gaps that the host leaves between them: a gate kernel holds the
// stream until a batch of launches is queued behind it.
class Timer {
 public:
  explicit Timer(Stream stream);

  // As Device::time().
  std::vector<double> time(const std::function<void()>& launch, int samples, double expected_ms);

 private:
  struct Batch {
    int samples;
    int launches_per_sample;
    bool gated;
    bool lead_in;  // one untimed launch, so that the first sample starts as the others do
  };

  void enqueue(const std::function<void()>& launch, const Batch& batch);
  void collect(const Batch& batch, std::vector<double>& times_ms);

  Stream stream_;
  PinnedWord flag_;
  long long gate_ticks_;
  unsigned ticket_ = 0;
  std::vector<OwnedEvent> events_;
};

}  // namespace convwatch::agent::gpu
