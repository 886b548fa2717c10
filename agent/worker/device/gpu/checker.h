#pragma once

#include "agent/worker/device/gpu/handles.h"
#include "agent/worker/device/gpu/kernels/kernels.h"
#include "agent/worker/device/gpu/timer.h"

namespace convwatch::agent::gpu {

// Drives the reference kernels. It takes its memory once, about 0.6 MB for each multiprocessor, whatever the
// size of the problems.
class Checker {
 public:
  Checker(Stream stream, int multiprocessors);

  // As in Device.
  double full_check_seconds(const ConvProblem& problem);
  Tally check(const ConvProblem& problem, const Tensors& tensors, const CheckRequest& request);

 private:
  void compare_everything(const Comparison& comparison);
  void compare_some(const Comparison& comparison, const std::vector<std::int64_t>& samples);
  Tally total();
  double fp64_flops_per_second();
  std::size_t tally_bytes() const;

  int multiprocessors_;
  Grid grid_;
  Buffer tallies_;
  Buffer scratch_;  // partial sums, samples or block totals, in turn
  double fp64_rate_ = 0;
};

}  // namespace convwatch::agent::gpu
