#include "server/tracking/reanalysis.h"

#include <algorithm>
#include <map>

#include "protocol/text.h"
#include "server/detect/step_series.h"
#include "server/store/findings/checkpoints.h"
#include "server/store/findings/finding_rows.h"
#include "server/store/runs/suite_layers.h"
#include "server/store/targets/backlog.h"
#include "server/store/targets/histories.h"
#include "server/tracking/incidents/settle.h"
#include "server/tracking/placing.h"
#include "server/tracking/reconcile_findings.h"
#include "server/tracking/replay.h"

namespace convwatch::server {
namespace {

// A run that comes this late, as from a spool, may still decide a gate.
constexpr std::size_t kRecentBuilds = 4;
constexpr std::chrono::days kRecentTime{4};

constexpr std::size_t kCheapSteps = 10'000;
constexpr std::int64_t kPendingAtOnce = 2'000;

// A branch has the findings that were open at its fork, but only on the series that it has run. Takes the
// others' updates out, and returns those series.
std::vector<Id> leave_out_unseen(const Timeline& timeline, std::span<const Id> series, Replay& replayed) {
  std::vector<Id> unseen;
  for (std::size_t i = 0; i < series.size(); ++i) {
    if (timeline.is_inherited(replayed.tracks[i].now().last_build())) unseen.push_back(series[i]);
  }
  std::ranges::sort(unseen);
  std::erase_if(replayed.updates, [&](const FindingUpdate& update) {
    return std::ranges::binary_search(unseen, update.series);
  });
  return unseen;
}

void reanalyse_batch(TargetSession& session, std::span<const Id> series, Timestamp from, Past past, bool keep,
                     const TrackVisitor& visit) {
  db::Connection& db = session.db();
  TargetMemory& memory = session.memory();
  const std::string& branch = session.line().branch;
  const Timestamp start = memory.timeline.start();
  if (from <= start) from = kBeforeAnyBuild;
  drop_checkpoints_from(db, series, branch, from);
  Replay replayed = replay(db, memory, session.thresholds(), series, {.from = std::max(from, start)});
  save_checkpoints(db, replayed.checkpoints, memory.timeline);
  const std::vector<Id> unseen = leave_out_unseen(memory.timeline, series, replayed);
  reconcile_findings(session, rows_changed_from(db, branch, unseen, kBeforeAnyBuild), {}, past);
  reconcile_findings(session, rows_changed_from(db, branch, series, from), std::move(replayed.updates), past);
  for (std::size_t i = 0; i < series.size(); ++i) {
    if (visit) visit(series[i], replayed.tracks[i]);
    if (std::ranges::binary_search(unseen, series[i])) {
      memory.tracks.erase(series[i]);
    } else if (keep || memory.tracks.contains(series[i])) {
      memory.tracks.insert_or_assign(series[i], std::move(replayed.tracks[i]));
    }
  }
}

void work_off(TargetSession& session, const std::vector<PendingSeries>& pending, std::size_t most_batches) {
  std::map<std::pair<bool, Timestamp>, std::vector<Id>> alike;
  for (const PendingSeries& each : pending) alike[{each.upgrade, each.since}].push_back(each.series);
  for (const auto& [key, series] : alike) {
    const auto [upgrade, since] = key;
    if (session.memory().timeline.builds().empty()) remove_pending(session.db(), session.line(), series);
    for (const std::vector<Id>& batch : replay_batches(session.db(), session.memory(), series, since)) {
      reanalyse_batch(session, batch, since, upgrade ? Past::keep : Past::follow, false, {});
      remove_pending(session.db(), session.line(), batch);
      if (--most_batches == 0) break;
    }
    settle(session, upgrade ? Announce::nothing : Announce::corrections);
    if (most_batches == 0) return;
  }
}

void upgrade(TargetSession& session) {
  db::Connection& db = session.db();
  TargetMemory& memory = session.memory();
  place_again(session);
  std::set<Id> suites;
  for (const auto& [id, run] : memory.timeline.runs()) {
    if (has_step_time(run)) suites.insert(run.suite);
  }
  for (const Id suite : suites) memory.dictionary.intern_step(db, suite);
  memory.tracks.clear();
  add_pending(db, session.line(), all_series(db, session.target().id), kBeforeAnyBuild, true);
}

// Main comes first, and each branch after the one that it forked from.
std::vector<std::string> branches_of(TargetSession& session) {
  std::vector<std::string> branches{std::string(kMainBranch)};
  for (BranchHistory& history : read_histories(session.db(), session.target().id))
    branches.push_back(std::move(history.branch));
  return branches;
}

std::vector<Id> series_matching(db::Connection& db, Id target, const std::vector<std::string>& globs) {
  if (std::ranges::count(globs, "*") > 0) return all_series(db, target);
  std::vector<Id> series;
  for (const NamedLayer& layer : named_layers(db, target)) {
    const auto matches = [&](const std::string& glob) {
      return glob_match(glob, layer.name) || glob_match(glob, layer.problem);
    };
    if (std::ranges::any_of(globs, matches)) series.push_back(layer.series);
  }
  return series;
}

bool can_wait(TargetSession& session, std::size_t series, Timestamp from) {
  const Timeline& timeline = session.memory().timeline;
  const std::size_t builds = timeline.count_from(from);
  if (builds <= kRecentBuilds || timeline.last_before(timeline.builds().size())->date - from <= kRecentTime)
    return false;
  return series * builds > kCheapSteps || has_pending(session.db(), session.line());
}

}  // namespace

void take_on_backlog(TargetSession& session) {
  db::Connection& db = session.db();
  const Id target = session.target().id;
  if (session.target().rules < kRulesVersion) {
    for (const std::string& branch : branches_of(session)) {
      session.enter(branch);
      upgrade(session);
    }
    session.enter(kMainBranch);
    mark_rules_current(db, target);
  }
  const std::vector<std::string> globs = take_requests(db, target);
  if (globs.empty()) return;
  const std::vector<Id> series = series_matching(db, target, globs);
  for (const std::string& branch : branches_of(session))
    add_pending(db, {target, branch}, series, kBeforeAnyBuild, false);
}

bool reanalyse(TargetSession& session, std::span<const Id> series, Timestamp from,
               const TrackVisitor& visit) {
  if (series.empty()) return true;
  if (can_wait(session, series.size(), from)) {
    add_pending(session.db(), session.line(), series, from, false);
    note_deferral(session.db(), session.target().id);
    return false;
  }
  catch_up(session, series);
  for (const std::vector<Id>& batch : replay_batches(session.db(), session.memory(), series, from))
    reanalyse_batch(session, batch, from, Past::follow, series.size() <= TargetMemory::kMostTracks, visit);
  return true;
}

bool reanalyse_all(TargetSession& session, Timestamp from, const TrackVisitor& visit) {
  session.memory().tracks.clear();
  return reanalyse(session, all_series(session.db(), session.target().id), from, visit);
}

void catch_up(TargetSession& session, std::span<const Id> series) {
  if (series.empty() || !has_pending(session.db(), session.line())) return;
  // What the caller has changed so far may be news, and is left for it to settle.
  Ledger callers = std::exchange(session.ledger(), {});
  work_off(session, pending_among(session.db(), session.line(), series),
           std::numeric_limits<std::size_t>::max());
  session.ledger() = std::move(callers);
}

bool catch_up_next(TargetSession& session) {
  for (const std::string& branch : branches_of(session)) {
    session.enter(branch);
    const std::vector<PendingSeries> pending = first_pending(session.db(), session.line(), kPendingAtOnce);
    if (pending.empty()) continue;
    work_off(session, pending, 1);
    return true;
  }
  return false;
}

std::vector<Id> series_due(TargetSession& session, const RunStamp& run, std::size_t end) {
  const TargetMemory& memory = session.memory();
  if (!run.lists_layers()) return {};
  const std::vector<Id> runs = memory.timeline.listing_runs(run.suite, end);
  const auto known = memory.members.find(run.suite);
  if (known != memory.members.end() && runs == std::vector{known->second.run}) return known->second.series;
  return series_of_runs(session.db(), runs);
}

std::vector<Id> merged(std::vector<Id> ids, std::span<const Id> more) {
  if (std::ranges::equal(ids, more) && std::ranges::is_sorted(ids)) return ids;
  ids.insert(ids.end(), more.begin(), more.end());
  std::ranges::sort(ids);
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  return ids;
}

}  // namespace convwatch::server
