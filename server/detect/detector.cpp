#include "server/detect/detector.h"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "server/detect/rules/rules.h"
#include "server/detect/state/codec.h"

namespace convwatch::server {
namespace {

auto order_of(const Solver& solver) {
  return std::tie(solver.id, solver.name, solver.config);
}

auto order_of(const std::optional<NumericalError>& error) {
  return error ? std::pair(size_of(error), error->metric) : std::pair(-1.0, Metric{});
}

bool alternative_precedes(const Alternative& a, const Alternative& b) {
  return std::tuple(a.time_ms, order_of(a.solver), order_of(a.error)) <
         std::tuple(b.time_ms, order_of(b.solver), order_of(b.error));
}

// Fastest first. Ties are broken by everything else, so that the order of arrival never shows.
bool precedes(const Observation* a, const Observation* b) {
  const auto key = [](const Observation& run) {
    return std::tuple(run.time_ms, run.status, order_of(run.solver), order_of(run.error), run.device,
                      run.shared, run.spread, run.has_candidates, run.best_candidate.has_value());
  };
  if (key(*a) != key(*b)) return key(*a) < key(*b);
  if (a->best_candidate != b->best_candidate)
    return alternative_precedes(*a->best_candidate, *b->best_candidate);
  return std::ranges::lexicographical_compare(a->wrong_candidates, b->wrong_candidates, alternative_precedes);
}

// What is worth knowing about a correct result that raised nothing about its time.
void inform(const SeriesState& state, Step& step, const Observation& run) {
  if (step.reported(FindingKind::slowdown) || step.reported(FindingKind::speedup)) return;
  const bool corrected = step.reported(FindingKind::wrong_result) && state.wrong && state.wrong->time_ms &&
                         run.time_ms > *state.wrong->time_ms * (1 + step.thresholds.min_change);
  if (!corrected && !solver_changed(state.good.solver, run.solver)) return;
  Finding finding = state.begin(corrected ? FindingKind::corrected : FindingKind::solver_change, step.build,
                                snapshot_of(run));
  if (corrected) finding.before = *state.wrong;
  if (finding.before.time_ms) finding.ratio = run.time_ms / *finding.before.time_ms;
  step.confirm(finding);
}

// The correct runs that picked another solver than one that was wrong or crashed beside them.
std::uint32_t count_spared(std::span<const Observation> runs) {
  return static_cast<std::uint32_t>(std::ranges::count_if(runs, [&](const Observation& run) {
    return run.status == Status::ok && std::ranges::any_of(runs, [&](const Observation& other) {
             return (other.status == Status::wrong || other.status == Status::crashed) &&
                    solver_changed(other.solver, run.solver);
           });
  }));
}

}  // namespace

Detector::Detector() : state_(std::make_unique<SeriesState>()) {}
Detector::Detector(const Detector& other) : state_(std::make_unique<SeriesState>(*other.state_)) {}
Detector::Detector(Detector&& other) noexcept = default;
Detector::~Detector() = default;

Detector& Detector::operator=(Detector&& other) noexcept = default;

// It keeps its buffers, since a track assigns one at every step.
Detector& Detector::operator=(const Detector& other) {
  if (this == &other) return *this;
  if (!state_) state_ = std::make_unique<SeriesState>();
  *state_ = *other.state_;
  return *this;
}

std::vector<Finding> Detector::step(BuildId build, std::span<const Observation> runs,
                                    const Thresholds& thresholds) {
  SeriesState& state = *state_;
  Step step{build, thresholds};
  std::vector<const Observation*> sorted;
  sorted.reserve(runs.size());
  for (const Observation& run : runs) sorted.push_back(&run);
  std::ranges::sort(sorted, precedes);

  judge_status(state, step, sorted);
  judge_wrong_candidates(state, step, sorted);
  // No time from a build that gave a wrong result enters the baseline.
  if (std::ranges::count(runs, Status::wrong, &Observation::status) > 0) {
    state.dissent = count_spared(runs);
    return std::move(step.changed);
  }
  std::erase_if(sorted, [](const Observation* run) { return run->status != Status::ok; });
  if (sorted.empty()) return std::move(step.changed);

  const Observation* typical = sorted.front();
  std::vector<const Observation*> timed = sorted;
  std::erase_if(timed,
                [](const Observation* run) { return !(run->time_ms > 0) || !std::isfinite(run->time_ms); });
  if (timed.empty() || state.times.history.readings.empty()) state.dissent = 0;
  if (!timed.empty()) typical = &judge_time(state, step, timed);
  state.dissent = std::max(state.dissent, count_spared(runs));
  judge_accuracy(state, step, sorted);
  if (!timed.empty()) {
    judge_pick(state, step, timed);
    // The time rule has set these runs aside, so the series has not changed its solver.
    if (solver_changed(state.times.latest.solver, typical->solver)) return std::move(step.changed);
    inform(state, step, *typical);
  }
  state.last_good = build;
  state.good = snapshot_of(*typical);
  if (!state.holds(FindingKind::wrong_result)) state.wrong.reset();
  return std::move(step.changed);
}

std::vector<Finding> Detector::open_findings() const {
  std::vector<Finding> findings = state_->conditions;
  for (const WrongCandidates& open : state_->candidates) findings.push_back(open.finding);
  for (Finding& finding : state_->times.open_findings()) findings.push_back(std::move(finding));
  for (const RatchetState& ratchet : state_->errors) {
    for (const RatchetState::Open& open : ratchet.open) findings.push_back(open.finding);
  }
  for (const RatchetState::Open& open : state_->pick.open) findings.push_back(open.finding);
  return findings;
}

std::optional<double> Detector::baseline_ms(std::span<const BuildId> accepted) const {
  const TimeState& times = state_->times;
  if (times.history.readings.empty()) return std::nullopt;
  const std::uint32_t device = times.history.readings.back().device;
  const Level level = times.level(kLayerTuning.prior_noise, kLayerTuning);
  for (const TimeFinding& slowdown : times.slowdowns) {
    if (slowdown.finding.confirmed_at && std::ranges::count(accepted, slowdown.finding.first_bad) == 0)
      return std::exp(good_level(slowdown, level, device));
  }
  return std::exp(level.on(device).level);
}

std::optional<double> Detector::level_ms(std::uint32_t device) const {
  const TimeState& times = state_->times;
  if (times.history.readings.empty()) return std::nullopt;
  return std::exp(times.level(kLayerTuning.prior_noise, kLayerTuning).on(device).level);
}

bool Detector::knows_card(std::uint32_t device) const {
  return std::ranges::count(state_->times.history.readings, device, &Reading::device) > 0;
}

std::optional<Finding> Detector::drop_suspicion() {
  return state_->times.drop_suspicion();
}

std::optional<BuildId> Detector::last_good() const {
  return state_->last_good;
}

const Snapshot& Detector::last_good_reading() const {
  return state_->good;
}

std::string Detector::save() const {
  return encode(*state_);
}

std::optional<Detector> Detector::load(std::string_view bytes) {
  Detector detector;
  return decode(bytes, *detector.state_) ? std::optional(std::move(detector)) : std::nullopt;
}

}  // namespace convwatch::server
