#pragma once

#include <chrono>
#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "protocol/timestamp.h"
#include "server/detect/builds/shards.h"
#include "server/detect/finding.h"
#include "server/detect/id.h"

namespace convwatch::server {

// The runs of a build lie less than this after its first. It is longer than a night's work, and shorter than
// the time from one nightly to the next.
inline constexpr std::chrono::hours kNight{20};

inline constexpr Timestamp kBeforeAnyBuild = std::chrono::sys_days{std::chrono::year{-4000} / 1 / 1};

struct BuildKey {
  Id id = 0;
  Timestamp date = kBeforeAnyBuild;
  std::string label;
  std::string branch{kMainBranch};
};

// What the analysis needs of a run, its results aside.
struct RunStamp {
  Id id = 0;
  Id suite = 0;
  Id build = 0;
  Timestamp date;    // see credible_date()
  Timestamp placed;  // in history: `date`, or the build's for a retest
  bool partial = false;
  bool excluded = false;
  bool retest = false;
  bool has_candidates = false;
  std::uint32_t device = 0;
  std::int32_t results = 0;
  std::optional<Shard> shard;

  // Whether it holds its problems as its suite lists them, so that they are missed once they are gone.
  bool lists_layers() const { return !partial || shard; }
};

struct BuildRuns : BuildKey {
  std::vector<Id> runs;                // those that are not excluded
  std::vector<Id> complete_suites;     // ascending; a complete set of shards counts as a complete run
  std::map<Id, ShardTally> open_sets;  // of the other suites

  void add(const RunStamp& run);
  bool has_complete_run(Id suite) const;

  // The suite's complete runs, each alone, and its complete sets with the newest run of each shard. The one
  // that ended last comes last.
  std::vector<std::vector<Id>> wholes(Id suite, const std::unordered_map<Id, RunStamp>& stamps) const;
};

// The history of one branch of a target: builds in their order, which is by date and label, and their runs.
// Builds of other branches have runs if the branch inherited them; those lie before all of its own.
class Timeline {
 public:
  Timeline(std::vector<BuildKey> builds, std::span<const RunStamp> runs,
           std::string branch = std::string(kMainBranch));

  void add(BuildKey build);
  void add(const RunStamp& run);  // to a build that it has

  const std::vector<BuildRuns>& builds() const { return builds_; }
  const std::unordered_map<Id, RunStamp>& runs() const { return runs_; }

  const std::string& branch() const { return branch_; }
  bool is_own(const BuildKey& build) const { return build.branch == branch_; }
  bool is_inherited(BuildId id) const { return id != 0 && !is_own(build(id)); }

  // The date of the first build of its own that has runs; before any build if there is none.
  Timestamp start() const;

  // The branches whose builds it has inherited, the nearest first.
  std::vector<std::string> ancestors() const;

  // A build's index in builds().
  std::size_t rank(BuildId build) const { return ranks_.at(static_cast<Id>(build)); }
  const BuildRuns& build(BuildId build) const { return builds_[rank(build)]; }

  // The rank of the first build at or after a date; the number of builds if there is none.
  std::size_t first_from(Timestamp date) const;

  // How many builds from a date on have runs.
  std::size_t count_from(Timestamp date) const;

  // The last build that has runs, of those ranked below `end`.
  const BuildRuns* last_before(std::size_t end) const;

  // The same for a complete run of the suite.
  const BuildRuns* last_complete_before(Id suite, std::size_t end) const;

  // The runs whose problems the suite is expected to hold in the build ranked `end`: those that list its
  // layers, from its last complete build on.
  std::vector<Id> listing_runs(Id suite, std::size_t end) const;

  // The last of BuildRuns::wholes() in the newest build that has any; otherwise empty.
  std::vector<Id> newest_whole(Id suite) const;

 private:
  void rank_from(std::size_t first);

  std::string branch_;
  std::vector<BuildRuns> builds_;
  std::unordered_map<Id, std::size_t> ranks_;
  std::unordered_map<Id, RunStamp> runs_;
};

}  // namespace convwatch::server
