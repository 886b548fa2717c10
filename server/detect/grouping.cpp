#include "server/detect/grouping.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <string>
#include <utility>

namespace convwatch::server {
namespace {

// More unrelated solver changes than this in one build have one cause after all, such as a new heuristic.
constexpr std::size_t kMostSolverIncidents = 3;

Cause cause_of(const Finding& finding) {
  switch (finding.kind) {
    case FindingKind::wrong_result:
    case FindingKind::accuracy_loss:
      return Cause::numerics;
    case FindingKind::failure:
      return Cause::failure;
    case FindingKind::missing:
      return Cause::missing;
    case FindingKind::slow_pick:
      return Cause::slow_pick;
    case FindingKind::wrong_candidate:
      return Cause::wrong_candidate;
    default:
      if (finding.onset == Onset::correction) return Cause::correction;
      return solver_changed(finding.before.solver, finding.after.solver) ? Cause::solver_change
                                                                         : Cause::slowdown;
  }
}

// Union-find over solver ids.
class SolverFamilies {
 public:
  void join(const std::string& a, const std::string& b) {
    const std::string root_a = family(a);
    const std::string root_b = family(b);
    if (root_a != root_b) parents_[std::max(root_a, root_b)] = std::min(root_a, root_b);
  }

  std::string family(const std::string& id) {
    std::string root = id;
    for (auto up = parents_.find(root); up != parents_.end(); up = parents_.find(root)) root = up->second;
    for (auto up = parents_.find(id); up != parents_.end();)
      up = parents_.find(std::exchange(up->second, root));
    return root;
  }

 private:
  std::map<std::string, std::string> parents_;
};

// Changes that share a solver, on either side, belong together.
std::vector<FindingGroup> split_by_solver(std::span<const Finding> findings,
                                          const std::vector<std::size_t>& members) {
  SolverFamilies families;
  for (const std::size_t i : members)
    families.join(findings[i].before.solver.id, findings[i].after.solver.id);
  std::map<std::string, std::vector<std::size_t>> by_family;
  for (const std::size_t i : members) by_family[families.family(findings[i].before.solver.id)].push_back(i);
  if (by_family.size() > kMostSolverIncidents) return {{Cause::solver_change, members}};
  std::vector<FindingGroup> groups;
  groups.reserve(by_family.size());
  for (auto& [family, related] : by_family) groups.push_back({Cause::solver_change, std::move(related)});
  return groups;
}

// Whether a finding could be a late sight of an earlier one, which began `gap` before it.
bool is_same_event(const Finding& earlier, const Finding& later, Timestamp::duration gap) {
  const Cause cause = cause_of(later);
  if (cause_of(earlier) != cause || (earlier.fixed_at && !earlier.confirmed_at)) return false;
  if (cause == Cause::solver_change) {
    const bool same_from = earlier.before.solver.id == later.before.solver.id;
    const bool same_to = earlier.after.solver.id == later.after.solver.id;
    return gap < kNight ? same_from || same_to : same_from && same_to;
  }
  return gap < kNight || (earlier.kind == FindingKind::broad_slowdown && later.kind == earlier.kind);
}

// The regressions by the rank of the build at which their incident begins.
std::map<std::size_t, std::vector<std::size_t>> by_first_build(std::span<const Finding> findings,
                                                               const Timeline& timeline) {
  std::multimap<std::size_t, std::size_t> in_order;
  for (std::size_t i = 0; i < findings.size(); ++i) {
    if (is_regression(findings[i].kind)) in_order.emplace(timeline.rank(findings[i].first_bad), i);
  }
  std::map<std::size_t, std::vector<std::size_t>> by_build;
  std::multimap<std::size_t, const Finding*> founders;
  for (const auto& [rank, index] : in_order) {
    const Finding& finding = findings[index];
    const Timestamp date = timeline.builds()[rank].date;
    const std::size_t earliest = std::max(timeline.first_from(date - kJoiningTime),
                                          finding.last_good ? timeline.rank(*finding.last_good) + 1 : 0);
    const auto end = founders.lower_bound(rank);
    const auto founder =
        std::find_if(founders.lower_bound(std::min(earliest, rank)), end, [&](const auto& earlier) {
          return is_same_event(*earlier.second, finding, date - timeline.builds()[earlier.first].date);
        });
    by_build[founder == end ? rank : founder->first].push_back(index);
    if (founder == end) founders.emplace(rank, &finding);
  }
  return by_build;
}

}  // namespace

std::vector<FindingGroup> group_findings(std::span<const Finding> findings, const Timeline& timeline) {
  std::vector<FindingGroup> groups;
  for (const auto& [rank, indexes] : by_first_build(findings, timeline)) {
    std::vector<Finding> together;
    together.reserve(indexes.size());
    for (const std::size_t index : indexes) together.push_back(findings[index]);
    for (FindingGroup& group : group_findings(together)) {
      for (std::size_t& member : group.members) member = indexes[member];
      std::ranges::sort(group.members);
      group.first_bad = timeline.builds()[rank].id;
      groups.push_back(std::move(group));
    }
  }
  return groups;
}

std::vector<FindingGroup> group_findings(std::span<const Finding> findings) {
  std::map<Cause, std::vector<std::size_t>> by_cause;
  for (std::size_t i = 0; i < findings.size(); ++i) {
    if (is_regression(findings[i].kind)) by_cause[cause_of(findings[i])].push_back(i);
  }
  std::vector<FindingGroup> groups;
  for (auto& [cause, members] : by_cause) {
    if (cause == Cause::solver_change) {
      std::ranges::move(split_by_solver(findings, members), std::back_inserter(groups));
    } else {
      groups.push_back({cause, std::move(members)});
    }
  }
  return groups;
}

}  // namespace convwatch::server
