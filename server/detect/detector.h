#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "server/detect/finding.h"
#include "server/detect/observation.h"
#include "server/detect/thresholds.h"

namespace convwatch::server {

struct SeriesState;

// The analysis of one series: a deterministic fold over its builds, oldest first, in bounded memory.
//
// To add a run to a build that was already stepped, or a late build, go back to a copy saved before that
// build and step again. The findings from there on are the copy's open_findings(), overlaid by identity with
// what each step returns. To judge a branch, step a copy and drop it.
class Detector {
 public:
  Detector();
  Detector(const Detector& other);
  Detector(Detector&& other) noexcept;
  Detector& operator=(const Detector& other);
  Detector& operator=(Detector&& other) noexcept;
  ~Detector();

  // `runs` holds the series' result in each run of the build, in any order. It is empty where the build
  // lacks a result that was due: its suite ran in full, and had the problem the time before.
  // Returns the findings that this build raised, confirmed, changed or fixed, each once.
  std::vector<Finding> step(BuildId build, std::span<const Observation> runs, const Thresholds& thresholds);

  // The findings that a later step may yet confirm or fix.
  std::vector<Finding> open_findings() const;

  // The time that the next build should have, on the card that ran the last one: while a slowdown is open,
  // the time from before it. `accepted` holds the first bad builds of the slowdowns that people have
  // dismissed.
  std::optional<double> baseline_ms(std::span<const BuildId> accepted = {}) const;

  // The confirmed level on a card, slowdowns included: what the next build is judged against.
  std::optional<double> level_ms(std::uint32_t device) const;
  bool knows_card(std::uint32_t device) const;

  // Forgets the times of the builds under suspicion, and returns what was suspected.
  std::optional<Finding> drop_suspicion();

  // The last build with a correct result, and that result.
  std::optional<BuildId> last_good() const;
  const Snapshot& last_good_reading() const;

  // A few hundred bytes. A loaded detector behaves exactly as the saved one.
  std::string save() const;

  // Nothing if the bytes are damaged or of another version: fold the series again from its start.
  static std::optional<Detector> load(std::string_view bytes);

 private:
  std::unique_ptr<SeriesState> state_;
};

}  // namespace convwatch::server
