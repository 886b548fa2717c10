#include "server/detect/builds/base.h"

#include <algorithm>
#include <unordered_map>

namespace convwatch::server {
namespace {

using Builds = std::span<const MeasuredBuild>;

constexpr std::size_t kShortestCommit = 7;

bool is_same_commit(std::string_view a, std::string_view b) {
  const std::size_t shared = std::min(a.size(), b.size());
  return a == b || (shared >= kShortestCommit && a.substr(0, shared) == b.substr(0, shared));
}

// Of two builds that fit, the one on the branch, or else the later.
const MeasuredBuild* better(const MeasuredBuild* best, const MeasuredBuild& other, std::string_view branch) {
  if (best == nullptr) return &other;
  return std::pair(other.branch == branch, &other) > std::pair(best->branch == branch, best) ? &other : best;
}

const MeasuredBuild* named(Builds builds, std::string_view name, std::string_view branch) {
  const MeasuredBuild* best = nullptr;
  const auto is_it = [&](const std::string& commit) { return is_same_commit(commit, name); };
  for (const MeasuredBuild& build : builds) {
    if (build.label == name || std::ranges::any_of(build.commits, is_it)) best = better(best, build, branch);
  }
  return best;
}

// A build that was given no commit often has it for a label.
const MeasuredBuild* nearest_ancestor(Builds builds, std::span<const std::string> ancestors,
                                      std::string_view branch) {
  if (ancestors.empty()) return nullptr;
  std::unordered_multimap<std::string_view, std::pair<std::string_view, const MeasuredBuild*>> by_prefix;
  for (const MeasuredBuild& build : builds) {
    const auto add = [&](std::string_view commit) {
      by_prefix.emplace(commit.substr(0, kShortestCommit), std::pair(commit, &build));
    };
    add(build.label);
    std::ranges::for_each(build.commits, add);
  }
  for (const std::string_view ancestor : ancestors) {
    const MeasuredBuild* best = nullptr;
    for (auto [each, end] = by_prefix.equal_range(ancestor.substr(0, kShortestCommit)); each != end; ++each) {
      if (is_same_commit(each->second.first, ancestor)) best = better(best, *each->second.second, branch);
    }
    if (best != nullptr) return best;
  }
  return nullptr;
}

bool has_builds(Builds builds, std::string_view branch) {
  return std::ranges::any_of(builds, [&](const MeasuredBuild& build) { return build.branch == branch; });
}

// The branch that a name means, also in git's longer spellings; empty if it has no history.
std::string_view branch_named(Builds builds, std::string_view name) {
  for (const std::string_view prefix : {"", "origin/", "upstream/", "refs/heads/", "refs/remotes/origin/"}) {
    if (name.starts_with(prefix) && has_builds(builds, name.substr(prefix.size())))
      return name.substr(prefix.size());
  }
  return {};
}

// In the first of these histories that had begun by then: the one asked for, the trunk, main, and the oldest.
// Between a branch's fork and its first build, that is the fork, whatever its parent has done since.
const MeasuredBuild* latest_by(Builds all, const Inheritance& inherited, Timestamp date,
                               std::string_view branch, std::string_view trunk) {
  const Builds builds(all.begin(), std::ranges::upper_bound(all, date, {}, &BuildKey::date));
  if (builds.empty()) return nullptr;
  for (const std::string_view each :
       {branch, trunk, std::string_view(kMainBranch), std::string_view(builds.front().branch)}) {
    // A fork must not depend on a branch that begins later, which is not among `all`.
    const auto older = has_builds(all, each) ? inherited.find(each) : inherited.end();
    const auto found = std::find_if(builds.rbegin(), builds.rend(), [&](const MeasuredBuild& build) {
      return build.branch == each ||
             (older != inherited.end() && std::ranges::binary_search(older->second, build.id));
    });
    if (found != builds.rend()) return &*found;
  }
  return nullptr;
}

}  // namespace

Base choose_base(Builds builds, const Inheritance& inherited, const BaseWish& wish, std::string_view trunk,
                 Timestamp date) {
  std::string_view branch = branch_named(builds, wish.name);
  const bool names_branch = !branch.empty();
  if (!names_branch) branch = trunk;
  if (!wish.branch.empty()) branch = wish.branch;

  Base base;
  const MeasuredBuild* found = wish.name.empty() || names_branch ? nullptr : named(builds, wish.name, branch);
  if (found == nullptr) found = nearest_ancestor(builds, wish.ancestors, branch);
  if (found == nullptr) {
    const std::optional<Timestamp> stated = wish.date ? wish.date : as_date(wish.name);
    found = latest_by(builds, inherited, stated.value_or(date), branch, trunk);
    base.too_early = found == nullptr && stated && !builds.empty();
    if (!stated && (!wish.ancestors.empty() || (!wish.name.empty() && !names_branch)))
      base.doubt = BaseDoubt::unknown_build;
  }
  if (!wish.branch.empty() && !has_builds(builds, wish.branch)) base.doubt = BaseDoubt::unknown_branch;
  if (found != nullptr) base.build = static_cast<const BuildKey&>(*found);
  return base;
}

}  // namespace convwatch::server
