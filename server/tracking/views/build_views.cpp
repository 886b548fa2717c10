#include "server/tracking/views/build_views.h"

#include <algorithm>
#include <map>
#include <set>

#include "protocol/fault.h"
#include "server/tracking/views/assessment.h"

namespace convwatch::server {
namespace {

using Runs = std::vector<const AssessedRun*>;

// One build's suite is the next one's baseline, so each is read once.
class StepTimes {
 public:
  explicit StepTimes(db::Connection& db) : db_(db) {}

  const StepTime& of(std::vector<Id> runs) {
    std::ranges::sort(runs);
    const auto known = times_.find(runs);
    if (known != times_.end()) return known->second;
    return times_.emplace(runs, read_layer_times(db_, runs)).first->second;
  }

 private:
  db::Connection& db_;
  std::map<std::vector<Id>, StepTime> times_;
};

template <class View>
void add_up(const Runs& runs, View& view) {
  std::set<Id> standing;
  for (const AssessedRun* run : runs) {
    view.verdict = std::max(view.verdict, run->verdict);
    standing.insert(run->standing.begin(), run->standing.end());
  }
  view.standing = standing.size();
}

// The runs come oldest first.
SuiteView view_suite(db::Connection& db, StepTimes& times, const Runs& runs) {
  std::vector<Id> ids;
  const AssessedRun* shown = runs.front();
  for (const AssessedRun* run : runs) {
    ids.push_back(run->id);
    if (!run->partial || shown->partial) shown = run;
  }
  const StepTime& now = times.of(std::move(ids));
  const StepTime& before = times.of(runs_before(db, *shown));
  SuiteView view{.suite = shown->suite,
                 .step_ms = now.total_ms(),
                 .change = now.change_from(before),
                 .complete = !shown->partial || (before.has_complete_run() && now.covers(before)),
                 .failed = now.failed(),
                 .run = shown->uid};
  add_up(runs, view);
  return view;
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

  StepTimes times(db);
  std::vector<BuildView> views;
  for (const BuildKey& build : builds) {
    BuildView& view = views.emplace_back(BuildView{build});
    add_up(by_build[build.id], view);
    std::map<std::string_view, Runs> by_suite;
    for (const AssessedRun* run : by_build[build.id]) by_suite[run->suite].push_back(run);
    for (const auto& [name, own] : by_suite) view.suites.push_back(view_suite(db, times, own));
  }
  return views;
}

std::vector<HeadView> view_heads(db::Connection& db, const std::vector<SuiteHead>& heads) {
  std::vector<Id> ids;
  for (const SuiteHead& head : heads) ids.insert(ids.end(), head.runs.begin(), head.runs.end());
  std::vector<AssessedRun> runs = assess(db, runs_with_ids(db, ids));
  std::ranges::sort(runs, {}, [](const AssessedRun& run) { return std::pair(run.placed, run.id); });
  std::map<Id, Runs> by_suite;
  for (const AssessedRun& run : runs) by_suite[run.suite_id].push_back(&run);

  std::vector<HeadView> views;
  for (const SuiteHead& head : heads) {
    const Runs& all = by_suite.at(head.id);
    const AssessedRun& newest = *all.back();
    Runs own = all;
    std::erase_if(own, [&](const AssessedRun* run) { return run->build_id != newest.build_id; });
    StepTimes times(db);
    HeadView view{
        view_suite(db, times, own),         newest.target, newest.build.label, newest.placed, newest.received,
        std::ranges::any_of(all, has_fault)};
    SuiteView of_all;
    add_up(all, of_all);
    view.standing = of_all.standing;
    views.push_back(std::move(view));
  }
  return views;
}

}  // namespace convwatch::server
