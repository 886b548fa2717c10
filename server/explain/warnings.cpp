#include "server/explain/warnings.h"

#include <fmt/core.h>

#include "protocol/fields/shard.h"
#include "server/explain/phrases.h"

namespace convwatch::server {
namespace {

std::string how_to_track(std::string_view branch) {
  return fmt::format("track it: add {} to the target's tracked_branches, with PATCH /api/v1/targets.",
                     phrase::name(std::string(branch)));
}

std::optional<std::string> baseline_warning(const Run& run, const RunCircumstances& of) {
  if (of.results == 0 && shard_of(run)) return std::nullopt;  // a small suite leaves some shards empty
  if (of.results == 0) return "The run has no results, so nothing was checked.";
  if (of.baseline.compared > 0) {
    if (2 * of.baseline.compared >= of.results) return std::nullopt;
    return fmt::format(
        "Only {} of {} results have an earlier correct one, so the other times were not judged.",
        of.baseline.compared, of.results);
  }
  if (of.base.too_early) {
    return fmt::format("No time was judged: the date of the base lies before the first build of target {}.",
                       phrase::name(run.target));
  }
  if (of.tracked) {
    return fmt::format("No time was judged: target {} has no earlier correct result for these problems.",
                       phrase::name(run.target));
  }
  const std::optional<BuildKey>& base = of.base.build;
  return fmt::format(
      "No time was judged: branch {} is held against {}, where target {} has no earlier correct result for "
      "these problems.{}",
      phrase::name(run.branch), phrase::name(base ? base->branch : std::string(kMainBranch)),
      phrase::name(run.target),
      base ? ""
           : " If the branch has nightlies of its own, " + how_to_track(run.branch) +
                 " If they run on another, track that one.");
}

std::optional<std::string> base_warning(const Run& run, const RunCircumstances& of) {
  if (of.base.doubt == BaseDoubt::none) return std::nullopt;
  std::string instead;
  if (of.baseline.build) {
    instead = ", so the run was judged against build " + phrase::name(*of.baseline.build);
    if (of.baseline.branch != kMainBranch) instead += " of " + phrase::name(of.baseline.branch);
  }
  if (of.base.doubt == BaseDoubt::unknown_branch) {
    const std::string branch = ancestry_of(run).branch;
    return fmt::format("base_branch {} has no history{}.{}", phrase::name(branch), instead,
                       of.base_branch_tracked ? " Its first nightly will give it one."
                                              : " To give it one, " + how_to_track(branch));
  }
  const std::string what = run.build.base.empty()
                               ? "None of base_ancestors is a commit"
                               : "build.base " + phrase::name(run.build.base) + " is no label or commit";
  return fmt::format(
      "{} on main or a tracked branch{}. With base_date (--base-date), the nearest build before it is used.",
      what, instead);
}

}  // namespace

std::vector<std::string> warnings_for(const Run& run, const RunCircumstances& of) {
  std::vector<std::string> warnings;
  if (of.from_the_future) {
    warnings.push_back(fmt::format("build.date {} is in the future, so the run is ordered by its arrival.",
                                   format_timestamp(run.build.date)));
  }
  if (of.retest) {
    warnings.push_back(
        fmt::format("This is a retest of build {}, which newer builds have followed: it is evidence about "
                    "that build, and says "
                    "nothing of the newest.",
                    phrase::name(run.build.label)));
  }
  if (auto warning = base_warning(run, of)) warnings.push_back(std::move(*warning));
  if (auto warning = baseline_warning(run, of)) warnings.push_back(std::move(*warning));
  if (of.suite_is_late) {
    warnings.emplace_back(
        "A shard or a nightly of this suite did not arrive, and its incident is still open. This verdict is "
        "of this shard alone.");
  }
  if (!of.lost_gains.empty()) {
    warnings.push_back(
        fmt::format("The base shows a speedup that is not confirmed yet, and this run lacks it: {}. The "
                    "verdict goes by the "
                    "level from before it; `ab` against the base can tell whether the branch undoes it.",
                    phrase::list(of.lost_gains)));
  }
  if (of.slower_on_strange_card > 0) {
    warnings.push_back(fmt::format(
        "The run is slower than its baseline in {}, but on a card that no recent nightly has used, "
        "which may explain it. `ab` against the base can tell.",
        phrase::counted(of.slower_on_strange_card, "result")));
  }
  if (!of.former_default.empty()) {
    warnings.push_back(
        fmt::format("With this run, main replaces {0} as the target's default branch, which pull requests "
                    "are judged against. "
                    "If the run lacked its --branch, exclude it; or set default_branch to {0}, with PATCH "
                    "/api/v1/targets.",
                    phrase::name(of.former_default)));
  }
  if (of.excused_faults > 0 && !of.deferred) {
    warnings.push_back(
        fmt::format("The run has {} that a later build has fixed or a person has dismissed, so the verdict "
                    "leaves {} out.",
                    phrase::counted(static_cast<std::size_t>(of.excused_faults), "wrong or crashed result"),
                    of.excused_faults == 1 ? "it" : "them"));
  }
  if (of.deferred)
    warnings.emplace_back("The run lies far back in the history, and will be analysed in the background.");
  if (of.findings_left_out > 0) {
    warnings.push_back(fmt::format("{} more findings are left out of this answer; `findings_url` lists all.",
                                   of.findings_left_out));
  }
  if (!of.renamed_to.empty()) {
    warnings.push_back(fmt::format("Target {} has been renamed, so this run joined {}; use that name.",
                                   phrase::name(run.target), phrase::name(of.renamed_to)));
  }
  return warnings;
}

}  // namespace convwatch::server
