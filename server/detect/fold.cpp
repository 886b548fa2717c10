#include "server/detect/fold.h"

#include <algorithm>
#include <iterator>
#include <stdexcept>
#include <tuple>

#include "server/detect/step_series.h"

namespace convwatch::server {
namespace {

using AnyDetector = std::variant<Detector, StepDetector>;

template <class Kind>
std::optional<AnyDetector> load_as(std::string_view state) {
  std::optional<Kind> detector = Kind::load(state);
  return detector ? std::optional<AnyDetector>(std::move(*detector)) : std::nullopt;
}

// Complete runs first, and then an order that does not depend on arrival.
auto naming_order(const Sighting& seen) {
  return std::tuple(seen.partial, seen.layer->suite_name, std::string_view(seen.layer->name),
                    seen.layer->count);
}

bool has_control(const Sighting& seen) {
  return (seen.step ? seen.step->control : seen.observation.control).has_value();
}

// A measurement that several suites report is one piece of evidence.
std::vector<Observation> distinct_observations(std::span<const Sighting> sightings) {
  std::vector<Observation> observations;
  observations.reserve(sightings.size());
  std::vector<const Sighting*> shared;
  for (const Sighting& seen : sightings) {
    const auto is_same = [&](const Sighting* other) {
      return other->shared_tag == seen.shared_tag && other->observation == seen.observation;
    };
    if (std::ranges::any_of(shared, is_same)) continue;
    if (seen.shared_tag != 0) shared.push_back(&seen);
    observations.push_back(seen.observation);
  }
  return observations;
}

}  // namespace

const LayerUse& Series::layer(Id layer_id) const {
  const auto found =
      std::find_if(layers.rbegin(), layers.rend(), [&](const LayerUse* use) { return use->id == layer_id; });
  if (found == layers.rend()) throw std::logic_error("a result names a layer of another series");
  return **found;
}

Fold::Fold(const Series& series)
    : series_(&series),
      detector_(is_step_key(series.problem) ? AnyDetector(StepDetector()) : AnyDetector(Detector())) {}

std::optional<Fold> Fold::load(const Series& series, const Checkpoint& checkpoint) {
  std::optional<AnyDetector> detector = is_step_key(series.problem) ? load_as<StepDetector>(checkpoint.state)
                                                                    : load_as<Detector>(checkpoint.state);
  if (!detector) return std::nullopt;
  Fold fold(series);
  fold.detector_ = std::move(*detector);
  fold.layer_ = &series.layer(checkpoint.layer);
  fold.suites_ = checkpoint.suites;
  fold.last_build_ = checkpoint.build;
  return fold;
}

bool Fold::is_due(const BuildRuns& build) const {
  return std::ranges::any_of(suites_, [&](Id suite) { return build.has_complete_run(suite); });
}

void Fold::follow_suites(const BuildRuns& build, std::span<const Sighting> sightings) {
  std::erase_if(suites_, [&](Id suite) { return build.has_complete_run(suite); });
  for (const Sighting& seen : sightings) {
    if (!seen.partial && !seen.step && std::ranges::count(suites_, seen.layer->suite) == 0)
      suites_.push_back(seen.layer->suite);
  }
  if (sightings.empty()) return;
  // A partial run may know a problem by its key alone, so it does not rename a layer.
  const Sighting& first = *std::ranges::min_element(sightings, {}, naming_order);
  if (layer_ == nullptr || !first.partial) layer_ = first.layer;
}

std::vector<Finding> Fold::detect(BuildId build, std::span<const Sighting> sightings,
                                  const Thresholds& thresholds) {
  if (auto* detector = std::get_if<Detector>(&detector_)) {
    if (sightings.size() == 1) return detector->step(build, {&sightings.front().observation, 1}, thresholds);
    return detector->step(build, distinct_observations(sightings), thresholds);
  }
  auto& detector = std::get<StepDetector>(detector_);
  std::vector<StepRun> runs;
  runs.reserve(sightings.size());
  for (const Sighting& seen : sightings) runs.push_back(*seen.step);
  return detector.step(build, runs, thresholds);
}

void Fold::step(const BuildRuns& build, std::span<const Sighting> sightings,
                const TargetThresholds& thresholds, std::vector<FindingUpdate>& updates) {
  if (sightings.empty() && !is_due(build)) return;
  follow_suites(build, sightings);
  last_build_ = build.id;
  ++unsaved_steps_;
  const Thresholds own =
      thresholds_for(thresholds.overrides, thresholds.target, layer_->name, series_->problem);
  for (Finding& finding : detect(build.id, sightings, own)) {
    FindingUpdate update{series_->id, layer_->id, std::move(finding)};
    update.raised = update.finding.raised_at == build.id;
    update.controlled = std::ranges::any_of(sightings, has_control);
    if (update.finding.kind == FindingKind::slowdown && update.finding.fixed_at)
      update.recovered = std::get<Detector>(detector_).last_good_reading();
    updates.push_back(std::move(update));
  }
}

void Fold::add_open_findings(std::vector<FindingUpdate>& updates) const {
  for (Finding& open : std::visit([](const auto& detector) { return detector.open_findings(); }, detector_))
    updates.push_back({series_->id, layer_->id, std::move(open)});
}

std::optional<Checkpoint> Fold::take_checkpoint() {
  if (unsaved_steps_ < kStepsPerCheckpoint) return std::nullopt;
  unsaved_steps_ = 0;
  return Checkpoint{series_->id, last_build_, layer_->id, suites_,
                    std::visit([](const auto& detector) { return detector.save(); }, detector_)};
}

std::optional<BuildId> Fold::last_good() const {
  const auto* detector = std::get_if<Detector>(&detector_);
  return detector != nullptr ? detector->last_good() : std::nullopt;
}

std::optional<double> Fold::baseline_ms(std::span<const BuildId> accepted) const {
  const auto* detector = std::get_if<Detector>(&detector_);
  return detector != nullptr ? detector->baseline_ms(accepted) : std::nullopt;
}

std::optional<double> Fold::level_ms(std::uint32_t device) const {
  const auto* detector = std::get_if<Detector>(&detector_);
  return detector != nullptr ? detector->level_ms(device) : std::nullopt;
}

bool Fold::knows_card(std::uint32_t device) const {
  const auto* detector = std::get_if<Detector>(&detector_);
  return detector != nullptr && detector->knows_card(device);
}

std::optional<Finding> Fold::drop_suspicion() {
  return std::visit([](auto& detector) { return detector.drop_suspicion(); }, detector_);
}

void Track::advance(const BuildRuns& build, std::vector<Sighting> sightings,
                    const TargetThresholds& thresholds, std::vector<FindingUpdate>& updates,
                    std::vector<Checkpoint>& checkpoints) {
  if (sightings.empty() && !now_.is_due(build)) return;
  if (auto checkpoint = now_.take_checkpoint()) checkpoints.push_back(std::move(*checkpoint));
  before_ = now_;
  sightings_ = std::move(sightings);
  step(build, thresholds, updates);
}

bool Track::amend(const BuildRuns& build, std::vector<Sighting> more, const TargetThresholds& thresholds,
                  std::vector<FindingUpdate>& updates) {
  const bool had_changed = changed_findings_;
  if (had_changed) before_.add_open_findings(updates);
  now_ = before_;
  std::ranges::move(more, std::back_inserter(sightings_));
  step(build, thresholds, updates);
  return had_changed;
}

void Track::step(const BuildRuns& build, const TargetThresholds& thresholds,
                 std::vector<FindingUpdate>& updates) {
  const std::size_t known = updates.size();
  now_.step(build, sightings_, thresholds, updates);
  changed_findings_ = updates.size() > known;
}

}  // namespace convwatch::server
