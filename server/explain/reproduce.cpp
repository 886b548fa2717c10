#include "server/explain/reproduce.h"

#include <cstring>

#include "protocol/ops/driver_command.h"
#include "protocol/ops/facts.h"
#include "protocol/step_key.h"
#include "protocol/text.h"

namespace convwatch::server {

Commands commands_for(const Finding& finding, std::string_view library, const Result& result) {
  Commands commands;
  if (one_line(result.reproduce) == result.reproduce) commands.reproduce = result.reproduce;
  if (is_step_key(result.problem) || !facts_of(result.problem).known) return commands;

  // A change of speed is reproduced with the library's own pick, and a fault with the solver that has it.
  const bool is_fault = finding.kind != FindingKind::slowdown && finding.kind != FindingKind::slow_pick;
  const std::string solver = is_fault ? one_line(finding.after.solver.id) : "";
  // The result's own command is for the pick alone.
  if (commands.reproduce.empty() || finding.kind == FindingKind::wrong_candidate ||
      finding.kind == FindingKind::slow_pick) {
    commands.reproduce = "convwatch-agent run " + result.problem;
    if (!solver.empty()) commands.reproduce += " --solver " + shell_word(solver);
    if (finding.kind == FindingKind::slow_pick) commands.reproduce += " --all-solvers";
  }
  if (library.empty() || strcasestr(std::string(library).c_str(), "miopen") != nullptr)
    commands.driver = driver_command_of(result.problem, solver);
  return commands;
}

}  // namespace convwatch::server
