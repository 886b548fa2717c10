#include "server/detect/step_detector.h"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "server/detect/state/codec.h"
#include "server/detect/step/sums.h"
#include "server/detect/time/control.h"
#include "server/detect/time/readings.h"

namespace convwatch::server {
namespace {

constexpr std::size_t kMostCards = 16;

double step_ms(const StepRun& run) {
  double sum = 0;
  for (const StepRun::Layer& layer : run.layers) sum += static_cast<double>(layer.count) * layer.time_ms;
  return sum;
}

// The runs that have enough timed layers, in an order that does not depend on their arrival.
std::vector<StepRun> usable(std::span<const StepRun> runs) {
  std::vector<StepRun> kept(runs.begin(), runs.end());
  for (StepRun& run : kept) {
    std::erase_if(run.layers, [](const StepRun::Layer& layer) {
      return layer.count < 1 || !(layer.time_ms > 0) || !std::isfinite(layer.time_ms);
    });
  }
  std::erase_if(kept, [](const StepRun& run) { return run.layers.size() < kFewestLayers; });
  std::ranges::sort(kept, {},
                    [](const StepRun& run) { return std::tuple(run.device, step_ms(run), run.shared); });
  return kept;
}

// A card without a thread to its own past starts from the card that ran last, as an unfamiliar one.
Reading read(StepState& state, const StepRun& run, BuildId build, double min_change) {
  CardIndex card;
  const auto known = std::ranges::find(state.cards, run.device, &CardIndex::device);
  std::optional<double> index;
  if (known != state.cards.end()) index = index_of(run, *known, min_change);
  if (index) {
    card = std::move(*known);
  } else {
    card = {.device = run.device, .track = ++state.tracks};
    if (!state.cards.empty())
      index = index_of(run, state.cards.back(), min_change).value_or(state.cards.back().index);
  }
  learn(card, run, index.value_or(0), min_change);
  const Reading reading{
      .build = build, .ms = step_ms(run), .value = card.index, .device = card.track, .shared = run.shared};
  if (known != state.cards.end()) state.cards.erase(known);
  if (state.cards.size() == kMostCards) state.cards.erase(state.cards.begin());
  state.cards.push_back(std::move(card));
  return reading;
}

}  // namespace

StepDetector::StepDetector() : state_(std::make_unique<StepState>()) {}
StepDetector::StepDetector(const StepDetector& other) : state_(std::make_unique<StepState>(*other.state_)) {}
StepDetector::StepDetector(StepDetector&& other) noexcept = default;
StepDetector::~StepDetector() = default;

StepDetector& StepDetector::operator=(StepDetector other) noexcept {
  state_.swap(other.state_);
  return *this;
}

std::vector<Finding> StepDetector::step(BuildId build, std::span<const StepRun> runs,
                                        const Thresholds& thresholds) {
  std::vector<Reading> readings;
  const double min_change = std::log1p(thresholds.min_change);
  std::vector<StepRun> kept = usable(runs);
  const std::optional<PairedRatio> control = take_control(kept, &StepRun::control);
  for (StepRun& run : kept) {
    readings.push_back(read(*state_, run, build, min_change));
    state_->runs.push_back({mark_of(readings.back()), std::move(run.layers)});
  }
  if (readings.empty()) return {};

  TimeState& times = state_->times;
  const Snapshot correct{.status = Status::ok};
  if (times.history.readings.empty()) {
    merge_by_card(readings, nullptr);
    start_times(times, {readings, correct});
    return {};
  }
  const Level level = times.level(kStepTuning.prior_noise, kStepTuning);
  merge_by_card(readings, &level);
  Step step{build, thresholds};
  judge_times(times, step, {.readings = readings, .run = correct, .control = control}, level,
              kStepTuning.prior_noise, ChangeLimits(kStepTuning, thresholds));
  for (Finding& finding : step.changed) quote_sums(*state_, finding, min_change);
  forget_runs(*state_);
  return std::move(step.changed);
}

std::vector<Finding> StepDetector::open_findings() const {
  return state_->times.open_findings();
}

std::optional<Finding> StepDetector::drop_suspicion() {
  return state_->times.drop_suspicion();
}

std::string StepDetector::save() const {
  return encode(*state_);
}

std::optional<StepDetector> StepDetector::load(std::string_view bytes) {
  StepDetector detector;
  return decode(bytes, *detector.state_) ? std::optional(std::move(detector)) : std::nullopt;
}

}  // namespace convwatch::server
