#include "server/detect/builds/timeline.h"

#include <algorithm>
#include <tuple>

namespace convwatch::server {
namespace {

// A branch may begin on the very date of the build of main that it forked from.
bool precedes(const BuildKey& a, const BuildKey& b) {
  const auto order = [](const BuildKey& build) {
    return std::tuple(build.date, build.branch != kMainBranch, std::string_view(build.label), build.id);
  };
  return order(a) < order(b);
}

template <class Predicate>
const BuildRuns* find_last(const std::vector<BuildRuns>& builds, std::size_t end, Predicate wanted) {
  while (end-- > 0) {
    if (wanted(builds[end])) return &builds[end];
  }
  return nullptr;
}

}  // namespace

void BuildRuns::add(const RunStamp& run) {
  if (run.excluded) return;
  runs.push_back(run.id);
  if (!run.lists_layers() || has_complete_run(run.suite)) return;
  if (run.shard) {
    ShardTally& tally = open_sets[run.suite];
    tally.add(*run.shard);
    if (!tally.is_complete()) return;
  }
  open_sets.erase(run.suite);
  complete_suites.insert(std::ranges::lower_bound(complete_suites, run.suite), run.suite);
}

bool BuildRuns::has_complete_run(Id suite) const {
  return std::ranges::binary_search(complete_suites, suite);
}

std::vector<std::vector<Id>> BuildRuns::wholes(Id suite,
                                               const std::unordered_map<Id, RunStamp>& stamps) const {
  std::vector<const RunStamp*> own;
  for (const Id id : runs) {
    if (const RunStamp& run = stamps.at(id); run.suite == suite && run.lists_layers()) own.push_back(&run);
  }
  std::ranges::sort(own, std::greater(), [](const RunStamp* run) { return std::pair(run->date, run->id); });
  std::map<std::int32_t, std::map<std::int32_t, Id>> sets;  // by count and index
  for (const RunStamp* run : own) {
    if (run->shard) sets[run->shard->count].try_emplace(run->shard->index, run->id);
  }
  std::vector<std::vector<Id>> found;
  for (const RunStamp* run : own) {
    if (!run->shard) {
      found.push_back({run->id});
    } else if (const auto set = sets.extract(run->shard->count);
               set && std::ssize(set.mapped()) == set.key()) {
      std::vector<Id>& ids = found.emplace_back();
      for (const auto& [index, id] : set.mapped()) ids.push_back(id);
    }
  }
  std::ranges::reverse(found);
  return found;
}

Timeline::Timeline(std::vector<BuildKey> builds, std::span<const RunStamp> runs, std::string branch)
    : branch_(std::move(branch)) {
  std::ranges::sort(builds, precedes);
  builds_.reserve(builds.size());
  for (BuildKey& build : builds) builds_.push_back({std::move(build)});
  rank_from(0);
  runs_.reserve(runs.size());
  for (const RunStamp& run : runs) add(run);
}

void Timeline::add(BuildKey build) {
  const auto place = std::upper_bound(builds_.begin(), builds_.end(), build, precedes);
  const auto first = static_cast<std::size_t>(place - builds_.begin());
  builds_.insert(place, {std::move(build)});
  rank_from(first);
}

void Timeline::add(const RunStamp& run) {
  runs_.emplace(run.id, run);
  builds_[rank(run.build)].add(run);
}

void Timeline::rank_from(std::size_t first) {
  for (std::size_t i = first; i < builds_.size(); ++i) ranks_[builds_[i].id] = i;
}

Timestamp Timeline::start() const {
  const auto first = std::ranges::find_if(
      builds_, [&](const BuildRuns& build) { return is_own(build) && !build.runs.empty(); });
  return first == builds_.end() ? kBeforeAnyBuild : first->date;
}

std::vector<std::string> Timeline::ancestors() const {
  std::vector<std::string> branches;
  for (auto build = builds_.rbegin(); build != builds_.rend(); ++build) {
    if (!build->runs.empty() && !is_own(*build) && std::ranges::count(branches, build->branch) == 0)
      branches.push_back(build->branch);
  }
  return branches;
}

std::size_t Timeline::first_from(Timestamp date) const {
  return static_cast<std::size_t>(std::ranges::lower_bound(builds_, date, {}, &BuildKey::date) -
                                  builds_.begin());
}

std::size_t Timeline::count_from(Timestamp date) const {
  const auto later = std::span(builds_).subspan(first_from(date));
  return static_cast<std::size_t>(
      std::ranges::count_if(later, [](const BuildRuns& build) { return !build.runs.empty(); }));
}

const BuildRuns* Timeline::last_before(std::size_t end) const {
  return find_last(builds_, end, [](const BuildRuns& build) { return !build.runs.empty(); });
}

const BuildRuns* Timeline::last_complete_before(Id suite, std::size_t end) const {
  return find_last(builds_, end, [&](const BuildRuns& build) { return build.has_complete_run(suite); });
}

std::vector<Id> Timeline::listing_runs(Id suite, std::size_t end) const {
  std::vector<Id> found;
  while (end-- > 0) {
    const BuildRuns& build = builds_[end];
    const bool complete = build.has_complete_run(suite);
    if (!complete && !build.open_sets.contains(suite)) continue;
    std::ranges::copy_if(build.runs, std::back_inserter(found), [&](Id id) {
      const RunStamp& run = runs_.at(id);
      return run.suite == suite && run.lists_layers();
    });
    if (complete) break;
  }
  return found;
}

std::vector<Id> Timeline::newest_whole(Id suite) const {
  const BuildRuns* build = last_complete_before(suite, builds_.size());
  return build != nullptr ? build->wholes(suite, runs_).back() : std::vector<Id>();
}

}  // namespace convwatch::server
