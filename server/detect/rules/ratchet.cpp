// Ratios that should not grow: the error, and picked time over best time.
#include <algorithm>
#include <cmath>
#include <limits>

#include "server/detect/rules/rules.h"

namespace convwatch::server {
namespace {

constexpr std::uint32_t kLearning = 4;      // the level is the worst of this many first builds
constexpr std::uint32_t kBetterBuilds = 3;  // that make an improvement the new level

// Errors below fp32's own rounding are all as good as exact.
constexpr double kExactError = 2 * std::numeric_limits<float>::epsilon();

// A pick's time over the best candidate's: what heuristics ordinarily reach, and what is a fault from the
// start.
constexpr double kOrdinaryPick = 1.5;
constexpr double kFarPick = 1.9;

struct Growth {
  double value = 0;
  double limit = 0;       // growth up to this is noise
  double sure_limit = 0;  // and beyond this it needs no second look
  double start = 0;       // the level, if this is the first build
};

// Confirms or fixes the open findings, and lets the level follow an improvement.
void review(RatchetState& ratchet, Step& step, const Growth& growth) {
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
  if (ratchet.points == 0) ratchet.level = growth.start;
  review(ratchet, step, growth);
  if (growth.value - ratchet.level > growth.limit) {
    if (std::optional<Finding> finding = ratchet.open.size() < kMostOpen ? describe() : std::nullopt) {
      finding->last_good = ratchet.points > 0 ? std::optional(ratchet.last_build) : std::nullopt;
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
  return std::log(std::clamp(size_of(run.error), kExactError, double{std::numeric_limits<float>::max()}));
}

void judge_metric(SeriesState& state, Step& step, Runs runs, Metric metric) {
  RatchetState& ratchet = state.errors.at(static_cast<std::size_t>(metric));
  const double limit = std::log(step.thresholds.accuracy_factor);
  // Unlike time, error is not disturbed by the machine: the worst run counts.
  const Observation* worst = nullptr;
  int grown = 0;
  for (const Observation* run : runs) {
    if (!run->error || run->error->metric != metric) continue;
    if (worst == nullptr || size_of(run->error) > size_of(worst->error)) worst = run;
    if (log_error(*run) - ratchet.level > limit) ++grown;
  }
  if (worst == nullptr) return;
  const bool sure = grown > 1 || solver_changed(state.good.solver, worst->solver);
  const Growth growth{log_error(*worst), limit, sure ? limit : limit + std::log(1.5), log_error(*worst)};
  judge_growth(ratchet, step, growth, [&] {
    Finding finding = state.begin(FindingKind::accuracy_loss, step.build, snapshot_of(*worst));
    auto& before = finding.before.error;
    if (!before || before->metric != metric || before->value > 2 * std::exp(ratchet.level)) {
      before = {metric, std::exp(ratchet.level)};
    }
    if (before->value > 0) finding.ratio = worst->error->value / before->value;
    return std::optional(finding);
  });
  if (ratchet.open.empty()) return;
  Finding& newest = ratchet.open.back().finding;
  if (is_another_fault(newest.present(), snapshot_of(*worst))) step.follow(newest, snapshot_of(*worst));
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
  const History& history = state.times.history;
  const Scatter scatter = scatter_of(history, 0, history.newest(), state.spread, kLayerTuning);
  const double noise = 2 * std::max(scatter.noise(state.spread, kLayerTuning), closest->spread);
  const double limit = std::hypot(2 * std::log1p(step.thresholds.min_change), step.thresholds.sigmas * noise);
  const double gap = pick_gap(*closest);
  const bool born_slow =
      state.pick.points == 0 && gap >= std::max(std::log(kFarPick), std::log(kOrdinaryPick) + limit);
  const Growth growth{gap, limit, compared > 1 || born_slow ? limit : 2 * limit,
                      born_slow ? std::log(kOrdinaryPick) : gap};
  const bool slowed = std::ranges::any_of(step.changed, [&](const Finding& finding) {
    return finding.kind == FindingKind::slowdown && finding.raised_at == step.build && !finding.fixed_at;
  });
  judge_growth(state.pick, step, growth, [&]() -> std::optional<Finding> {
    if (slowed || !closest->best_candidate) return std::nullopt;
    const Alternative& best = *closest->best_candidate;
    Finding finding = state.begin(FindingKind::slow_pick, step.build, snapshot_of(*closest));
    finding.before = {Status::ok, best.time_ms, best.solver, best.error};
    finding.ratio = closest->time_ms / best.time_ms;
    return finding;
  });
  if (state.pick.open.empty() || slowed) return;
  Finding& newest = state.pick.open.back().finding;
  if (solver_changed(newest.present().solver, closest->solver) ||
      std::abs(std::log(closest->time_ms / *newest.present().time_ms)) > limit) {
    step.follow(newest, snapshot_of(*closest));
  }
}

}  // namespace convwatch::server
