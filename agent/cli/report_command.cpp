#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "agent/cli/commands.h"
#include "agent/cli/console.h"
#include "agent/cli/publisher.h"
#include "agent/client/api.h"
#include "agent/report/branch_report.h"
#include "agent/report/period_report.h"

namespace convwatch::agent {
namespace {

// A glob that matches no target stays as it is in a branch's report, which then calls it unchecked.
std::vector<std::string> chosen_targets(const Http& server, const ReportCommand& command) {
  const auto all = api::targets(server);
  std::set<std::string> chosen;
  if (command.targets.empty()) {
    for (const auto& [name, former] : all) chosen.insert(name);
  }
  for (const std::string& glob : command.targets) {
    const auto matches = [&](const std::string& name) { return glob_match(glob, name); };
    bool matched = false;
    for (const auto& [name, former] : all) {
      if (!matches(name) && std::ranges::none_of(former, matches)) continue;
      chosen.insert(name);
      matched = true;
    }
    if (matched) continue;
    if (command.since) throw InputError("--target: the server has no target " + excerpt(glob));
    chosen.insert(glob);
  }
  return {chosen.begin(), chosen.end()};
}

std::string note_on_token(const Http& server, Markup markup) {
  const std::vector<std::string> globs = api::read_limits(server);
  if (globs.empty()) return "";
  Page page(markup);
  page.line(fmt::format("WARNING: the token may read only {}, so this says nothing of other targets.",
                        fmt::join(globs, ", ")));
  return "\n" + page.str();
}

Markup markup_of(const ReportCommand& command) {
  const ReportFormat usual = command.since ? ReportFormat::text : ReportFormat::markdown;
  return command.format.value_or(usual) == ReportFormat::text ? Markup::text : Markup::markdown;
}

}  // namespace

Exit execute(const ReportCommand& command) {
  if (command.branch.empty() && !command.since)
    throw InputError("report needs --branch NAME or --since DATE");
  const Http server = connect(command.server);
  const std::vector<std::string> targets = chosen_targets(server, command);
  const std::string note = note_on_token(server, markup_of(command));
  if (command.since) {
    Page page(markup_of(command));
    report_period(page, server, targets, *command.since);
    print(page.str() + note);
    return Exit::pass;
  }
  const BranchCheck check = check_branch(
      server, targets, command.targets.empty() ? RetiredTargets::leave_out : RetiredTargets::count,
      command.branch, command.commit);
  print(branch_report(check, markup_of(command), server) + note);
  if (!command.check || check.outcome == Checked::pass) return Exit::pass;
  return check.outcome == Checked::unchecked ? Exit::cannot_run : Exit::regression;
}

}  // namespace convwatch::agent
