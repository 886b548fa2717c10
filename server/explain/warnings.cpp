#include "server/explain/warnings.h"

#include <fmt/core.h>

#include "server/explain/phrases.h"

namespace convwatch::server {
namespace {

std::optional<std::string> baseline_warning(const Run& run, const RunCircumstances& of) {
  if (of.results == 0) return "The run has no results, so nothing was checked.";
  if (of.baseline.compared > 0) {
    if (2 * of.baseline.compared >= of.results) return std::nullopt;
    return fmt::format(
        "Only {} of {} results have an earlier correct one, so the other times were not judged.",
        of.baseline.compared, of.results);
  }
  if (run.branch == kMainBranch) {
    return fmt::format("No time was judged: target {} has no earlier correct result for these problems.",
                       phrase::name(run.target));
  }
  return fmt::format(
      "No time was judged: branch {} is held against main, where target {} has no earlier correct result for "
      "these "
      "problems.",
      phrase::name(run.branch), phrase::name(run.target));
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
  if (of.base_unknown) {
    warnings.push_back(fmt::format(
        "build.base {} is no label or commit on main{}.", phrase::name(run.build.base),
        of.baseline.build ? ", so the run was judged against build " + phrase::name(*of.baseline.build)
                          : ""));
  }
  if (auto warning = baseline_warning(run, of)) warnings.push_back(std::move(*warning));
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
  return warnings;
}

}  // namespace convwatch::server
