// Conditions that either hold or do not. Each is one finding for as long as it lasts.
#include <algorithm>
#include <utility>

#include "server/detect/rules.h"

namespace convwatch::server {
namespace {

bool is_open(const SeriesState& state, FindingKind kind) {
  return std::ranges::count(state.conditions, kind, &Finding::kind) > 0;
}

void open(SeriesState& state, Step& step, Finding finding) {
  step.confirm(finding);
  state.conditions.push_back(std::move(finding));
}

void open_once(SeriesState& state, Step& step, FindingKind kind, Snapshot after) {
  if (!is_open(state, kind)) open(state, step, step.begin(kind, state, std::move(after)));
}

void close(SeriesState& state, Step& step, FindingKind kind) {
  for (Finding& finding : state.conditions) {
    if (finding.kind == kind) step.fix(finding);
  }
  std::erase_if(state.conditions, [&](const Finding& finding) { return finding.kind == kind; });
}

template <class Predicate>
const Observation* find_run(Runs runs, Predicate matches) {
  const auto found = std::ranges::find_if(runs, [&](const Observation* run) { return matches(run->status); });
  return found == runs.end() ? nullptr : *found;
}

// A problem that a library or a card could never run is a skip.
bool is_failure(const SeriesState& state, Status status) {
  if (status == Status::unsupported || status == Status::out_of_memory) return state.last_good.has_value();
  return status != Status::ok && status != Status::wrong;
}

}  // namespace

void judge_status(SeriesState& state, Step& step, Runs runs) {
  if (runs.empty()) {
    if (state.last_good || state.wrong) open_once(state, step, FindingKind::missing, {});
    return;
  }
  close(state, step, FindingKind::missing);
  const Observation* correct = find_run(runs, [](Status status) { return status == Status::ok; });
  const Observation* wrong = find_run(runs, [](Status status) { return status == Status::wrong; });
  const Observation* failed = find_run(runs, [&](Status status) { return is_failure(state, status); });

  // A correct rerun does not excuse a wrong result: races come and go.
  if (wrong != nullptr) {
    open_once(state, step, FindingKind::wrong_result, snapshot_of(*wrong));
    state.wrong = snapshot_of(*wrong);
  } else if (correct != nullptr || runs.front()->status == Status::unsupported) {
    close(state, step, FindingKind::wrong_result);
  }

  if (failed != nullptr) open_once(state, step, FindingKind::failure, snapshot_of(*failed));
  if (failed == nullptr || correct != nullptr || wrong != nullptr) close(state, step, FindingKind::failure);
}

void judge_wrong_candidates(SeriesState& state, Step& step, Runs runs) {
  if (std::ranges::none_of(runs, &Observation::has_candidates)) return;
  bool any_wrong = false;
  bool raised = false;
  for (const Observation* run : runs) {
    // A wrong candidate is not mended by being picked.
    any_wrong = any_wrong || run->status == Status::wrong || !run->wrong_candidates.empty();
    for (const Alternative& candidate : run->wrong_candidates) {
      // Solvers stay known until none is wrong, so one that is wrong now and then is reported once.
      if (std::ranges::count(state.wrong_candidates, candidate.solver.id) > 0) continue;
      state.wrong_candidates.push_back(candidate.solver.id);
      if (std::exchange(raised, true)) continue;
      const auto time_ms = candidate.time_ms > 0 ? std::optional(candidate.time_ms) : std::nullopt;
      Finding finding = step.begin(FindingKind::wrong_candidate, state,
                                   {Status::wrong, time_ms, candidate.solver, candidate.error});
      finding.before = snapshot_of(*run);
      open(state, step, finding);
    }
  }
  if (any_wrong) return;
  close(state, step, FindingKind::wrong_candidate);
  state.wrong_candidates.clear();
}

}  // namespace convwatch::server
