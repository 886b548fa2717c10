#pragma once

#include <chrono>
#include <span>

#include "protocol/ops/layer.h"
#include "protocol/run.h"

namespace convwatch::agent {

// Shows a run's progress on standard error: one line with an estimate on a terminal, plain lines elsewhere.
class Progress {
 public:
  // `layers` outlives it. Each is started and then finished, in any order.
  Progress(std::span<const Layer> layers, bool quiet);
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  void start(const Layer& layer);
  void finish(const Result& result);

 private:
  enum class Style { none, lines, terminal };

  std::span<const Layer> layers_;
  Style style_;
  std::size_t done_ = 0;
  double flops_done_ = 0;
  double flops_total_ = 0;
  std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
};

}  // namespace convwatch::agent
