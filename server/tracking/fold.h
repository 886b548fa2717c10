#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "server/detect/detector.h"
#include "server/store/runs/dictionary.h"

namespace convwatch::server {

// A build of the main branch, and its place in the target's history.
struct BuildKey {
  Id id = 0;
  Timestamp date = std::chrono::sys_days{std::chrono::year{-4000} / 1 / 1};  // before any build
  std::string label;

  bool operator==(const BuildKey& other) const { return id == other.id; }
  bool operator<(const BuildKey& other) const {
    return std::tie(date, label) < std::tie(other.date, other.label);
  }
};

// What one run says about the series that it holds.
struct RunEvidence {
  struct Sighting {
    Slot slot = 0;
    Id layer = 0;
    Observation observation;
  };

  Id run = 0;
  Id suite = 0;
  bool partial = false;
  std::vector<Sighting> sightings;
};

// What people have decided about a target.
struct Rules {
  std::string target;
  std::vector<ThresholdOverride> overrides;
  std::unordered_map<Id, std::vector<Decision>> decisions;  // by series
};

// A finding as a step left it.
struct FindingUpdate {
  Id series = 0;
  Id layer = 0;
  Finding finding;
  bool raised = false;  // by this step
};

// The detectors of all of a target's series, stepped through its builds in order. It decides which series a
// build is missing. The dictionary must outlive it.
class Fold {
 public:
  explicit Fold(const Dictionary& dictionary) : dictionary_(&dictionary) {}

  // Takes all runs of the next build, complete ones first, and adds what they changed to `updates`.
  void step(const BuildKey& build, const std::vector<RunEvidence>& runs, const Rules& rules,
            std::vector<FindingUpdate>& updates);

  // What step() would find, leaving the fold as it is.
  std::vector<FindingUpdate> preview(BuildId build, const std::vector<RunEvidence>& runs,
                                     const Rules& rules) const;

  // The build of the last step.
  const BuildKey& head() const { return head_; }

  // Too many series to keep between runs, or to keep twice for undo().
  bool is_large() const;

  // Takes the last step back, unless is_large(). The next one must be for the same build.
  void undo();

  std::vector<Finding> open_findings(Id series) const;

  // Whether the steps since the last save() would take long enough to repeat that saving is worth its space.
  bool worth_saving() const;
  std::string save();

  // Nothing if the bytes are damaged or of another version.
  static std::optional<Fold> load(const Dictionary& dictionary, std::string_view bytes);

 private:
  struct Track {
    Detector detector;
    Id layer = 0;
    std::vector<Id> suites;  // those whose latest complete run held the series
  };

  struct Visit;

  template <class Action>
  void for_each_due(const std::vector<RunEvidence>& runs, Action action) const;
  void advance(Track& track, const Visit& visit, BuildId build, const Rules& rules,
               std::vector<FindingUpdate>& updates) const;

  const Dictionary* dictionary_;
  std::vector<std::optional<Track>> tracks_;  // by slot
  BuildKey head_;
  std::vector<std::pair<Slot, std::optional<Track>>> before_head_;
  std::size_t unsaved_steps_ = 0;  // of single series
};

}  // namespace convwatch::server
