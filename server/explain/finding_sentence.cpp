#include <fmt/core.h>

#include "server/explain/phrases.h"
#include "server/explain/sentences.h"

namespace convwatch::server {
namespace {

using phrase::times;

std::string solver_clause(const Finding& finding) {
  const Solver& before = finding.before.solver;
  const Solver& after = finding.after.solver;
  if (after.id.empty()) return "";
  if (before.id.empty() || before.id == after.id) return " with solver " + phrase::solver(after);
  return fmt::format(" after moving from solver {} to {}", phrase::solver(before), phrase::solver(after));
}

std::string error_clause(const Snapshot& snapshot) {
  return snapshot.error ? fmt::format(" (error {})", phrase::error(*snapshot.error)) : "";
}

std::string_view slowdown_verb(Onset onset) {
  if (onset == Onset::creep) return "has crept to";
  return onset == Onset::correction ? "is correct again but" : "is";
}

std::string predicate(const Finding& finding) {
  const double ratio = finding.ratio.value_or(1);
  const std::string solver = solver_clause(finding);
  switch (finding.kind) {
    case FindingKind::slowdown:
    case FindingKind::broad_slowdown:
      return fmt::format("{} {} slower ({}){}", slowdown_verb(finding.onset), phrase::factor(ratio),
                         times(finding), solver);
    case FindingKind::speedup:
      return fmt::format("is {} faster ({}){}", phrase::factor(1 / ratio), times(finding), solver);
    case FindingKind::solver_change:
      return fmt::format("went from {}{}", times(finding), solver);
    case FindingKind::corrected:
      return fmt::format("is {} slower ({}) because it is now correct{}", phrase::factor(ratio),
                         times(finding), solver);
    case FindingKind::wrong_result:
      return fmt::format("gives a wrong result{}{}", error_clause(finding.after), solver);
    case FindingKind::accuracy_loss:
      return fmt::format("still passes, but its error grew from {} to {}{}",
                         phrase::error(finding.before.error.value_or(NumericalError{})),
                         phrase::error(finding.after.error.value_or(NumericalError{})), solver);
    case FindingKind::failure:
      return phrase::failure(finding.after.status.value_or(Status::error)) + solver;
    case FindingKind::missing:
      return "is missing from its suite's run";
    case FindingKind::slow_pick:
      return fmt::format("picks solver {}, which is {} slower than solver {}",
                         phrase::solver(finding.after.solver), phrase::factor(ratio),
                         phrase::solver(finding.before.solver));
    case FindingKind::wrong_candidate:
      return fmt::format("could pick solver {}, which gives a wrong result{}",
                         phrase::solver(finding.after.solver), error_clause(finding.after));
  }
  return "";
}

}  // namespace

std::string finding_sentence(const Finding& finding, std::string_view layer, std::string_view problem) {
  const std::string_view outcome = !finding.fixed_at      ? ""
                                   : finding.confirmed_at ? "Fixed: "
                                                          : "Not confirmed: ";
  return fmt::format("{}{} {}.", outcome, phrase::layer(layer, problem), predicate(finding));
}

}  // namespace convwatch::server
