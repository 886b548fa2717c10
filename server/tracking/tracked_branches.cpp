#include "server/tracking/tracked_branches.h"

#include <map>

#include "protocol/input_error.h"
#include "protocol/text.h"
#include "server/store/targets/histories.h"
#include "server/tracking/history_judgement.h"
#include "server/tracking/incidents/settle.h"
#include "server/tracking/reanalysis.h"

namespace convwatch::server {
namespace {

using Changes = std::map<std::string, Timestamp>;  // branches that have gained runs, and from when

// Takes the branches oldest first: those that have gained runs, and all that began after `changed` or after
// such a run.
void judge_branches(TargetSession& session, const Changes& gained, std::optional<Timestamp> changed) {
  const std::vector<BranchHistory> histories = read_histories(session.db(), session.target().id);
  if (histories.empty()) return;
  const std::string own = session.line().branch;
  for (const auto& [branch, start] : histories) {
    std::optional<Timestamp> from;
    if (const auto found = gained.find(branch); found != gained.end()) from = found->second;
    if (branch != own && start && changed && *changed <= *start)
      from = std::min(*start, from.value_or(*start));
    if (!from) continue;
    session.enter(branch);
    const Timestamp since = judge_anew(session, *from);
    settle(session, Announce::all);
    changed = std::min(since, changed.value_or(since));
  }
  session.enter(own);
  follow_default_branch(session.db(), session.target().id);
}

}  // namespace

void pass_on_to_later_branches(TargetSession& session, Timestamp from) {
  judge_branches(session, {}, from);
}

void set_branches(TargetSession& session, const BranchSettings& settings) {
  db::Connection& db = session.db();
  const Id target = session.target().id;
  take_on_backlog(session);
  const std::vector<std::string> globs = settings.tracked.value_or(session.target().tracked_branches);
  set_tracked_branches(db, target, globs);
  if (const auto& chosen = settings.default_branch) {
    if (!chosen->empty() && !is_tracked(globs, *chosen))
      throw InputError("default_branch: " + excerpt(*chosen) + " is neither main nor among tracked_branches");
    choose_default_branch(db, target, chosen->empty() ? std::nullopt : chosen);
  }
  Changes gained;
  for (const std::string& branch : branches_outside_history(db, target)) {
    if (!is_tracked(globs, branch)) continue;
    add_history(db, {target, branch});
    // A build's date may lie up to a night before that of a run which joins it.
    gained.emplace(branch, adopt_runs(db, {target, branch}) - kNight);
  }
  // A branch that names no base forks from the default one.
  judge_branches(session, gained, settings.default_branch ? std::optional(kBeforeAnyBuild) : std::nullopt);
}

}  // namespace convwatch::server
