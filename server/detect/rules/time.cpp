// Hands a build's runs to the time rule.
#include <algorithm>
#include <cmath>
#include <utility>

#include "server/detect/rules/rules.h"
#include "server/detect/time/control.h"
#include "server/detect/time/readings.h"

namespace convwatch::server {
namespace {

constexpr double kSpreadMemory = 0.75;

Reading reading_of(const Observation& run, BuildId build) {
  return {.build = build,
          .ms = run.time_ms,
          .value = std::log(run.time_ms),
          .device = run.device,
          .spread = static_cast<std::uint8_t>(
              run.spread > 0 ? std::min(run.spread / Reading::kSpreadUnit, 255.0) : 0),
          .shared = run.shared};
}

// A disturbance does not change the solver. So runs that are clearly faster with another solver do not
// outvote the slowest solver's.
void keep_slowest_solver(std::vector<const Observation*>& runs, const Level& level,
                         const ChangeLimits& limits) {
  const auto same = [&](const Observation* run) {
    return !solver_changed(run->solver, runs.front()->solver);
  };
  if (std::ranges::all_of(runs, same)) return;
  const auto distance_of = [&](const Observation* of) {
    std::vector<Distance> distances;
    for (const Observation* run : runs) {
      if (run->solver.id == of->solver.id) distances.push_back(level.distance(reading_of(*run, 0)));
    }
    std::ranges::stable_sort(distances, {}, &Distance::value);
    return distances[(distances.size() - 1) / 2];
  };
  const Observation* slowest =
      std::ranges::max(runs, {}, [&](const Observation* run) { return distance_of(run).value; });
  const Distance slow = distance_of(slowest);
  std::vector<const Observation*> kept;
  for (const Observation* run : runs) {
    const Distance own = distance_of(run);
    if (slow.value - own.value <= limits.proof(slow.error)) kept.push_back(run);
  }
  runs = std::move(kept);
}

// Nor are half of a build's runs disturbed severalfold. Drops those that lie `gap` below the slower half, and
// counts them.
std::size_t keep_slower_half(std::vector<const Observation*>& runs, const Level& level, double gap,
                             const ChangeLimits& limits) {
  std::vector<Distance> distances;
  distances.reserve(runs.size());
  for (const Observation* run : runs) distances.push_back(level.distance(reading_of(*run, 0)));
  std::ranges::stable_sort(distances, {}, &Distance::value);
  const Distance slow = distances[distances.size() / 2];
  return std::erase_if(runs, [&](const Observation* run) {
    return slow.value - level.distance(reading_of(*run, 0)).value > std::max(gap, limits.proof(slow.error));
  });
}

// The run behind the reading that lies nearest to the build's consensus.
const Observation& standing_run(Runs runs, Readings readings, const Level* level) {
  const Reading* chosen = &readings[(readings.size() - 1) / 2];
  if (level != nullptr && readings.size() > 1) {
    const double middle = level->distance(readings, kLayerTuning).value;
    chosen = &*std::ranges::min_element(readings, {}, [&](const Reading& reading) {
      return std::abs(level->distance(reading).value - middle + kRounding);
    });
  }
  return **std::ranges::find_if(runs, [&](const Observation* run) {
    return run->device == chosen->device && run->time_ms == chosen->ms;
  });
}

std::vector<Reading> readings_of(Runs runs, BuildId build) {
  std::vector<Reading> readings;
  readings.reserve(runs.size());
  for (const Observation* run : runs) readings.push_back(reading_of(*run, build));
  return readings;
}

const Observation& start(SeriesState& state, const Step& step, Runs runs) {
  std::vector<Reading> readings = readings_of(runs, step.build);
  merge_by_card(readings, nullptr);
  const Observation& run = standing_run(runs, readings, nullptr);
  start_times(state.times, {readings, snapshot_of(run)});
  state.spread = run.spread;
  return run;
}

}  // namespace

const Observation& judge_time(SeriesState& state, Step& step, Runs runs) {
  std::vector<const Observation*> plain;
  std::optional<PairedRatio> control;
  if (std::ranges::any_of(runs, [](const Observation* run) { return run->control.has_value(); })) {
    plain.assign(runs.begin(), runs.end());
    control = take_control(plain, &Observation::control);
    runs = plain;
  }
  if (state.times.history.readings.empty()) return start(state, step, runs);
  const ChangeLimits limits(kLayerTuning, step.thresholds);
  // Someone who lowers min_change expects a quieter series.
  const double prior =
      std::max({std::min(kLayerTuning.prior_noise, limits.min_change / 2), state.spread, 1e-6});
  const Level level = state.times.level(prior, kLayerTuning);

  // A build that was divided stays so more easily. The runs that a slowdown spared then say nothing of its
  // end.
  const std::size_t spared = std::exchange(state.dissent, 0);
  const double gap = std::log(kLayerTuning.several_fold) / (spared > 0 ? 2 : 1);
  const auto is_fast = [&](const Observation* run) {
    const bool other_solver = solver_changed(state.times.latest.solver, run->solver);
    return level.distance(reading_of(*run, 0)).value < (other_solver ? -limits.min_change : -gap);
  };
  if (runs.size() <= spared && !state.times.slowdowns.empty() && std::ranges::all_of(runs, is_fast))
    return *runs.front();

  std::vector<const Observation*> kept;
  std::size_t with_faster_solver = 0;
  if (runs.size() > 1) {
    kept.assign(runs.begin(), runs.end());
    keep_slowest_solver(kept, level, limits);
    with_faster_solver = runs.size() - kept.size();
    state.dissent = static_cast<std::uint32_t>(keep_slower_half(kept, level, gap, limits));
    runs = kept;
  }
  std::vector<Reading> readings = readings_of(runs, step.build);
  std::optional<Reading> slowest;
  if (runs.size() > 1)
    slowest = std::ranges::max(readings, {}, [&](const Reading& run) { return level.distance(run).value; });
  merge_by_card(readings, &level);
  const Observation& run = standing_run(runs, readings, &level);
  for (Reading& reading : readings) {
    reading.new_solver = solver_changed(state.times.latest.solver, run.solver);
    reading.corrected = state.wrong && !state.holds(FindingKind::wrong_result);
  }
  judge_times(state.times, step, {readings, snapshot_of(run), slowest, state.dissent == runs.size(), control},
              level, prior, limits);
  if (!state.times.slowdowns.empty()) state.dissent += static_cast<std::uint32_t>(with_faster_solver);
  state.spread = kSpreadMemory * state.spread + (1 - kSpreadMemory) * run.spread;
  return run;
}

}  // namespace convwatch::server
