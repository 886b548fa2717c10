#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "server/detect/builds/timeline.h"
#include "server/detect/detector.h"
#include "server/detect/finding_row.h"
#include "server/detect/step_detector.h"

namespace convwatch::server {

// A series as a suite has named and counted it.
struct LayerUse {
  Id id = 0;
  Id suite = 0;
  std::int64_t count = 1;
  std::string name;
  std::string_view suite_name;
};

struct Series {
  Id id = 0;
  std::string problem;
  std::vector<const LayerUse*> layers;

  const LayerUse& layer(Id layer_id) const;
};

// What one run says about one series.
struct Sighting {
  const LayerUse* layer = nullptr;
  bool partial = false;
  Observation observation;
  std::shared_ptr<const StepRun> step;  // in place of the observation, for a suite's step time
  std::size_t shared_tag = 0;           // a hash of Origin::shared_id; 0 without one
};

struct TargetThresholds {
  std::string target;
  std::vector<ThresholdOverride> overrides;
};

struct Checkpoint {
  Id series = 0;
  Id build = 0;  // the last that it has seen
  Id layer = 0;
  std::vector<Id> suites;
  std::string state;
};

// The analysis of one series, stepped through the builds in their order. The series must outlive it.
class Fold {
 public:
  // A checkpoint every this many steps costs a result a few bytes, and bounds the replay for a cold server.
  static constexpr std::size_t kStepsPerCheckpoint = 32;

  explicit Fold(const Series& series);

  // Nothing if the state is damaged or of another version.
  static std::optional<Fold> load(const Series& series, const Checkpoint& checkpoint);

  // Whether the build has a complete run of a suite that held the series the time before.
  bool is_due(const BuildRuns& build) const;

  // Takes all that the build says about the series, in any order; nothing means that it is missing. Adds the
  // findings that this changes to `updates`.
  void step(const BuildRuns& build, std::span<const Sighting> sightings, const TargetThresholds& thresholds,
            std::vector<FindingUpdate>& updates);

  // Adds the findings that are open, as they stand.
  void add_open_findings(std::vector<FindingUpdate>& updates) const;

  // One for every kStepsPerCheckpoint steps.
  std::optional<Checkpoint> take_checkpoint();

  Id last_build() const { return last_build_; }  // 0 before the first step

  // See Detector. Nothing for a step time.
  std::optional<BuildId> last_good() const;
  std::optional<double> baseline_ms(std::span<const BuildId> accepted) const;
  std::optional<double> level_ms(std::uint32_t device) const;
  bool knows_card(std::uint32_t device) const;

  // See Detector.
  std::optional<Finding> drop_suspicion();

 private:
  void follow_suites(const BuildRuns& build, std::span<const Sighting> sightings);
  std::vector<Finding> detect(BuildId build, std::span<const Sighting> sightings,
                              const Thresholds& thresholds);

  const Series* series_;
  std::variant<Detector, StepDetector> detector_;
  const LayerUse* layer_ = nullptr;  // under which its findings are raised
  std::vector<Id> suites_;           // those whose latest complete run held the series
  Id last_build_ = 0;
  std::size_t unsaved_steps_ = 0;
};

// A fold whose last build can take more runs.
class Track {
 public:
  explicit Track(const Fold& fold) : before_(fold), now_(fold) {}

  // Steps a later build.
  void advance(const BuildRuns& build, std::vector<Sighting> sightings, const TargetThresholds& thresholds,
               std::vector<FindingUpdate>& updates, std::vector<Checkpoint>& checkpoints);

  // Steps the last build again. Returns whether it had changed findings the time before: `updates` then
  // replaces all that it had said.
  bool amend(const BuildRuns& build, std::vector<Sighting> more, const TargetThresholds& thresholds,
             std::vector<FindingUpdate>& updates);

  // False until it has made a step of its own.
  bool can_amend() const { return before_.last_build() != now_.last_build(); }

  const Fold& before() const { return before_; }  // its last build
  const Fold& now() const { return now_; }
  std::span<const Sighting> sightings() const { return sightings_; }  // of its last build

 private:
  void step(const BuildRuns& build, const TargetThresholds& thresholds, std::vector<FindingUpdate>& updates);

  Fold before_;
  Fold now_;
  std::vector<Sighting> sightings_;
  bool changed_findings_ = false;
};

}  // namespace convwatch::server
