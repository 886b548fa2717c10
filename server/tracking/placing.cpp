#include "server/tracking/placing.h"

#include <algorithm>
#include <map>

#include "server/detect/builds/placement.h"
#include "server/store/runs/timeline_store.h"

namespace convwatch::server {
namespace {

// Places all of a target's runs, and stores the difference.
class Rearrangement {
 public:
  explicit Rearrangement(TargetSession& session) : session_(session), old_(session.memory().timeline) {
    for (const BuildRuns& build : old_.builds()) {
      if (!old_.is_own(build)) continue;
      for (const Id run : build.runs) add(old_.runs().at(run), build.label);
    }
  }

  void add(const RunStamp& run, std::string_view label) {
    runs_.push_back(run);
    labelled_.push_back({label, run.date, run.suite});
  }

  // A run that is not stored yet has the id 0; `fresh` gets its place.
  std::optional<Timestamp> apply(RunStamp* fresh) {
    const std::vector<Place> places = place_runs(labelled_);
    for (std::size_t i = 0; i < runs_.size(); ++i)
      wanted_[{places[i].build_date, labelled_[i].label}].push_back(i);
    keep_matching_builds();
    std::vector<RunStamp> moved;
    for (const auto& [key, members] : wanted_) {
      const Id build = build_for(key, members);
      for (const std::size_t i : members) {
        if (move(runs_[i], build, places[i]) && runs_[i].id != 0) moved.push_back(runs_[i]);
      }
    }
    move_runs(session_.db(), moved);
    if (fresh != nullptr) {
      *fresh = runs_.back();
      runs_.pop_back();
    }
    for (const auto& [id, run] : old_.runs()) {
      if (run.excluded || old_.is_inherited(run.build)) runs_.push_back(run);
    }
    Timeline timeline(builds(), runs_, old_.branch());
    compare_orders(timeline);
    session_.memory().timeline = std::move(timeline);
    return disturbed_;
  }

 private:
  using Key = std::pair<Timestamp, std::string_view>;

  void keep_matching_builds() {
    for (const BuildRuns& build : old_.builds()) {
      const Key key{build.date, build.label};
      if (old_.is_own(build) && wanted_.contains(key) && matching_.emplace(key, build.id).second)
        taken_.insert(build.id);
    }
  }

  // A build keeps its id, and so its findings, when its first run changes.
  Id build_for(const Key& key, const std::vector<std::size_t>& members) {
    if (const auto found = matching_.find(key); found != matching_.end()) return found->second;
    for (const std::size_t i : members) {
      const Id build = runs_[i].build;
      if (build == 0 || !taken_.insert(build).second) continue;
      set_build_date(session_.db(), build, key.first);
      new_dates_.emplace(build, key.first);
      // Checkpoints allow for a build that moves within its night.
      if (abs(key.first - old_.build(build).date) >= kNight)
        disturb(std::min(key.first, old_.build(build).date));
      return build;
    }
    const Id id = insert_build(session_.db(), session_.target().id, old_.branch(), key.first, key.second);
    added_.push_back({id, key.first, std::string(key.second), old_.branch()});
    return id;
  }

  bool move(RunStamp& run, Id build, const Place& place) {
    if (run.build != 0 && run.build != build) disturb(std::min(old_.build(run.build).date, place.build_date));
    const Timestamp placed = place.retest ? place.build_date : run.date;
    const bool changed = run.build != build || run.placed != placed || run.retest != place.retest;
    run.build = build;
    run.placed = placed;
    run.retest = place.retest;
    return changed;
  }

  std::vector<BuildKey> builds() const {
    std::vector<BuildKey> all = added_;
    for (const BuildRuns& build : old_.builds()) {
      const auto moved = new_dates_.find(build.id);
      all.push_back(
          {build.id, moved == new_dates_.end() ? build.date : moved->second, build.label, build.branch});
    }
    return all;
  }

  void compare_orders(const Timeline& timeline) {
    const BuildRuns* previous = nullptr;
    for (const BuildRuns& build : old_.builds()) {
      if (build.runs.empty()) continue;
      if (previous != nullptr && timeline.rank(previous->id) > timeline.rank(build.id))
        disturb(std::min(previous->date, timeline.build(build.id).date));
      previous = &build;
    }
  }

  void disturb(Timestamp date) { disturbed_ = std::min(disturbed_.value_or(date), date); }

  TargetSession& session_;
  const Timeline& old_;
  std::vector<RunStamp> runs_;
  std::vector<LabelledRun> labelled_;
  std::map<Key, std::vector<std::size_t>> wanted_;
  std::map<Key, Id> matching_;
  std::set<Id> taken_;
  std::map<Id, Timestamp> new_dates_;
  std::vector<BuildKey> added_;
  std::optional<Timestamp> disturbed_;
};

// The build whose night the run falls in, or a new label after all others: such a run moves no other.
std::optional<Id> obvious_build(TargetSession& session, Timestamp date, const std::string& label) {
  Timeline& timeline = session.memory().timeline;
  bool known = false;
  for (auto build = timeline.builds().rbegin(); build != timeline.builds().rend(); ++build) {
    if (build->label != label || !timeline.is_own(*build)) continue;
    if (!build->runs.empty() && date >= build->date && date - build->date < kNight) return build->id;
    known = true;
  }
  const auto is_later = [&](const auto& entry) { return entry.second.date > date; };
  if (known || std::ranges::any_of(timeline.runs(), is_later)) return std::nullopt;
  const Id id = insert_build(session.db(), session.target().id, timeline.branch(), date, label);
  timeline.add(BuildKey{id, date, label, timeline.branch()});
  session.memory().forget_idle_tracks();
  return id;
}

}  // namespace

std::optional<Timestamp> place_new_run(TargetSession& session, RunStamp& run, const std::string& label) {
  if (const auto build = obvious_build(session, run.date, label)) {
    run.build = *build;
    run.placed = run.date;
    return std::nullopt;
  }
  Rearrangement rearrangement(session);
  rearrangement.add(run, label);
  return rearrangement.apply(&run);
}

std::optional<Timestamp> place_again(TargetSession& session) {
  return Rearrangement(session).apply(nullptr);
}

}  // namespace convwatch::server
