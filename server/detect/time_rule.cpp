// Steps in a series' time: suspicion, confirmation and recovery.
#include <algorithm>
#include <cmath>

#include "server/detect/rules.h"

namespace convwatch::server {
namespace {

constexpr double kPriorNoise = 0.02;
constexpr double kSuspicion = 0.65;  // the share of Thresholds::sigmas that raises a suspicion
constexpr double kSeveralFold = 1.8;
constexpr double kSpreadMemory = 0.75;
constexpr std::size_t kPatience = 5;      // builds after which a suspicion lapses
constexpr std::size_t kRecent = 3;        // builds that a step must stand out from
constexpr std::uint32_t kGoodBuilds = 3;  // that close a slowdown which is small beside the noise
constexpr std::uint32_t kExcursion = 2;   // a level that lasted no more builds may be a second mode
constexpr int kModeVisits = 2;
constexpr std::uint32_t kHabit = 8;  // builds after which a shared device is the series' normal state
constexpr std::size_t kLasting = 3;  // builds that confirm a change seen only on a shared device

// One run against the baseline.
struct Reading {
  const Observation* run;
  TimePoint point;
  Expectation expected;

  double change() const { return point.time - expected.level; }
};

double direction_of(const Finding& finding) {
  return finding.kind == FindingKind::slowdown ? 1 : -1;
}

class TimeRule {
 public:
  TimeRule(SeriesState& state, Step& step)
      : state_(state),
        timing_(state.timing),
        baseline_(state.timing.baseline),
        step_(step),
        min_change_(std::log1p(step.thresholds.min_change)),
        sigmas_(step.thresholds.sigmas) {}

  const Observation& judge(Runs runs) {
    std::erase_if(timing_.slowdowns, [&](const OpenSlowdown& open) { return step_.dismissed(open.finding); });
    const Observation& chosen = baseline_.points.empty() ? start(runs) : compare(runs);
    timing_.spread = kSpreadMemory * timing_.spread + (1 - kSpreadMemory) * chosen.spread;
    const bool shared = std::ranges::all_of(runs, &Observation::shared);
    timing_.shared_builds = shared ? std::min(timing_.shared_builds + 1, kHabit) : 0;
    return chosen;
  }

 private:
  TimePoint point_of(const Observation& run) const {
    return {step_.build, static_cast<float>(std::log(run.time_ms)), run.device};
  }

  const Observation& start(Runs runs) {
    const Observation& run = *runs[(runs.size() - 1) / 2];
    baseline_.add(point_of(run));
    timing_.spread = run.spread;
    return run;
  }

  const Observation& compare(Runs runs) {
    // Someone who lowers min_change expects a quieter series.
    noise_ = baseline_.noise(std::max(std::min(kPriorNoise, min_change_ / 2), timing_.spread));
    std::vector<Reading> readings;
    readings.reserve(runs.size());
    for (const Observation* run : runs) {
      readings.push_back({run, point_of(*run), baseline_.expect(run->device, std::max(noise_, run->spread))});
    }
    if (readings.size() > 1) std::ranges::stable_sort(readings, {}, &Reading::change);
    // Disturbances only add time, so of two middle runs the faster stands for the build.
    const Reading& typical = readings[(readings.size() - 1) / 2];

    if (recovered(typical)) return *typical.run;
    if (timing_.suspect && (!supports(typical) || supersedes(typical))) clear_suspect();
    if (!timing_.suspect) suspect(typical, readings.back());
    if (timing_.suspect) {
      weigh(typical, runs);
    } else {
      baseline_.add(typical.point);
      judge_drift(state_, step_, *typical.run, noise_);
    }
    return *typical.run;
  }

  double suspicion_limit(const Expectation& expected) const {
    return std::hypot(min_change_, kSuspicion * sigmas_ * expected.error());
  }

  double proof_limit(const Expectation& expected, double runs) const {
    return std::hypot(min_change_, sigmas_ * expected.error(runs));
  }

  int visits(const TimePoint& point) const {
    return baseline_.visits(point.device, point.time, std::hypot(min_change_ / 2, noise_));
  }

  bool stands_out(const Reading& reading) const {
    if (std::abs(reading.change()) <= suspicion_limit(reading.expected)) return false;
    const double jump = reading.point.time - baseline_.recent(reading.point.device, kRecent);
    return std::copysign(1.0, reading.change()) * jump > min_change_ &&
           (visits(reading.point) < kModeVisits || solver_changed(state_.good.solver, reading.run->solver));
  }

  // Other users can slow a run by any factor, and its rerun too.
  bool is_disturbed(const Observation& run) const { return run.shared && timing_.shared_builds < kHabit; }

  // Enough on its own, without a second run.
  bool overwhelming(double change, const Reading& reading) const {
    if (change <= proof_limit(reading.expected, 1)) return false;
    if (solver_changed(state_.good.solver, reading.run->solver)) return true;
    return !is_disturbed(*reading.run) &&
           change > std::log(kSeveralFold) + sigmas_ * reading.expected.error();
  }

  // The mean distance of the suspect's points from the baseline.
  double suspect_change() const {
    double sum = 0;
    for (const TimePoint& point : timing_.suspect->points) {
      sum += point.time - baseline_.expect(point.device, noise_).level;
    }
    return sum / static_cast<double>(timing_.suspect->points.size());
  }

  // Whether the reading lies nearer to the suspected level than to the old one.
  bool supports(const Reading& reading) const {
    const double direction = direction_of(timing_.suspect->finding);
    const double halfway = std::max(direction * suspect_change() / 2, min_change_ / 2);
    return direction * reading.change() > std::min(halfway, suspicion_limit(reading.expected));
  }

  // Another solver, or a far larger change, is an event of its own and must not be blamed on the suspect's
  // build.
  bool supersedes(const Reading& reading) const {
    const Finding& finding = timing_.suspect->finding;
    if (!solver_changed(finding.before.solver, finding.after.solver) &&
        solver_changed(finding.after.solver, reading.run->solver))
      return true;
    return overwhelming(direction_of(finding) * (reading.change() - suspect_change()), reading);
  }

  void clear_suspect() {
    for (const TimePoint& point : timing_.suspect->points) baseline_.add(point);
    step_.fix(timing_.suspect->finding);
    timing_.suspect.reset();
  }

  Finding begin(const Reading& reading) {
    const FindingKind kind = reading.change() > 0 ? FindingKind::slowdown : FindingKind::speedup;
    Finding finding = step_.begin(kind, state_, snapshot_of(*reading.run));
    // Rounding to the baseline's precision would show in a time that the user knows exactly.
    if (std::abs(std::log(*state_.good.time_ms) - reading.expected.level) > 1e-5) {
      finding.before.time_ms = std::exp(reading.expected.level);
    }
    finding.ratio = reading.run->time_ms / *finding.before.time_ms;
    if (state_.wrong && kind == FindingKind::slowdown) finding.onset = Onset::correction;
    timing_.last_suspected = step_.build;
    return finding;
  }

  void suspect(const Reading& typical, const Reading& slowest) {
    const bool slow_run = slowest.change() > 0 && stands_out(slowest);
    if (stands_out(typical) || (slow_run && typical.change() > std::max(slowest.change() / 2, min_change_))) {
      timing_.suspect = Suspect{.finding = begin(typical)};
      step_.report(timing_.suspect->finding);
    } else if (slow_run) {
      Finding refuted = begin(slowest);
      step_.fix(refuted);
    }
  }

  // Whether the suspect's runs together prove it.
  bool repeated(const Reading& reading) const {
    const Suspect& suspect = *timing_.suspect;
    const double direction = direction_of(suspect.finding);
    if (!suspect.had_device && suspect.points.size() < kLasting) return false;
    // A level that the series has visited before needs one run more. So does a speedup: it is not urgent, and
    // a false one lowers the baseline, which makes the next ordinary night a slowdown.
    if (suspect.runs < (direction < 0 || visits(reading.point) > 0 ? 3 : 2)) return false;
    double least = direction * reading.change();
    for (const TimePoint& point : suspect.points) {
      least = std::min(least, direction * (point.time - baseline_.expect(point.device, noise_).level));
    }
    const double change = direction * suspect_change();
    return change > proof_limit(reading.expected, suspect.runs) &&
           change > baseline_.short_history_limit(suspect.points, suspect.runs, sigmas_) &&
           least > std::max(baseline_.reach(direction), min_change_ + reading.expected.error());
  }

  void weigh(const Reading& reading, Runs runs) {
    Suspect& suspect = *timing_.suspect;
    suspect.points.push_back(reading.point);
    suspect.runs += static_cast<std::uint32_t>(runs.size());
    for (const Observation* run : runs) suspect.had_device = suspect.had_device || !is_disturbed(*run);
    const double direction = direction_of(suspect.finding);
    if (repeated(reading) ||
        overwhelming(std::min(direction * suspect_change(), direction * reading.change()), reading)) {
      confirm_suspect();
    } else if (suspect.points.size() >= kPatience) {
      clear_suspect();
    }
  }

  void confirm_suspect() {
    Suspect& suspect = *timing_.suspect;
    const double change = suspect_change();
    const std::uint32_t device = suspect.points.back().device;
    for (OpenSlowdown& open : timing_.slowdowns) open.rise += change;
    step_.confirm(suspect.finding);
    if (suspect.finding.kind == FindingKind::slowdown) {
      timing_.slowdowns.push_back({suspect.finding, baseline_.expect(device, noise_).level, device, change});
    }
    baseline_.move_to(suspect.points);
    timing_.suspect.reset();
    timing_.anchor = {};
    timing_.crept = 0;
  }

  bool is_back(OpenSlowdown& open, const Reading& reading) const {
    const double good =
        open.device == reading.point.device ? open.good_level : reading.expected.level - open.rise;
    double excess = reading.point.time - good;
    // Across cards `rise` is a sum of estimates. Once most of it is gone, the old card's level is as good a
    // guide.
    if (excess < std::log(open.finding.ratio.value_or(1)) / 2)
      excess = std::min(excess, reading.point.time - open.good_level);
    const double tolerance = std::clamp(open.rise / 2, min_change_ / 2, suspicion_limit(reading.expected));
    open.good_builds = excess < tolerance ? open.good_builds + 1 : 0;
    const bool clear_drop = -reading.change() > kSuspicion * sigmas_ * reading.expected.error();
    return open.good_builds >= (clear_drop ? 1 : kGoodBuilds);
  }

  // Closes the slowdowns that the reading undoes, and moves the baseline down if there are any.
  bool recovered(const Reading& reading) {
    std::optional<OpenSlowdown> oldest;
    for (OpenSlowdown& open : timing_.slowdowns) {
      if (!is_back(open, reading)) continue;
      step_.fix(open.finding);
      if (!oldest) oldest = open;
    }
    if (!oldest) return false;
    std::erase_if(timing_.slowdowns,
                  [](const OpenSlowdown& open) { return open.finding.fixed_at.has_value(); });
    for (OpenSlowdown& open : timing_.slowdowns) open.rise += reading.change();
    if (timing_.suspect) {
      step_.fix(timing_.suspect->finding);
      timing_.last_suspected = step_.build;  // its own builds never enter the baseline
    }
    timing_.suspect.reset();

    const bool excursion =
        baseline_.fresh <= kExcursion &&
        baseline_.points[baseline_.points.size() - baseline_.fresh].build == oldest->finding.first_bad &&
        std::abs(reading.change() + oldest->rise) < suspicion_limit(reading.expected);
    if (excursion) {
      baseline_.undo_move(oldest->good_level, oldest->device);
      baseline_.add(reading.point);
    } else {
      baseline_.move_to({&reading.point, 1});
    }
    timing_.anchor = {};
    timing_.crept = 0;
    return true;
  }

  SeriesState& state_;
  TimingState& timing_;
  Baseline& baseline_;
  Step& step_;
  double min_change_;
  double sigmas_;
  double noise_ = 0;
};

}  // namespace

const Observation& judge_time(SeriesState& state, Step& step, Runs runs) {
  return TimeRule(state, step).judge(runs);
}

}  // namespace convwatch::server
