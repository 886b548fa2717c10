// Change that never stands out from the builds just before it: creep, or settling in a slower mode.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "server/detect/rules.h"

namespace convwatch::server {
namespace {

constexpr std::size_t kSpan = 5;            // the builds that are held against the anchor
constexpr std::uint32_t kAnchorPoints = 8;  // the anchor is refined until it has this many
constexpr double kDriftFactor = 2;          // times min_change: this test is repeated on the same anchor
constexpr double kCreepAgain = 1.5;         // one creep is one finding until it has added this factor

void refine_anchor(TimingState& timing) {
  const Baseline& baseline = timing.baseline;
  const TimePoint& last = baseline.points.back();
  const std::uint32_t points = std::min(baseline.fresh, kAnchorPoints);
  timing.anchor = {baseline.recent(last.device, points), points, last.device, last.build};
}

// Once another card has taken over, the anchor moves by the difference between the cards.
void follow_card(TimingState& timing, std::span<const TimePoint> recent) {
  const std::uint32_t device = recent.back().device;
  if (device == timing.anchor.device) return;
  if (std::ranges::any_of(recent, [&](const TimePoint& point) { return point.device != device; })) return;
  timing.anchor.level += median_time(recent) - timing.baseline.recent(timing.anchor.device, kSpan);
  timing.anchor.device = device;
}

// The first point of the unbroken stretch that lies beyond `edge`, after any that has had its finding.
std::size_t find_onset(const TimingState& timing, double direction, double edge) {
  const auto& points = timing.baseline.points;
  // The anchor stands in for the last good build only where it is older than all the points.
  const bool holds_anchor = std::ranges::count(points, timing.anchor.build, &TimePoint::build) > 0;
  const std::size_t oldest =
      std::max<std::size_t>(points.size() - timing.baseline.fresh, holds_anchor ? 1 : 0);
  std::size_t onset = points.size() - 1;
  while (onset > oldest && direction * (points[onset - 1].time - edge) > 0 &&
         points[onset - 1].build != timing.last_suspected) {
    --onset;
  }
  return onset;
}

Finding drift_finding(const SeriesState& state, const Step& step, const Observation& run, double drift,
                      double noise) {
  const TimingState& timing = state.timing;
  const auto& points = timing.baseline.points;
  const double direction = std::copysign(1.0, drift);
  const std::size_t onset = find_onset(timing, direction, timing.anchor.level + direction * noise);
  Finding finding =
      step.begin(drift > 0 ? FindingKind::slowdown : FindingKind::speedup, state, snapshot_of(run));
  finding.first_bad = points[onset].build;
  finding.last_good = onset > 0 ? points[onset - 1].build : timing.anchor.build;
  const bool at_once = onset > 0 && (points[onset].time - points[onset - 1].time) / drift > 0.75;
  finding.onset = at_once ? Onset::step : Onset::creep;
  finding.before.time_ms = std::exp(timing.anchor.level);
  finding.ratio = run.time_ms / *finding.before.time_ms;
  return finding;
}

void record_drift(SeriesState& state, Step& step, const Observation& run, double drift, double noise) {
  TimingState& timing = state.timing;
  for (OpenSlowdown& open : timing.slowdowns) open.rise += drift;
  const bool same_creep = timing.crept * drift > 0 && std::abs(timing.crept + drift) < std::log(kCreepAgain);
  if (same_creep) {
    timing.crept += drift;
  } else {
    Finding finding = drift_finding(state, step, run, drift, noise);
    step.confirm(finding);
    if (drift > 0) timing.slowdowns.push_back({finding, timing.anchor.level, timing.anchor.device, drift});
    timing.crept = finding.onset == Onset::creep ? drift : 0;
  }
  auto& points = timing.baseline.points;
  const std::vector<TimePoint> newest(points.end() - static_cast<std::ptrdiff_t>(kSpan), points.end());
  points.resize(points.size() - kSpan);
  timing.baseline.move_to(newest);
  timing.anchor = {median_time(newest), kAnchorPoints, newest.back().device, step.build};
  timing.last_suspected = step.build;
}

}  // namespace

void judge_drift(SeriesState& state, Step& step, const Observation& run, double noise) {
  TimingState& timing = state.timing;
  const Baseline& baseline = timing.baseline;
  if (timing.anchor.points < kAnchorPoints) return refine_anchor(timing);
  if (baseline.fresh == Baseline::kWindow) timing.crept = 0;
  if (timing.last_suspected == step.build || baseline.points.size() < kSpan) return;

  const auto recent = std::span(baseline.points).last(kSpan);
  follow_card(timing, recent);
  const double drift = median_time(recent) - timing.anchor.level;
  const double min_change = std::log1p(step.thresholds.min_change);
  const auto moved = [&](const TimePoint& point) {
    return std::copysign(1.0, drift) * (point.time - timing.anchor.level) > min_change;
  };
  if (!std::ranges::all_of(recent, moved)) return;

  double error = noise * std::sqrt(std::numbers::pi / 2 * (1.0 / kSpan + 1.0 / kAnchorPoints));
  if (std::ranges::count(recent, timing.anchor.device, &TimePoint::device) == 0) {
    error = std::hypot(error, baseline.card_error());
  }
  if (std::abs(drift) > std::hypot(kDriftFactor * min_change, step.thresholds.sigmas * error)) {
    record_drift(state, step, run, drift, noise);
  }
}

}  // namespace convwatch::server
