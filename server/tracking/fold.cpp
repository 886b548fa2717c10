#include "server/tracking/fold.h"

#include <algorithm>
#include <span>

namespace convwatch::server {
namespace {

constexpr std::int32_t kCheckpointVersion = 1;

// A checkpoint every this many builds costs a result a few bytes, and bounds the replay for a cold server.
constexpr std::size_t kBuildsPerCheckpoint = 32;

constexpr std::size_t kMostSeriesKept = 50'000;

bool holds(std::span<const Id> ids, Id id) {
  return std::ranges::find(ids, id) != ids.end();
}

// Reads a checkpoint; past its end everything reads as zero or empty.
class Unpacker {
 public:
  explicit Unpacker(std::string_view bytes) : rest_(bytes) {}

  std::string_view bytes(std::size_t size) {
    damaged_ = damaged_ || size > rest_.size();
    const std::string_view taken = rest_.substr(0, damaged_ ? 0 : size);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::int32_t number() {
    const std::string_view word = bytes(sizeof(std::int32_t));
    return damaged_ ? 0 : db::read_big_endian<std::int32_t>(word.data());
  }

  bool damaged() const { return damaged_; }
  bool done() const { return rest_.empty(); }

 private:
  std::string_view rest_;
  bool damaged_ = false;
};

}  // namespace

// One series in one build.
struct Fold::Visit {
  Slot slot = 0;
  std::span<const Observation> observations;  // empty where it is missing
  Id layer = 0;                               // in the first run that holds it
  std::vector<Id> held_by;                    // suites, of complete runs
  std::vector<Id> complete_suites;            // of the build
};

template <class Action>
void Fold::for_each_due(const std::vector<RunEvidence>& runs, Action action) const {
  struct Seen {
    const RunEvidence* run;
    const RunEvidence::Sighting* sighting;
  };
  Visit visit;
  std::vector<Seen> seen;
  if (!runs.empty()) seen.reserve(runs.front().sightings.size());
  for (const RunEvidence& run : runs) {
    if (!run.partial && !holds(visit.complete_suites, run.suite)) visit.complete_suites.push_back(run.suite);
    for (const RunEvidence::Sighting& sighting : run.sightings) seen.push_back({&run, &sighting});
  }
  const auto slot_of = [](const Seen& one) { return one.sighting->slot; };
  if (!std::ranges::is_sorted(seen, {}, slot_of)) std::ranges::stable_sort(seen, {}, slot_of);

  const auto expected = [&](Slot slot) {
    return slot < tracks_.size() && tracks_[slot] &&
           std::ranges::any_of(tracks_[slot]->suites,
                               [&](Id suite) { return holds(visit.complete_suites, suite); });
  };
  std::vector<Observation> several;
  auto next = seen.begin();
  for (Slot slot = 0; slot < dictionary_->series_count(); ++slot) {
    const auto end = std::find_if(next, seen.end(), [&](const Seen& one) { return slot_of(one) != slot; });
    const std::span<const Seen> here(next, end);
    next = end;
    if (here.empty() && !expected(slot)) continue;
    several.clear();
    visit.held_by.clear();
    for (const Seen& one : here) {
      if (!one.run->partial && !holds(visit.held_by, one.run->suite)) visit.held_by.push_back(one.run->suite);
      if (here.size() > 1) several.push_back(one.sighting->observation);
    }
    visit.slot = slot;
    visit.layer = here.empty() ? 0 : here[0].sighting->layer;
    visit.observations = here.size() == 1 ? std::span(&here[0].sighting->observation, 1)
                                          : std::span<const Observation>(several);
    action(visit);
  }
}

void Fold::advance(Track& track, const Visit& visit, BuildId build, const Rules& rules,
                   std::vector<FindingUpdate>& updates) const {
  // A partial run may know a problem by its key alone, so it does not rename a layer.
  if (track.layer == 0 || !visit.held_by.empty()) track.layer = visit.layer;
  std::erase_if(track.suites, [&](Id suite) { return holds(visit.complete_suites, suite); });
  track.suites.insert(track.suites.end(), visit.held_by.begin(), visit.held_by.end());

  const Dictionary::Series& series = dictionary_->series(visit.slot);
  const Thresholds thresholds =
      rules.overrides.empty()
          ? Thresholds{}
          : thresholds_for(rules.overrides, rules.target, series.layer(track.layer).name, series.problem);
  std::span<const Decision> decisions;
  if (const auto found = rules.decisions.find(series.id); found != rules.decisions.end())
    decisions = found->second;
  for (Finding& finding : track.detector.step(build, visit.observations, thresholds, decisions)) {
    const bool raised = finding.raised_at == build;
    updates.push_back({series.id, track.layer, std::move(finding), raised});
  }
}

void Fold::step(const BuildKey& build, const std::vector<RunEvidence>& runs, const Rules& rules,
                std::vector<FindingUpdate>& updates) {
  tracks_.resize(dictionary_->series_count());
  before_head_.clear();
  if (!is_large()) before_head_.reserve(tracks_.size());
  head_ = build;
  for_each_due(runs, [&](const Visit& visit) {
    std::optional<Track>& track = tracks_[visit.slot];
    if (!is_large()) before_head_.emplace_back(visit.slot, track);
    ++unsaved_steps_;
    if (!track) track = Track{};
    advance(*track, visit, build.id, rules, updates);
  });
}

std::vector<FindingUpdate> Fold::preview(BuildId build, const std::vector<RunEvidence>& runs,
                                         const Rules& rules) const {
  std::vector<FindingUpdate> updates;
  for_each_due(runs, [&](const Visit& visit) {
    Track track = visit.slot < tracks_.size() && tracks_[visit.slot] ? *tracks_[visit.slot] : Track{};
    advance(track, visit, build, rules, updates);
  });
  return updates;
}

bool Fold::is_large() const {
  return tracks_.size() > kMostSeriesKept;
}

void Fold::undo() {
  for (auto& [slot, track] : before_head_) tracks_[slot] = std::move(track);
  unsaved_steps_ -= before_head_.size();
  before_head_.clear();
}

std::vector<Finding> Fold::open_findings(Id series) const {
  const Slot slot = dictionary_->slot_of(series);
  return slot < tracks_.size() && tracks_[slot] ? tracks_[slot]->detector.open_findings()
                                                : std::vector<Finding>{};
}

bool Fold::worth_saving() const {
  return unsaved_steps_ > 0 && unsaved_steps_ >= kBuildsPerCheckpoint * tracks_.size();
}

std::string Fold::save() {
  std::string bytes;
  db::append_big_endian(bytes, kCheckpointVersion);
  for (Slot slot = 0; slot < tracks_.size(); ++slot) {
    const std::optional<Track>& track = tracks_[slot];
    if (!track) continue;
    db::append_big_endian(bytes, dictionary_->series(slot).id);
    db::append_big_endian(bytes, track->layer);
    db::append_big_endian(bytes, static_cast<std::int32_t>(track->suites.size()));
    for (const Id suite : track->suites) db::append_big_endian(bytes, suite);
    db::append_field(bytes, track->detector.save());
  }
  db::append_big_endian(bytes, Id{0});
  unsaved_steps_ = 0;
  return bytes;
}

std::optional<Fold> Fold::load(const Dictionary& dictionary, std::string_view bytes) {
  Unpacker input(bytes);
  if (input.number() != kCheckpointVersion) return std::nullopt;
  Fold fold(dictionary);
  fold.tracks_.resize(dictionary.series_count());
  while (const Id series = input.number()) {
    const Id layer = input.number();
    std::vector<Id> suites;
    for (std::int32_t left = input.number(); left > 0 && !input.damaged(); --left)
      suites.push_back(input.number());
    std::optional<Detector> detector =
        Detector::load(input.bytes(static_cast<std::uint32_t>(input.number())));
    if (!detector || !dictionary.knows(series)) return std::nullopt;
    fold.tracks_[dictionary.slot_of(series)] = Track{std::move(*detector), layer, std::move(suites)};
  }
  if (input.damaged() || !input.done()) return std::nullopt;
  return fold;
}

}  // namespace convwatch::server
