#include "server/tracking/views/comparison_sides.h"

#include <algorithm>
#include <iterator>
#include <limits>
#include <tuple>
#include <unordered_set>

#include "server/detect/builds/shards.h"
#include "server/store/runs/result_reader.h"
#include "server/store/targets/histories.h"
#include "server/store/views/build_store.h"
#include "server/store/views/overview_store.h"

namespace convwatch::server {
namespace {

constexpr std::int64_t kRunsLookedAt = 1'000;  // for one that is not excluded

auto standing_order(const RunRecord& run) {
  return std::tuple(!run.partial, run.shard.has_value(), run.placed, run.id);
}

std::vector<RunRecord> runs_of_label(db::Connection& db, const SideFilter& filter) {
  const std::vector<RunRecord> runs = list_runs(db, {.target = filter.target,
                                                     .suite = filter.suite,
                                                     .branch = filter.branch,
                                                     .build = filter.label,
                                                     .limit = kRunsLookedAt});
  const auto newest = std::ranges::find(runs, false, &RunRecord::excluded);
  return newest == runs.end() ? std::vector<RunRecord>() : runs_of_builds(db, {newest->build_id});
}

std::vector<RunRecord> newest_runs(db::Connection& db, const SideFilter& filter) {
  std::vector<Id> ids;
  for (const SuiteHead& head : read_suite_heads(db, {.target = filter.target,
                                                    .branch = filter.branch,
                                                    .visible = {"%"},
                                                    .limit = std::numeric_limits<Id>::max()})) {
    if (!head.retired || filter.suite) ids.insert(ids.end(), head.runs.begin(), head.runs.end());
  }
  return runs_with_ids(db, ids);
}

Side by_suite(std::vector<RunRecord> runs) {
  Side side;
  for (RunRecord& run : runs) {
    std::vector<RunRecord>& own = side[run.suite];
    own.push_back(std::move(run));
  }
  for (auto& [suite, own] : side)
    std::erase_if(own,
                  [build = shown_run(own).build_id](const RunRecord& run) { return run.build_id != build; });
  return side;
}

// A partial run may know a problem by its key alone, so complete ones come first.
std::vector<ResultSummary> read_merged(db::Connection& db, std::vector<RunRecord> runs) {
  std::ranges::sort(runs, std::greater(), standing_order);
  std::vector<ResultSummary> results;
  for (const RunRecord& run : runs)
    std::ranges::move(read_summaries(db, run.id), std::back_inserter(results));
  return merge_repeats(std::move(results));
}

std::vector<Shard> missing_shards(const std::vector<RunRecord>& runs) {
  ShardTally tally;
  for (const RunRecord& run : runs) {
    if (!run.partial) return {};
    if (run.shard) tally.add(*run.shard);
  }
  return tally.missing();
}

void append(std::vector<ResultSummary>& all, std::vector<ResultSummary> more, const std::string& suite) {
  for (ResultSummary& result : more) all.emplace_back(std::move(result)).suite = suite;
}

// All the problems of a side, which are read when they are first needed.
class Pool {
 public:
  Pool(db::Connection& db, const Side& side) : db_(db), side_(side) {}

  std::vector<ResultSummary> matching(const std::vector<ResultSummary>& wanted) {
    if (results_.empty()) {
      std::vector<RunRecord> runs;
      for (const auto& [suite, own] : side_) runs.insert(runs.end(), own.begin(), own.end());
      results_ = read_merged(db_, std::move(runs));
    }
    std::unordered_set<std::string_view> problems;
    for (const ResultSummary& result : wanted) problems.insert(result.problem);
    std::vector<ResultSummary> found;
    std::ranges::copy_if(results_, std::back_inserter(found),
                         [&](const ResultSummary& result) { return problems.contains(result.problem); });
    return found;
  }

 private:
  db::Connection& db_;
  const Side& side_;
  std::vector<ResultSummary> results_;
};

}  // namespace

const RunRecord& shown_run(const std::vector<RunRecord>& runs) {
  return *std::ranges::max_element(runs, {}, standing_order);
}

Side find_side(db::Connection& db, const SideFilter& filter) {
  SideFilter on_line = filter;
  on_line.branch = find_line(db, filter.target, filter.branch).value_or(Line{}).branch;
  std::vector<RunRecord> runs = filter.label ? runs_of_label(db, on_line) : newest_runs(db, on_line);
  // An untracked branch has no newest build in a history, but it has a newest run.
  if (runs.empty() && (filter.label ? !filter.branch : filter.branch.has_value()))
    runs = runs_of_label(db, filter);
  if (filter.suite) std::erase_if(runs, [&](const RunRecord& run) { return run.suite != filter.suite; });
  return by_suite(std::move(runs));
}

Side baseline_side(db::Connection& db, const Side& head) {
  std::vector<Id> ids;
  const RunRecord* newcomer = nullptr;  // of a suite that is new, although its problems need not be
  for (const auto& [suite, runs] : head) {
    const RunRecord& shown = shown_run(runs);
    const std::vector<Id> before = runs_before(db, shown);
    ids.insert(ids.end(), before.begin(), before.end());
    if (before.empty() && shown.baseline && shown.baseline->build) newcomer = &shown;
  }
  Side base = by_suite(runs_with_ids(db, ids));
  if (newcomer != nullptr) {
    const RunBaseline baseline = newcomer->baseline.value_or(RunBaseline{});
    Side whole =
        find_side(db, {.target = newcomer->target, .branch = baseline.branch, .label = baseline.build});
    // Under a pinned label, the newest build may be the head's own.
    std::erase_if(whole, [&](const auto& entry) { return head.contains(entry.first); });
    base.merge(whole);
  }
  return base;
}

PairedSides pair_sides(db::Connection& db, const Side& base, const Side& head) {
  PairedSides paired;
  Pool pool(db, base);
  const bool one_each = base.size() == 1 && head.size() == 1;
  for (const auto& [suite, runs] : head) {
    const auto theirs = one_each ? base.begin() : base.find(suite);
    const bool in_both = theirs != base.end();
    paired.suites.push_back({suite, in_both ? &shown_run(theirs->second) : nullptr, &shown_run(runs),
                             in_both ? missing_shards(theirs->second) : std::vector<Shard>(),
                             missing_shards(runs)});
    std::vector<ResultSummary> results = read_merged(db, runs);
    append(paired.base, in_both ? read_merged(db, theirs->second) : pool.matching(results), suite);
    append(paired.head, std::move(results), suite);
  }
  for (const auto& [suite, runs] : base) {
    if (!one_each && !head.contains(suite)) paired.suites.push_back({suite, &shown_run(runs), nullptr});
  }
  std::ranges::sort(paired.suites, {}, &SuitePair::suite);
  return paired;
}

}  // namespace convwatch::server
