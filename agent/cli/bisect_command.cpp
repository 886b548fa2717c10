#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "agent/bisect/bisect.h"
#include "agent/cli/commands.h"
#include "agent/cli/console.h"
#include "agent/report/cells.h"
#include "agent/runner/runner.h"

namespace convwatch::agent {
namespace {

// Runs one problem on one library build after another, each time in a new process.
class Tester {
 public:
  explicit Tester(const BisectCommand& command) : command_(command) {
    const Suite suite = load_suite(command.problem, command.layers);
    if (suite.layers.size() != 1) {
      throw InputError(
          fmt::format("bisect takes one problem, but {} has {}; narrow it with --layer and --direction",
                      excerpt(command.problem), suite.layers.size()));
    }
    layer_ = suite.layers[0];
  }

  // The fastest of `tries`, since a disturbance only ever adds time. Throws CannotRun.
  ResultSummary measure(const std::string& library, int tries) const {
    Setup setup = command_.setup;
    setup.library = library;
    std::optional<ResultSummary> best;
    for (int i = 0; i < tries; ++i) {
      ResultSummary result = summarize(Runner(setup, interrupted()).run(layer_, command_.job).value());
      if (!result.time_ms) return result;
      if (!best || result.time_ms < best->time_ms) best = std::move(result);
    }
    return best.value();
  }

  Health test(const std::string& library, const Symptom& symptom) const {
    try {
      ResultSummary result = measure(library, 1);
      // One wrong step sends the whole search astray, so a slow build has to be slow again.
      if (symptom.slower_than_ms && judge(result, symptom) == Health::bad)
        result = measure(library, kTries - 1);
      const Health health = judge(result, symptom);
      report(library, name_of(health), result);
      return health;
    } catch (const CannotRun& error) {
      print(one_line(fmt::format("{}: cannot test ({})", library, error.what())) + "\n");
      return Health::untestable;
    }
  }

  static void report(const std::string& library, std::string_view role, const ResultSummary& result) {
    print(one_line(fmt::format("{}: {} ({}{}{})", library, role, outcome_label(result),
                               result.solver.id.empty() ? "" : ", solver ", solver_label(result.solver))) +
          "\n");
  }

  static constexpr int kTries = 3;

 private:
  const BisectCommand& command_;
  Layer layer_;
};

Exit judge_for_git(const BisectCommand& command, const Tester& tester) {
  Symptom symptom;
  if (command.good_ms) symptom.slower_than_ms = *command.good_ms * command.min_ratio;
  const Health health = tester.test(command.setup.library, symptom);
  return health == Health::good ? Exit::pass : health == Health::bad ? Exit::regression : Exit::skip_commit;
}

Exit search(const BisectCommand& command, const Tester& tester) {
  const std::vector<std::string>& builds = command.libraries;
  const ResultSummary oldest = tester.measure(builds.front(), Tester::kTries);
  Tester::report(builds.front(), "oldest", oldest);
  const ResultSummary newest = tester.measure(builds.back(), Tester::kTries);
  Tester::report(builds.back(), "newest", newest);
  const std::optional<Symptom> symptom = find_symptom(oldest, newest, command.min_ratio);
  if (!symptom) {
    if (oldest.status != Status::ok) throw CannotRun("the oldest build is not good; start from an older one");
    print(fmt::format("No bad build: the newest is correct and less than {}x slower than the oldest.\n",
                      command.min_ratio));
    return Exit::pass;
  }

  const auto [good, bad] =
      bisect(builds.size(), [&](std::size_t i) { return tester.test(builds[i], *symptom); });
  print("\nLast good build: " + one_line(builds[good]) + "\n");
  print("First bad build: " + one_line(builds[bad]) + "\n");
  for (std::size_t i = good + 1; i < bad; ++i) print("  or, untested:  " + one_line(builds[i]) + "\n");
  return Exit::regression;
}

}  // namespace

Exit execute(const BisectCommand& command) {
  const bool for_git = !command.setup.library.empty();
  if (for_git ? !command.libraries.empty() : command.libraries.size() < 2) {
    throw InputError(
        "bisect takes two or more library files, oldest first, or --library alone for `git bisect run`");
  }
  if (command.good_ms && !for_git)
    throw InputError("--good-ms goes with --library; in a list the oldest build sets it");
  const Tester tester(command);
  return for_git ? judge_for_git(command, tester) : search(command, tester);
}

}  // namespace convwatch::agent
