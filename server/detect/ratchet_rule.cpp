// Ratios that should not grow: the error, and picked time over best time.
#include <algorithm>
#include <cmath>
#include <limits>

#include "server/detect/rules.h"

namespace convwatch::server {
namespace {

constexpr std::uint32_t kLearning = 4;      // the level is the worst of this many first builds
constexpr std::uint32_t kBetterBuilds = 3;  // that make an improvement the new level

// Errors below fp32's own rounding are all as good as exact.
constexpr double kExactError = 2 * std::numeric_limits<float>::epsilon();

struct Growth {
  double value = 0;
  double limit = 0;       // growth up to this is noise
  double sure_limit = 0;  // and beyond this it needs no second look
};

// Confirms or fixes the open findings, and lets the level follow an improvement.
void review(RatchetState& ratchet, Step& step, const Growth& growth) {
  std::erase_if(ratchet.open, [&](const RatchetState::Open& open) { return step.dismissed(open.finding); });
  for (RatchetState::Open& open : ratchet.open) {
    if (growth.value < open.good_level + growth.limit / 2) {
      step.fix(open.finding);
      ratchet.level = std::min(ratchet.level, open.good_level);
    } else if (!open.finding.confirmed_at) {
      step.confirm(open.finding);
    }
  }
  std::erase_if(ratchet.open,
                [](const RatchetState::Open& open) { return open.finding.fixed_at.has_value(); });
  ratchet.better_builds = growth.value < ratchet.level - growth.limit / 2 ? ratchet.better_builds + 1 : 0;
  if (ratchet.better_builds >= kBetterBuilds) {
    ratchet.level = growth.value;
    ratchet.points = 1;
    ratchet.better_builds = 0;
  }
}

// `describe` makes the finding, or gives none where the growth is already reported another way.
template <class Describe>
void judge_growth(RatchetState& ratchet, Step& step, const Growth& growth, Describe describe) {
  if (ratchet.points == 0) ratchet.level = growth.value;
  review(ratchet, step, growth);
  if (growth.value - ratchet.level > growth.limit) {
    if (std::optional<Finding> finding = describe()) {
      finding->last_good = ratchet.last_build;
      if (growth.value - ratchet.level > growth.sure_limit) finding->confirmed_at = step.build;
      step.report(*finding);
      ratchet.open.push_back({*finding, ratchet.level});
    }
    ratchet.level = growth.value;
  } else if (ratchet.points < kLearning) {
    ratchet.level = std::max(ratchet.level, growth.value);
  }
  ratchet.points = std::min(ratchet.points + 1, kLearning);
  ratchet.last_build = step.build;
}

double log_error(const Observation& run) {
  return std::log(std::clamp(run.error->value, kExactError, double{std::numeric_limits<float>::max()}));
}

void judge_metric(SeriesState& state, Step& step, Runs runs, Metric metric) {
  RatchetState& ratchet = state.errors.at(static_cast<std::size_t>(metric));
  const double limit = std::log(step.thresholds.accuracy_factor);
  // Unlike time, error is not disturbed by the machine: the worst run counts.
  const Observation* worst = nullptr;
  int grown = 0;
  for (const Observation* run : runs) {
    if (!run->error || run->error->metric != metric) continue;
    if (worst == nullptr || run->error->value > worst->error->value) worst = run;
    if (log_error(*run) - ratchet.level > limit) ++grown;
  }
  if (worst == nullptr) return;
  const bool sure = grown > 1 || solver_changed(state.good.solver, worst->solver);
  judge_growth(ratchet, step, {log_error(*worst), limit, sure ? limit : limit + std::log(1.5)}, [&] {
    Finding finding = step.begin(FindingKind::accuracy_loss, state, snapshot_of(*worst));
    auto& before = finding.before.error;
    if (!before || before->metric != metric || before->value > 2 * std::exp(ratchet.level)) {
      before = {metric, std::exp(ratchet.level)};
    }
    if (before->value > 0) finding.ratio = worst->error->value / before->value;
    return std::optional(finding);
  });
}

double pick_gap(const Observation& run) {
  return run.best_candidate ? std::max(0.0, std::log(run.time_ms) - std::log(run.best_candidate->time_ms))
                            : 0;
}

}  // namespace

void judge_accuracy(SeriesState& state, Step& step, Runs runs) {
  for (std::size_t metric = 0; metric < state.errors.size(); ++metric) {
    judge_metric(state, step, runs, static_cast<Metric>(metric));
  }
}

void judge_pick(SeriesState& state, Step& step, Runs runs) {
  const Observation* closest = nullptr;
  int compared = 0;
  for (const Observation* run : runs) {
    if (!run->has_candidates) continue;
    ++compared;
    if (closest == nullptr || pick_gap(*run) < pick_gap(*closest)) closest = run;
  }
  if (closest == nullptr) return;
  // A change of the gap is made of four timings, which doubles their noise.
  const double noise = 2 * std::max(state.timing.baseline.noise(state.timing.spread), closest->spread);
  const double limit = std::hypot(2 * std::log1p(step.thresholds.min_change), step.thresholds.sigmas * noise);
  const Growth growth{pick_gap(*closest), limit, compared > 1 ? limit : 2 * limit};
  judge_growth(state.pick, step, growth, [&]() -> std::optional<Finding> {
    if (step.reported(FindingKind::slowdown) || !closest->best_candidate) return std::nullopt;
    const Alternative& best = *closest->best_candidate;
    Finding finding = step.begin(FindingKind::slow_pick, state, snapshot_of(*closest));
    finding.before = {Status::ok, best.time_ms, best.solver, best.error};
    finding.ratio = closest->time_ms / best.time_ms;
    return finding;
  });
}

}  // namespace convwatch::server
