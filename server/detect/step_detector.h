#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/fields/control.h"
#include "server/detect/finding.h"
#include "server/detect/thresholds.h"

namespace convwatch::server {

// The correct results of one complete run of a suite.
struct StepRun {
  struct Layer {
    std::int32_t series = 0;
    std::int64_t count = 1;
    double time_ms = 0;  // the median
  };

  std::uint32_t device = 0;            // see device_tag()
  bool shared = false;                 // most results were timed beside other users
  std::vector<Layer> layers;           // by series, ascending
  std::optional<PairedRatio> control;  // of its step time
};

struct StepState;

// Watches a suite's step time for a broad slowdown: most layers lose a little, and none enough for a finding
// of its own. It is a fold like Detector, and is used in the same way. Its findings are of the kind
// broad_slowdown, with step times in their snapshots; `last_good` is the last build that showed the old
// level, not one whose card left that open.
class StepDetector {
 public:
  StepDetector();
  StepDetector(const StepDetector& other);
  StepDetector(StepDetector&& other) noexcept;
  StepDetector& operator=(StepDetector other) noexcept;
  ~StepDetector();

  // `runs` holds the suite's complete runs in the build, at least one, in any order.
  std::vector<Finding> step(BuildId build, std::span<const StepRun> runs, const Thresholds& thresholds);

  std::vector<Finding> open_findings() const;
  std::optional<Finding> drop_suspicion();  // see Detector

  std::string save() const;
  static std::optional<StepDetector> load(std::string_view bytes);

 private:
  std::unique_ptr<StepState> state_;
};

}  // namespace convwatch::server
