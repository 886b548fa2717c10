#include "server/store/incidents/twins.h"

#include <algorithm>
#include <array>

#include "server/store/incidents/twin_evidence.h"

namespace convwatch::server {
namespace {

// Of an incident's findings. Twins nearly always share the first, so only other pairs need more.
constexpr std::array<std::int32_t, 2> kSampleSizes{1, 1'000};

struct Pair {
  const TwinCandidate* asked;
  const TwinCandidate* other;
  bool are_twins;
};

// A wrong result is no twin of a loss of accuracy, whose sentence or ruling would else stand for it.
bool may_be_twins(const TwinCandidate& a, const TwinCandidate& b) {
  if (a.cause != b.cause || a.is_wrong != b.is_wrong || a.branch != b.branch) return false;
  const auto apart = std::chrono::abs(a.began - b.began);
  if (a.cause == Cause::late)
    return apart <= kLateTogether && (a.target_id != b.target_id || a.suite != b.suite);
  return apart <= kJoiningTime && a.target_id != b.target_id;
}

// `f` and `g` are the beginnings of one problem in `a` and `b`. A target that did not run for some nights
// sees the event late, which shows in that its last good build lies before the other's first bad one.
bool show_one_event(const TwinCandidate& a, const Beginning& f, const TwinCandidate& b, const Beginning& g) {
  const bool shares_solver = f.solver_before == g.solver_before || f.solver_after == g.solver_after;
  if (a.cause == Cause::solver_change && !shares_solver) return false;
  if (std::chrono::abs(a.began - b.began) < kNight || a.label == b.label) return true;
  const std::optional<Timestamp>& last_good = (a.began > b.began ? f : g).last_good;
  return !last_good || *last_good + std::chrono::days(1) <= std::min(a.began, b.began) + kNight;
}

// Looks for a shared problem in the pairs that are not yet known to be twins.
void match_findings(db::Connection& db, std::vector<Pair>& pairs, std::int32_t sample_size) {
  std::vector<Pair*> open;
  std::vector<std::int64_t> asked;
  for (Pair& pair : pairs) {
    if (pair.are_twins) continue;
    open.push_back(&pair);
    if (asked.empty() || asked.back() != pair.asked->id) asked.push_back(pair.asked->id);
  }
  if (open.empty()) return;
  Beginnings samples = sample_beginnings(db, asked, sample_size);
  std::map<std::int64_t, std::set<std::string_view>> wanted;
  for (const Pair* pair : open) {
    auto& problems = wanted[pair->other->id];
    for (const auto& [problem, beginning] : samples[pair->asked->id]) problems.insert(problem);
  }
  Beginnings others = read_beginnings(db, wanted);
  for (Pair* pair : open) {
    const auto& theirs = others[pair->other->id];
    pair->are_twins = std::ranges::any_of(samples[pair->asked->id], [&](const auto& ours) {
      const auto [first, last] = theirs.equal_range(ours.first);
      return std::any_of(first, last, [&](const auto& same) {
        return show_one_event(*pair->asked, ours.second, *pair->other, same.second);
      });
    });
  }
}

}  // namespace

std::map<std::int64_t, std::vector<Twin>> read_twins(db::Connection& db,
                                                     std::span<const std::int64_t> incidents,
                                                     const std::vector<std::string>& visible) {
  if (incidents.empty()) return {};
  const std::vector<TwinCandidate> candidates = read_twin_candidates(db, incidents, visible);
  std::vector<Pair> pairs;
  for (const TwinCandidate& a : candidates) {
    if (!a.is_asked) continue;
    for (const TwinCandidate& b : candidates) {
      if (b.is_visible && may_be_twins(a, b)) pairs.push_back({&a, &b, a.cause == Cause::late});
    }
  }
  for (const std::int32_t size : kSampleSizes) match_findings(db, pairs, size);
  std::map<std::int64_t, std::vector<Twin>> twins;
  for (const Pair& pair : pairs) {
    if (pair.are_twins) twins[pair.asked->id].push_back(static_cast<const Twin&>(*pair.other));
  }
  return twins;
}

}  // namespace convwatch::server
