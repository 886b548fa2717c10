// Solvers that were not picked, and are wrong.
#include <algorithm>
#include <utility>

#include "server/detect/rules/rules.h"

namespace convwatch::server {
namespace {

struct WrongSolver {
  Snapshot result;
  const Observation* beside;  // the pick; null if it is the pick itself
};

// The worst first.
std::vector<WrongSolver> wrong_solvers(Runs runs) {
  std::vector<WrongSolver> found;
  for (const Observation* run : runs) {
    // A wrong candidate is not mended by being picked.
    if (run->status == Status::wrong) found.push_back({snapshot_of(*run), nullptr});
    for (const Alternative& candidate : run->wrong_candidates) {
      const auto time_ms = candidate.time_ms > 0 ? std::optional(candidate.time_ms) : std::nullopt;
      found.push_back({{Status::wrong, time_ms, candidate.solver, candidate.error}, run});
    }
  }
  std::ranges::stable_sort(found, {}, [](const WrongSolver& wrong) {
    return std::pair(-size_of(wrong.result.error), std::string_view(wrong.result.solver.id));
  });
  return found;
}

bool holds(const WrongCandidates& open, const WrongSolver& wrong) {
  return std::ranges::count(open.solvers, wrong.result.solver.id) > 0;
}

// Whether the build tried the solver without showing that it is right now.
bool leaves_open(Runs runs, const Finding& finding, const std::string& solver) {
  const auto in_doubt = [&](const Unproven& tried) {
    return tried.solver == solver && (tried.status != Status::ok || was_verified(finding));
  };
  return std::ranges::any_of(runs, [&](const Observation* run) {
    return std::ranges::any_of(run->unproven_candidates, in_doubt) ||
           (is_unproven(run->status, run->error) && in_doubt({run->solver.id, run->status}));
  });
}

}  // namespace

void judge_wrong_candidates(SeriesState& state, Step& step, Runs runs) {
  if (std::ranges::none_of(runs, &Observation::has_candidates)) return;
  const std::vector<WrongSolver> found = wrong_solvers(runs);
  bool raised = false;
  for (const WrongSolver& wrong : found) {
    const auto has_it = [&](const WrongCandidates& open) { return holds(open, wrong); };
    if (wrong.beside == nullptr || std::ranges::any_of(state.candidates, has_it)) continue;
    if (!raised && state.candidates.size() < kMostOpen) {
      Finding finding = state.begin(FindingKind::wrong_candidate, step.build, wrong.result);
      finding.before = snapshot_of(*wrong.beside);
      step.confirm(finding);
      state.candidates.push_back({std::move(finding)});
      raised = true;
    }
    state.candidates.back().solvers.push_back(wrong.result.solver.id);
  }

  for (WrongCandidates& open : state.candidates) {
    std::erase_if(open.solvers, [&](const std::string& id) {
      return std::ranges::none_of(found,
                                  [&](const WrongSolver& wrong) { return wrong.result.solver.id == id; }) &&
             !leaves_open(runs, open.finding, id);
    });
    const auto worst =
        std::ranges::find_if(found, [&](const WrongSolver& wrong) { return holds(open, wrong); });
    if (open.solvers.empty()) {
      step.fix(open.finding);
    } else if (worst != found.end() && is_another_fault(open.finding.present(), worst->result)) {
      step.follow(open.finding, worst->result);
    }
  }
  std::erase_if(state.candidates,
                [](const WrongCandidates& open) { return open.finding.fixed_at.has_value(); });
}

}  // namespace convwatch::server
