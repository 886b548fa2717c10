#include "server/tracking/history_judgement.h"

#include <algorithm>
#include <map>

#include "server/detect/step_series.h"
#include "server/store/findings/checkpoints.h"
#include "server/store/findings/finding_rows.h"
#include "server/store/incidents/incident_writer.h"
#include "server/store/runs/base_store.h"
#include "server/store/runs/suite_layers.h"
#include "server/store/runs/timeline_store.h"
#include "server/store/targets/histories.h"
#include "server/tracking/placing.h"
#include "server/tracking/reanalysis.h"
#include "server/tracking/reconcile_findings.h"

namespace convwatch::server {
namespace {

constexpr std::size_t kUpdatesAtOnce = 10'000;

// Takes a run into those tracks that have seen no later build, which needs nothing from the database.
class Stepper {
 public:
  Stepper(TargetSession& session, const BuildRuns& build) : session_(session), build_(build) {}

  void step(Id series, Track& track, std::vector<Sighting> sightings) {
    if (track.now().last_build() != build_.id) {
      track.advance(build_, std::move(sightings), session_.thresholds(), updates_, checkpoints_);
    } else if (track.amend(build_, std::move(sightings), session_.thresholds(), updates_)) {
      amended_.push_back(series);
    }
    if (updates_.size() + amended_.size() + checkpoints_.size() >= kUpdatesAtOnce) flush();
  }

  void flush() {
    save_checkpoints(session_.db(), std::exchange(checkpoints_, {}), session_.memory().timeline);
    std::vector<FindingRow> stale =
        rows_changed_from(session_.db(), build_.branch, std::exchange(amended_, {}), build_.date);
    std::erase_if(stale, [&](const FindingRow& row) { return row.finding.changed_at != build_.id; });
    reconcile_findings(session_, std::move(stale), std::exchange(updates_, {}));
  }

 private:
  TargetSession& session_;
  const BuildRuns& build_;
  std::vector<FindingUpdate> updates_;
  std::vector<Checkpoint> checkpoints_;
  std::vector<Id> amended_;
};

// Learns a run's baseline from the tracks that end at its build.
class BaselineCount {
 public:
  BaselineCount(const Timeline& timeline, const NewRun& run, BaselineTimes* times)
      : tally_(timeline, times), run_(run) {}

  void add(Id series, const Track& track) {
    if (track.now().last_build() != run_.stamp.build || track.sightings().empty() ||
        !std::ranges::binary_search(run_.members.series, series))
      return;
    ++seen_;
    tally_.add(series, track.before(), track.sightings().back().observation.device);
  }

  RunBaseline result(db::Connection& db) const {
    return seen_ < run_.stamp.results ? find_baseline(db, run_.stamp.id) : tally_.result();
  }

 private:
  BaselineTally tally_;
  const NewRun& run_;
  std::int32_t seen_ = 0;
};

bool can_take(const Track& track, const Timeline& timeline, std::size_t rank) {
  const Id last = track.now().last_build();
  return last == 0 || timeline.rank(last) < rank || (timeline.rank(last) == rank && track.can_amend());
}

// Returns the series that need a replay.
std::vector<Id> step_tracks(TargetSession& session, NewRun& run, BaselineCount& baseline) {
  TargetMemory& memory = session.memory();
  const Timeline& timeline = memory.timeline;
  const std::size_t rank = timeline.rank(run.stamp.build);
  std::vector<Id> series;
  series.reserve(run.sightings.size());
  for (const SeriesSighting& seen : run.sightings) series.push_back(seen.series);
  series = merged(std::move(series), series_due(session, run.stamp, rank));
  // A later run of the suite may now miss a series, or no longer.
  const BuildRuns* complete = timeline.last_complete_before(run.stamp.suite, timeline.builds().size());
  if (run.stamp.lists_layers() && complete != nullptr && timeline.rank(complete->id) > rank) return series;

  Stepper stepper(session, timeline.builds()[rank]);
  std::vector<Id> left;
  auto seen = run.sightings.begin();
  for (const Id id : series) {
    std::vector<Sighting> sightings;
    if (seen != run.sightings.end() && seen->series == id) sightings.push_back(std::move((seen++)->sighting));
    const bool is_new = std::ranges::binary_search(run.new_series, id);
    const auto track =
        is_new ? memory.tracks.emplace(id, Fold(memory.dictionary.series(id))).first : memory.tracks.find(id);
    if (track == memory.tracks.end() || !can_take(track->second, timeline, rank)) {
      left.push_back(id);
      continue;
    }
    stepper.step(id, track->second, std::move(sightings));
    baseline.add(id, track->second);
    if (is_new && series.size() > TargetMemory::kMostTracks) memory.tracks.erase(track);
  }
  stepper.flush();
  return left;
}

void note_incidents(TargetSession& session, const std::vector<std::int64_t>& incidents) {
  session.ledger().incidents.insert(incidents.begin(), incidents.end());
}

// An incident costs the suites that list its layers now.
void follow_suite(TargetSession& session, Id suite, std::span<const Id> runs, Listing listing) {
  const std::vector<Id> changed = list_layers(session.db(), suite, session.line().branch, runs, listing);
  note_incidents(session, incidents_open_on(session.db(), session.line().branch, changed));
}

void follow_suite(TargetSession& session, const RunStamp& run, TargetMemory::Members members) {
  const Timeline& timeline = session.memory().timeline;
  const std::vector<Id> newest = timeline.newest_whole(run.suite);
  if (newest.empty()) follow_suite(session, run.suite, std::array{run.id}, Listing::part);
  if (!newest.empty() && timeline.is_inherited(timeline.runs().at(newest.front()).build))
    follow_suite(session, run.suite, newest, Listing::whole);
  if (std::ranges::count(newest, run.id) == 0) return;
  if (run.shard) members = {};  // they are not the whole suite's
  TargetMemory::Members& known = session.memory().members[run.suite];
  if (run.shard || known.run == 0 || known.layers != members.layers)
    follow_suite(session, run.suite, newest, Listing::whole);
  known = std::move(members);
}

// The incidents that began at a run's build, or the next, are explained from its results; and the next build,
// and its suite's next, were judged against them.
void follow_neighbours(TargetSession& session, const RunStamp& run) {
  const Timeline& timeline = session.memory().timeline;
  std::vector<Id> builds{run.build};
  std::vector<Id> runs;
  for (const BuildRuns& later : std::span(timeline.builds()).subspan(timeline.rank(run.build) + 1)) {
    const bool has_suite = later.has_complete_run(run.suite);
    if (later.runs.empty() || (builds.size() > 1 && !has_suite)) continue;
    builds.push_back(later.id);
    runs.insert(runs.end(), later.runs.begin(), later.runs.end());
    if (has_suite) break;
  }
  if (!runs.empty()) forget_baselines(session.db(), runs);
  note_incidents(session, incidents_at(session.db(), session.line().branch, builds));
}

void reload(TargetSession& session) {
  TargetMemory& memory = session.memory();
  memory.timeline = load_timeline(session.db(), session.line());
  memory.tracks.clear();
  memory.members.clear();
}

// A branch's fork follows from its first build. True if what it inherits has changed.
bool follow_fork(TargetSession& session) {
  const Line& line = session.line();
  if (line.is_main() || !set_fork(session.db(), line, find_fork(session.db(), line).id())) return false;
  reload(session);
  return true;
}

// Lists each suite that the branch has run, and has the baselines from a date on worked out again.
void follow_all_runs(TargetSession& session, Timestamp from) {
  const Timeline& timeline = session.memory().timeline;
  std::map<Id, std::vector<Id>> by_suite;
  std::vector<Id> later;
  for (const BuildRuns& build : timeline.builds()) {
    if (!timeline.is_own(build)) continue;
    for (const Id run : build.runs) by_suite[timeline.runs().at(run).suite].push_back(run);
    if (build.date >= from) later.insert(later.end(), build.runs.begin(), build.runs.end());
  }
  forget_baselines(session.db(), later);
  for (const auto& [suite, runs] : by_suite) {
    if (const std::vector<Id> newest = timeline.newest_whole(suite); !newest.empty()) {
      follow_suite(session, suite, newest, Listing::whole);
      continue;
    }
    for (const Id run : runs) follow_suite(session, suite, std::array{run}, Listing::part);
  }
}

}  // namespace

RunAnalysis judge_in_history(TargetSession& session, NewRun run, BaselineTimes* times) {
  Timeline& timeline = session.memory().timeline;
  timeline.add(run.stamp);
  const Timestamp date = timeline.build(run.stamp.build).date;
  const Timestamp from = std::min(date, run.disturbed.value_or(date));
  const bool forked = from <= timeline.start() && follow_fork(session);
  BaselineCount baseline(timeline, run, times);
  const auto count = [&](Id series, const Track& track) { baseline.add(series, track); };
  bool done = false;
  if (forked) follow_all_runs(session, from);
  if (run.disturbed || forked) {
    done = reanalyse_all(session, from, count);
  } else {
    std::vector<Id> left = step_tracks(session, run, baseline);
    if (run.step_of_set && timeline.build(run.stamp.build).has_complete_run(run.stamp.suite))
      left = merged(std::move(left), std::array{*run.step_of_set});
    run.sightings = std::vector<SeriesSighting>();
    done = reanalyse(session, left, date, count);
  }
  RunAnalysis analysis{baseline.result(session.db()), !done, from};
  follow_suite(session, run.stamp, std::move(run.members));
  follow_neighbours(session, run.stamp);
  return analysis;
}

Timestamp judge_exclusion(TargetSession& session, Id run_id) {
  db::Connection& db = session.db();
  TargetMemory& memory = session.memory();
  memory.timeline = load_timeline(db, session.line());
  Timestamp from = memory.timeline.build(memory.timeline.runs().at(run_id).build).date;
  const std::optional<Timestamp> disturbed = place_again(session);
  const RunStamp run = memory.timeline.runs().at(run_id);
  from = std::min({from, memory.timeline.build(run.build).date, disturbed.value_or(from)});
  const bool forked = follow_fork(session);
  if (forked) follow_all_runs(session, from);
  if (disturbed || forked) {
    reanalyse_all(session, from);
  } else {
    std::vector<Id> series = series_of_runs(db, std::array{run_id});
    if (has_step_time(run))
      series.push_back(memory.dictionary.intern_step(db, run.suite).results.front().series);
    reanalyse(session, merged(std::move(series), series_due(session, run, memory.timeline.rank(run.build))),
              from);
  }
  memory.members.erase(run.suite);
  if (run.lists_layers())
    follow_suite(session, run.suite, memory.timeline.newest_whole(run.suite), Listing::whole);
  follow_neighbours(session, run);
  return from;
}

Timestamp judge_anew(TargetSession& session, Timestamp from) {
  reload(session);
  from = std::min(from, place_again(session).value_or(from));
  follow_fork(session);
  follow_all_runs(session, from);
  reanalyse_all(session, from);
  return from;
}

}  // namespace convwatch::server
