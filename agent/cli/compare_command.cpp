#include <fmt/format.h>

#include <algorithm>

#include "agent/cli/console.h"
#include "agent/cli/publisher.h"
#include "agent/cli/run_files.h"
#include "agent/client/api.h"
#include "agent/report/comparison_report.h"
#include "protocol/counted.h"

namespace convwatch::agent {
namespace {

ComparedRun from_file(const std::string& path) {
  Run run = load_run(path);
  return {path, std::move(run.environment), summarize(run.results)};
}

std::pair<ComparedRun, ComparedRun> load_sides(const CompareCommand& command) {
  if (command.server.url.empty()) return {from_file(command.base), from_file(command.head)};
  const std::string suffix = command.targets ? "_target" : command.target.empty() ? "" : "_build";
  return api::compare(connect(command.server), {{"base" + suffix, command.base},
                                                {"head" + suffix, command.head},
                                                {"target", command.target},
                                                {"suite", command.suite},
                                                {"base_branch", command.base_branch},
                                                {"head_branch", command.head_branch}});
}

// Named layers add up to a training step. The keys of a find-db do not, and its large shapes would drown the
// rest.
Ranking default_ranking(const ComparedRun& run) {
  const auto is_named = [](const ResultSummary& result) { return !result.layer.empty(); };
  return std::ranges::any_of(run.results, is_named) ? Ranking::by_difference : Ranking::by_ratio;
}

// A pass must not be taken to cover them.
void name_gaps(const ComparedRun& base, const Comparison& comparison) {
  const auto warn = [](std::size_t count, std::string_view noun, std::string_view why) {
    if (count > 0) say(fmt::format("--fail-above did not check {} {}", counted(count, noun), why));
  };
  warn(base.own_suites.size(), "suite", "that only the base has");
  warn(comparison.count(Change::removed), "problem", "that only the base has");
  warn(comparison.count(Change::added), "problem", "that only the head has");
}

}  // namespace

Exit execute(const CompareCommand& command) {
  const auto [base, head] = load_sides(command);
  const Comparison comparison =
      compare_results(base.results, head.results, command.ranking.value_or(default_ranking(head)));
  if (command.format == CompareFormat::json) {
    print(comparison_json(comparison));
  } else {
    Page page(command.format == CompareFormat::markdown ? Markup::markdown : Markup::text);
    report_comparison(page, base, head, comparison, static_cast<std::size_t>(command.top));
    print(page.str());
  }
  if (!command.fail_above) return Exit::pass;
  const std::size_t worse = comparison.count_slower_than(*command.fail_above) +
                            comparison.count(Change::broken) + comparison.count(Change::emptied);
  if (worse > 0) return Exit::regression;
  name_gaps(base, comparison);
  if (!base.missing_shards.empty() || !head.missing_shards.empty()) {
    say("--fail-above: a shard has not arrived, so its problems were not checked");
    return Exit::cannot_run;
  }
  if (comparison.compared > 0) return Exit::pass;
  say("--fail-above: no problem has a time on both sides, so nothing was checked");
  return Exit::cannot_run;
}

}  // namespace convwatch::agent
