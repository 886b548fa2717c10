#pragma once

#include "agent/worker/device/gpu/handles.h"
#include "agent/worker/device/gpu/kernels/kernels.h"

namespace convwatch::agent::gpu {

// Where the kernels of a check count: a Tally in device memory for each thread of a grid. Calls throw
// Failure.
class Tallies {
 public:
  explicit Tallies(Grid grid);

  // Enqueues their clearing, and gives the first.
  Tally* start();
  // Waits for the kernels.
  Tally total();

 private:
  std::size_t threads() const { return static_cast<std::size_t>(grid_.blocks) * kBlockThreads; }
  std::size_t bytes() const { return sizeof(Tally) * (threads() + grid_.blocks); }

  Grid grid_;
  Buffer buffer_;  // the threads' tallies, then the blocks'
};

}  // namespace convwatch::agent::gpu
