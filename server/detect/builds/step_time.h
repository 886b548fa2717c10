#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "protocol/run.h"
#include "server/detect/id.h"

namespace convwatch::server {

// One result of one run.
struct LayerTime {
  Id series = 0;
  std::int64_t count = 1;
  double time_ms = 0;
  bool partial = false;  // its run
  Status status = Status::ok;
};

// A suite in one build, with its shards and reruns merged.
class StepTime {
 public:
  explicit StepTime(std::vector<LayerTime> results);

  // Count times the median of the runs, over the problems that are correct.
  double total_ms() const;

  // The problems that were wrong in some run, or correct in none.
  std::size_t failed() const;

  // The share by which the problems that are correct in both have slowed: 0.03 for 3%.
  std::optional<double> change_from(const StepTime& before) const;

  // Whether it has a result for each problem of `other`.
  bool covers(const StepTime& other) const;

  bool has_complete_run() const { return has_complete_run_; }

 private:
  struct Layer {
    Id series = 0;
    double count = 1;
    std::optional<double> time_ms;
  };

  std::vector<Layer> layers_;  // by series
  bool has_complete_run_ = false;
};

}  // namespace convwatch::server
