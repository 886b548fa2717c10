#include "agent/import/miopen/solver_settings.h"

#include "workloads/input/scan.h"

namespace convwatch::agent {

void SolverSettings::read(const input::Line& line, bool is_command) {
  constexpr std::string_view kStem = "MIOPEN_DEBUG_";
  if (line.typed && has_output_) for_prompt_ = false;
  const std::string_view text = input::without_comment(line.text);
  for (auto at = text.find(kStem); at != std::string_view::npos; at = text.find(kStem, at + 1)) {
    std::string_view before = text.substr(0, at);
    before.remove_prefix(before.find_last_of(";&") + 1);
    std::string_view rest = text.substr(at);
    const std::string name(rest.substr(0, rest.find_first_of("= ;\"")));
    rest = input::trim(rest.substr(name.size()), " ");
    const bool is_assigned = input::consume(rest, "=") || input::contains(before, "setenv ");
    // PowerShell puts spaces around its sign; to sh, a space after it means no value.
    if (input::contains(before, "$env:")) rest = input::trim(rest);
    const std::string_view value = input::trim(rest.substr(0, rest.find_first_of(" ;")), "\"'");
    const bool is_cleared = value.empty() || (value == "0" && name.ends_with("ONLY_SOLVER"));
    const bool lasts =
        input::contains_any(before, {"export ", "set ", "setenv ", "$env:", "Remove-Item", "declare -x"});
    if (lasts && (!is_assigned || is_cleared) && !(input::contains(before, "export ") && !is_assigned)) {
      exported_.erase(name);
    } else if (lasts) {
      exported_.insert(name);
    }
    if (!is_assigned || is_cleared || (lasts && !is_command)) continue;
    const bool runs_script =
        !is_command && line.typed && input::contains(rest, " ") && !input::contains(rest, "=");
    (runs_script ? for_prompt_ : for_run_) = true;
    has_output_ = false;
  }
}

void SolverSettings::note_output() {
  for_run_ = false;
  has_output_ = true;
}

}  // namespace convwatch::agent
