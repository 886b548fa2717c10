#include "agent/report/branch_check.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "protocol/counted.h"
#include "protocol/text.h"

namespace convwatch::agent {
namespace {

using Runs = std::vector<ListedRun>;

// The label that a run gets for want of another is its date, which tells no revision.
std::string revision_of(const ListedRun& run) {
  if (!run.build.commit.empty()) return run.build.commit;
  return glob_match("\?\?\?\?-\?\?-\?\?T*", run.build.label) ? "" : run.build.label;
}

bool is_of(const ListedRun& run, std::string_view revision) {
  constexpr std::size_t kShortestCommit = 7;
  const std::string own = revision_of(run);
  const std::size_t common = std::min(own.size(), revision.size());
  return own == revision || (!run.build.commit.empty() && common >= kShortestCommit &&
                             own.compare(0, common, revision, 0, common) == 0);
}

std::string elsewhere(const ListedRun& run) {
  return "measured only in another build, " + run.build.label;
}

// The newest complete run, or else the newest of each shard, or else all.
Runs without_repeats(const Runs& runs) {
  if (const auto whole = std::ranges::find(runs, false, &ListedRun::partial); whole != runs.end())
    return {*whole};
  Runs shards;
  for (const ListedRun& run : runs) {
    if (run.shard && std::ranges::count(shards, run.shard, &ListedRun::shard) == 0) shards.push_back(run);
  }
  return shards.empty() ? runs : shards;
}

// A correct retry excuses neither a wrong result nor a crash, whatever its label.
std::optional<std::string> earlier_fault(const Runs& earlier, const Runs& runs) {
  std::size_t now = 0;
  for (const ListedRun& run : runs) now += run.wrong_or_crashed;
  for (const ListedRun& run : earlier) {
    if (!run.build.commit.empty() && run.wrong_or_crashed > now)
      return "wrong or crashed in an earlier run of this commit, " + run.id;
  }
  return std::nullopt;
}

// `all` are the suite's runs in that build, and `earlier` its other runs of the revision.
SuiteCheck check_suite(BuiltSuite built, const Runs& all, const Runs& earlier) {
  const Runs runs = without_repeats(all);
  SuiteCheck check{.built = std::move(built)};
  if (auto fault = earlier_fault(earlier, all)) check.gaps.push_back(std::move(*fault));
  std::size_t correct = 0;
  std::size_t faults = 0;
  std::size_t unjudged = 0;
  for (const ListedRun& run : runs) {
    correct += run.correct;
    faults += run.faults;
    unjudged += run.correct - std::min(run.correct, run.baseline.compared);
    check.baseline.compared += run.baseline.compared;
    check.baseline.results += run.baseline.results;
    if (run.baseline.build.empty()) continue;
    check.baseline.build = run.baseline.build;
    check.baseline.branch = run.baseline.branch;
  }
  if (correct == 0) {
    check.gaps.emplace_back("no correct result");
  } else if (check.baseline.compared == 0) {
    check.gaps.emplace_back("no baseline");
  } else if (unjudged > 0) {
    check.gaps.push_back(counted(unjudged, "result") + " without a baseline");
  }
  if (std::ranges::any_of(runs, &ListedRun::base_unknown)) check.gaps.emplace_back("its base is unknown");
  if (!check.built.complete) check.gaps.emplace_back("only part of the suite");
  // A fault that is a known regression is told as standing.
  if (faults > check.built.standing) check.gaps.push_back(counted(faults, "result") + " failed");
  check.whole_baseline = check.built.failed == 0 && unjudged == 0;

  check.outcome = check.gaps.empty() ? Checked::pass : Checked::unchecked;
  if (check.built.verdict == Verdict::suspect) check.outcome = Checked::suspect;
  if (check.built.verdict == Verdict::fail) check.outcome = Checked::fail;
  return check;
}

class TargetChecker {
 public:
  TargetChecker(const Http& server, const BranchCheck& branch, TargetCheck& check)
      : server_(server), branch_(branch), check_(check) {}

  void check(const Runs& runs) {
    if (std::ranges::none_of(runs, [&](const ListedRun& run) { return is_of(run, branch_.revision); })) {
      check_.gap = runs.empty() ? "no run of this branch" : elsewhere(runs.front());
      return;
    }
    std::map<std::string, Runs> by_suite;
    for (const ListedRun& run : runs) by_suite[run.suite].push_back(run);
    for (auto& [suite, own] : by_suite) check_.suites.push_back(newest_of(suite, std::move(own)));
    std::ranges::stable_sort(check_.suites, std::greater(), [](const SuiteCheck& suite) {
      return std::pair(suite.outcome, std::abs(suite.built.step.change.value_or(0)));
    });
    check_.outcome = check_.suites.front().outcome;
  }

 private:
  SuiteCheck newest_of(const std::string& suite, Runs runs) {
    SuiteCheck absent{.built = {.suite = suite}, .gaps = {elsewhere(runs.front())}};
    std::erase_if(runs, [&](const ListedRun& run) { return !is_of(run, branch_.revision); });
    if (runs.empty()) return absent;
    const std::string label = runs.front().build.label;
    const std::vector<ListedBuild>& builds = builds_labelled(label);
    for (const ListedBuild& build : builds) {
      const auto built = std::ranges::find(build.suites, suite, &BuiltSuite::suite);
      if (built == build.suites.end() || std::ranges::count(runs, built->run, &ListedRun::id) == 0) continue;
      // Only a commit says that two builds of one label are of the same code.
      if (runs.front().build.commit.empty() && &build != &builds.front())
        return {.built = {.suite = suite}, .gaps = {"measured only with an earlier library"}};
      const Timestamp begin = std::min(build.date, runs.front().build.date);
      Runs own;
      Runs earlier;
      std::ranges::partition_copy(
          runs, std::back_inserter(own), std::back_inserter(earlier),
          [&](const ListedRun& run) { return run.build.label == label && run.build.date >= begin; });
      for (const ListedRun& run : without_repeats(own)) add_findings(run);
      return check_suite(*built, own, earlier);
    }
    return absent;
  }

  const std::vector<ListedBuild>& builds_labelled(const std::string& label) {
    const auto [known, is_new] = builds_.try_emplace(label);
    if (is_new) known->second = api::builds_labelled(server_, check_.target, branch_.branch, label);
    return known->second;
  }

  void add_findings(const ListedRun& run) {
    for (ListedFinding& finding : api::findings_of(server_, run.id)) {
      if (seen_.insert(finding.id).second) check_.findings.push_back(std::move(finding));
    }
  }

  const Http& server_;
  const BranchCheck& branch_;
  TargetCheck& check_;
  std::map<std::string, std::vector<ListedBuild>> builds_;
  std::set<std::int64_t> seen_;
};

}  // namespace

BranchCheck check_branch(const Http& server, const std::vector<std::string>& targets, RetiredTargets retired,
                         const std::string& branch, const std::string& commit) {
  BranchCheck check{.branch = branch, .revision = commit};
  std::vector<Runs> runs;
  std::optional<Timestamp> newest;
  for (const std::string& target : targets) {
    Runs own = api::recent_runs(server, target, branch);
    const std::vector<NightlySuite> nightlies = api::nightly_suites(server, target);
    const auto in_use =
        static_cast<std::size_t>(std::ranges::count(nightlies, false, &NightlySuite::retired));
    if (retired == RetiredTargets::leave_out && own.empty() && in_use == 0 && !nightlies.empty()) continue;
    if (commit.empty() && !own.empty() && own.front().build.date > newest) {
      newest = own.front().build.date;
      check.revision = revision_of(own.front());
    }
    check.targets.push_back({.target = target, .nightly_suites = in_use});
    runs.push_back(std::move(own));
  }
  for (std::size_t i = 0; i < runs.size(); ++i) TargetChecker(server, check, check.targets[i]).check(runs[i]);
  std::ranges::stable_sort(check.targets, std::greater(), &TargetCheck::outcome);
  if (!check.targets.empty()) check.outcome = check.targets.front().outcome;
  return check;
}

}  // namespace convwatch::agent
