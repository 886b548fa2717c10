#include "server/tracking/views/build_views.h"

#include <algorithm>
#include <map>
#include <set>

#include "protocol/fault.h"
#include "server/detect/builds/shards.h"
#include "server/tracking/views/assessment.h"

namespace convwatch::server {
namespace {

using Runs = std::vector<const AssessedRun*>;

// Suites are read together, since a query costs as much as dozens of results. This bounds the memory.
constexpr std::int64_t kResultsAtOnce = 100'000;

std::size_t standing_of(const Runs& runs) {
  std::set<Id> standing;
  for (const AssessedRun* run : runs) standing.insert(run->standing.begin(), run->standing.end());
  return standing.size();
}

Verdict worst_verdict(const Runs& runs) {
  Verdict verdict = Verdict::pass;
  for (const AssessedRun* run : runs) verdict = std::max(verdict, run->verdict);
  return verdict;
}

// A suite's runs in one build, and those that its step time is held against.
struct SuiteRuns {
  Runs runs;
  const AssessedRun* shown = nullptr;
  std::vector<Id> now;
  std::vector<Id> before;
  ShardTally shards;
};

int breadth_of(const RunRecord& run) {
  if (!run.partial) return 2;
  return run.shard ? 1 : 0;
}

SuiteRuns pair_up(db::Connection& db, const Runs& runs) {
  SuiteRuns suite{.runs = runs, .shown = runs.front()};
  for (const AssessedRun* run : runs) {
    suite.now.push_back(run->id);
    if (run->shard) suite.shards.add(*run->shard);
    if (breadth_of(*run) >= breadth_of(*suite.shown)) suite.shown = run;
  }
  suite.before = runs_before(db, *suite.shown);
  return suite;
}

StepTime step_time(const TimesByRun& times, const std::vector<Id>& runs) {
  std::vector<LayerTime> merged;
  for (const Id run : runs) {
    if (const auto found = times.find(run); found != times.end())
      merged.insert(merged.end(), found->second.begin(), found->second.end());
  }
  return StepTime(std::move(merged));
}

SuiteView view_suite(const SuiteRuns& suite, const TimesByRun& times) {
  const StepTime now = step_time(times, suite.now);
  const StepTime before = step_time(times, suite.before);
  const bool partial = suite.shown->partial;
  const bool covered =
      suite.shards.empty() ? before.has_complete_run() && now.covers(before) : suite.shards.is_complete();
  return {.suite = suite.shown->suite,
          .step_ms = now.total_ms(),
          .change = now.change_from(before),
          .complete = !partial || covered,
          .missing_shards = partial ? suite.shards.missing() : std::vector<Shard>(),
          .failed = now.failed(),
          .verdict = worst_verdict(suite.runs),
          .standing = standing_of(suite.runs),
          .run = suite.shown->uid};
}

// Each of `suites` holds one suite's runs in one build, oldest first. The views are in the same order.
std::vector<SuiteView> view_suites(db::Connection& db, const std::vector<Runs>& suites) {
  std::vector<SuiteView> views;
  for (auto next = suites.begin(); next != suites.end();) {
    std::vector<SuiteRuns> batch;
    std::vector<Id> ids;
    for (std::int64_t results = 0; next != suites.end() && results < kResultsAtOnce; ++next) {
      const SuiteRuns& suite = batch.emplace_back(pair_up(db, *next));
      ids.insert(ids.end(), suite.now.begin(), suite.now.end());
      ids.insert(ids.end(), suite.before.begin(), suite.before.end());
      for (const AssessedRun* run : suite.runs) results += run->result_count;
    }
    const TimesByRun times = read_layer_times(db, ids);
    for (const SuiteRuns& suite : batch) views.push_back(view_suite(suite, times));
  }
  return views;
}

bool has_fault(const AssessedRun* run) {
  for (std::size_t i = 0; i < run->status_counts.size(); ++i) {
    if (run->status_counts[i] > 0 && is_fault(static_cast<Status>(i))) return true;
  }
  return false;
}

}  // namespace

std::vector<BuildView> view_builds(db::Connection& db, const std::vector<BuildKey>& builds) {
  std::vector<Id> ids;
  ids.reserve(builds.size());
  for (const BuildKey& build : builds) ids.push_back(build.id);
  const std::vector<AssessedRun> runs = assess(db, runs_of_builds(db, ids));
  std::map<Id, Runs> by_build;
  for (const AssessedRun& run : runs) by_build[run.build_id].push_back(&run);

  std::vector<BuildView> views;
  std::vector<Runs> suites;
  std::vector<std::size_t> build_of_suite;
  for (const BuildKey& build : builds) {
    const Runs& all = by_build[build.id];
    std::map<std::string_view, Runs> by_suite;
    for (const AssessedRun* run : all) by_suite[run->suite].push_back(run);
    for (auto& [name, own] : by_suite) suites.push_back(std::move(own));
    build_of_suite.resize(suites.size(), views.size());
    views.push_back({build, worst_verdict(all), standing_of(all)});
  }
  std::vector<SuiteView> viewed = view_suites(db, suites);
  for (std::size_t i = 0; i < viewed.size(); ++i)
    views[build_of_suite[i]].suites.push_back(std::move(viewed[i]));
  return views;
}

std::vector<HeadView> view_heads(db::Connection& db, const std::vector<SuiteHead>& heads) {
  std::vector<Id> ids;
  for (const SuiteHead& head : heads) ids.insert(ids.end(), head.runs.begin(), head.runs.end());
  std::vector<AssessedRun> runs = assess(db, runs_with_ids(db, ids));
  std::ranges::sort(runs, {}, [](const AssessedRun& run) { return std::pair(run.placed, run.id); });
  std::map<Id, Runs> by_suite;
  for (const AssessedRun& run : runs) by_suite[run.suite_id].push_back(&run);

  std::vector<Runs> newest_builds;
  for (const SuiteHead& head : heads) {
    Runs& own = newest_builds.emplace_back(by_suite.at(head.id));
    std::erase_if(
        own, [newest = own.back()->build_id](const AssessedRun* run) { return run->build_id != newest; });
  }
  std::vector<HeadView> views;
  for (SuiteView& view : view_suites(db, newest_builds)) {
    const Runs& all = by_suite.at(heads[views.size()].id);
    const AssessedRun& newest = *all.back();
    view.standing = standing_of(all);
    views.push_back({std::move(view), newest.target, newest.build.label, newest.placed, newest.received,
                     std::ranges::any_of(all, has_fault)});
  }
  return views;
}

}  // namespace convwatch::server
