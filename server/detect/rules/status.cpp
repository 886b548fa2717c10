// Conditions that either hold or do not. Each is one finding for as long as it lasts.
#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "server/detect/rules/rules.h"

namespace convwatch::server {
namespace {

constexpr double kAnotherError = 2;  // a factor

// The library or the card declined the problem, which is a lesser matter than breaking on it.
bool is_refusal(std::optional<Status> status) {
  return status == Status::unsupported || status == Status::out_of_memory;
}

int severity(Status status) {
  switch (status) {
    case Status::crashed:
      return 5;
    case Status::timeout:
      return 4;
    case Status::error:
      return 3;
    case Status::out_of_memory:
      return 2;
    case Status::unsupported:
      return 1;
    default:
      return 0;
  }
}

// Opens a condition, or lets the open one that `matches` follow the fault.
template <class Predicate>
void hold(SeriesState& state, Step& step, FindingKind kind, const Snapshot& fault, Predicate matches) {
  for (auto open = state.conditions.rbegin(); open != state.conditions.rend(); ++open) {
    if (open->kind != kind || !matches(*open)) continue;
    if (is_another_fault(open->present(), fault)) step.follow(*open, fault);
    return;
  }
  step.confirm(state.conditions.emplace_back(state.begin(kind, step.build, fault)));
}

template <class Predicate>
void close(SeriesState& state, Step& step, FindingKind kind, Predicate matches) {
  for (Finding& finding : state.conditions) {
    if (finding.kind == kind && matches(finding)) step.fix(finding);
  }
  std::erase_if(state.conditions, [](const Finding& finding) { return finding.fixed_at.has_value(); });
}

bool any(const Finding& /*finding*/) {
  return true;
}

// Whether these may be just the runs that a fault spared the build before, by picking another solver. They
// then say nothing of its end.
bool were_spared(const SeriesState& state, Runs runs, const Finding& open) {
  return runs.size() <= state.dissent && std::ranges::all_of(runs, [&](const Observation* run) {
           return solver_changed(open.present().solver, run->solver);
         });
}

void judge_failure(SeriesState& state, Step& step, Runs runs, const Observation& worst, bool ran) {
  // A problem that a library or a card could never run is a skip.
  const bool expected = state.last_good || state.wrong || state.holds(FindingKind::failure);
  const bool refused = is_refusal(worst.status);
  if (severity(worst.status) > 0 && (!refused || expected)) {
    hold(state, step, FindingKind::failure, snapshot_of(worst),
         [&](const Finding& open) { return refused || !is_refusal(open.after.status); });
  }
  if (!ran) return;
  // A run that works excuses a timeout or a lack of memory, which other users can cause, but no crash.
  close(state, step, FindingKind::failure, [&](const Finding& open) {
    if (is_refusal(open.after.status)) return true;
    return worst.status != Status::crashed &&
           !(open.present().status == Status::crashed && were_spared(state, runs, open));
  });
}

}  // namespace

double size_of(const std::optional<NumericalError>& error) {
  if (!error) return -1;
  return std::isnan(error->value) ? std::numeric_limits<double>::infinity() : error->value;
}

bool was_verified(const Finding& finding) {
  return finding.after.error || finding.present().error;
}

bool is_another_fault(const Snapshot& before, const Snapshot& after) {
  if (before.status != after.status || solver_changed(before.solver, after.solver)) return true;
  if (before.solver.id.empty() && !after.solver.id.empty()) return true;
  const double was = size_of(before.error);
  const double is = size_of(after.error);
  if (std::isinf(was) || std::isinf(is)) return was != is;
  return is >= 0 && is != was && std::max(is, was) >= kAnotherError * std::min(is, was);
}

void judge_status(SeriesState& state, Step& step, Runs runs) {
  if (runs.empty()) {
    if (state.last_good || state.wrong) hold(state, step, FindingKind::missing, {}, any);
    return;
  }
  close(state, step, FindingKind::missing, any);
  const Observation* wrong = nullptr;
  bool correct = false;
  bool verified = false;
  for (const Observation* run : runs) {
    correct = correct || run->status == Status::ok;
    verified = verified || (run->status == Status::ok && run->error);
    if (run->status != Status::wrong) continue;
    // Between equals, time must not choose: it would choose anew each night.
    const auto rank = [](const Observation* of) {
      return std::pair(size_of(of->error), std::string_view(of->solver.id));
    };
    if (wrong == nullptr || rank(run) > rank(wrong)) wrong = run;
  }
  const Observation& worst =
      *std::ranges::max(runs, {}, [](const Observation* run) { return severity(run->status); });

  // A correct rerun does not excuse a wrong result: races come and go. A problem that is now unsupported
  // gives none any more, and is a failure instead.
  if (wrong != nullptr) {
    hold(state, step, FindingKind::wrong_result, snapshot_of(*wrong), any);
    state.wrong = snapshot_of(*wrong);
  } else if (correct || worst.status == Status::unsupported) {
    close(state, step, FindingKind::wrong_result, [&](const Finding& open) {
      return (!correct || verified || !was_verified(open)) && !were_spared(state, runs, open);
    });
  }
  judge_failure(state, step, runs, worst, correct || wrong != nullptr);
}

}  // namespace convwatch::server
