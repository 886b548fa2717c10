#include <fmt/format.h>

#include "agent/bisect/bisect.h"
#include "agent/cli/commands.h"
#include "agent/cli/console.h"
#include "agent/pairing/experiment.h"
#include "agent/report/cells.h"
#include "agent/runner/runner.h"

namespace convwatch::agent {
namespace {

// Runs one problem on one library build after another, each time in new processes.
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

  // Throws CannotRun, as does pair().
  ResultSummary measure(const std::string& library) const {
    return summarize(Runner(side(library).setup, interrupted()).run(layer_, command_.job).value());
  }

  // Until it is clear on which side of `limit` the library lies. A wrong result still has a time: the last
  // fast build may well be a wrong one.
  pairing::PairedLayer pair(const std::string& good, const std::string& library, double limit) const {
    const pairing::Experiment experiment{.base = side(good),
                                         .head = side(library),
                                         .layers = {layer_},
                                         .questions = {.margins = {limit}, .limit = limit},
                                         .budget = command_.time_budget,
                                         .times_wrong_results = true};
    pairing::Answer answer = pairing::run(experiment, interrupted());
    if (!answer.cut_short.empty()) throw CannotRun(answer.cut_short);
    return std::move(answer.layers.at(0));
  }

  // A symptom of time needs the good build.
  Health test(const std::string& library, const Symptom& symptom, const std::string& good) const {
    try {
      return symptom.slower_than_ratio ? test_in_turns(library, good, *symptom.slower_than_ratio)
                                       : test_alone(library, symptom);
    } catch (const CannotRun& error) {
      print(one_line(fmt::format("{}: cannot test ({})", library, error.what())) + "\n");
      return Health::untestable;
    }
  }

  static void report(const std::string& library, std::string_view role, const ResultSummary& result,
                     const std::optional<pairing::Estimate>& estimate = {}) {
    print(one_line(fmt::format("{}: {} ({}{}{}{}{})", library, role, outcome_label(result),
                               result.solver.id.empty() ? "" : ", solver ", solver_label(result.solver),
                               estimate ? "; " : "", estimate ? ratio_label(*estimate) : "")) +
          "\n");
  }

 private:
  static std::string ratio_label(const PairedRatio& paired) {
    return fmt::format("{:.3g}x the good build's time, between {:.3g}x and {:.3g}x", paired.ratio, paired.low,
                       paired.high);
  }

  pairing::Side side(const std::string& library) const {
    pairing::Side side{command_.setup, command_.job};
    side.setup.library = library;
    return side;
  }

  Health test_in_turns(const std::string& library, const std::string& good, double limit) const {
    const pairing::PairedLayer paired = pair(good, library, limit);
    const Health health = paired.estimate ? judge(*paired.estimate, limit) : Health::untestable;
    report(library, name_of(health), summarize(paired.head.value()), paired.estimate);
    return health;
  }

  Health test_alone(const std::string& library, const Symptom& symptom) const {
    constexpr int kTries = 3;
    ResultSummary result = measure(library);
    // One wrong step sends the whole search astray, and a disturbance only ever adds time.
    for (int i = 1; i < kTries && symptom.slower_than_ms && judge(result, symptom) == Health::bad; ++i)
      result = measure(library);
    const Health health = judge(result, symptom);
    report(library, name_of(health), result);
    return health;
  }

  const BisectCommand& command_;
  Layer layer_;
};

Exit judge_for_git(const BisectCommand& command, const Tester& tester) {
  Symptom symptom;
  if (command.good_ms) symptom.slower_than_ms = *command.good_ms * command.min_ratio;
  if (!command.good_library.empty()) {
    // Or git would skip every commit for it.
    const ResultSummary good = tester.measure(command.good_library);
    if (!good.time_ms) throw CannotRun("--good-library gives no time: it is " + outcome_label(good));
    symptom.slower_than_ratio = command.min_ratio;
  } else if (!command.good_ms) {
    say("without --good-library or --good-ms only correctness is judged, and no time");
  }
  const Health health = tester.test(command.setup.library, symptom, command.good_library);
  return health == Health::good ? Exit::pass : health == Health::bad ? Exit::regression : Exit::skip_commit;
}

Exit search(const BisectCommand& command, const Tester& tester) {
  const std::vector<std::string>& builds = command.libraries;
  const pairing::PairedLayer ends = tester.pair(builds.front(), builds.back(), command.min_ratio);
  const ResultSummary oldest = summarize(ends.base.value());
  const ResultSummary newest = summarize(ends.head.value());
  Tester::report(builds.front(), "oldest", oldest);
  Tester::report(builds.back(), "newest", newest, ends.estimate);
  const std::optional<Symptom> symptom =
      find_symptom(oldest.status, newest.status, ends.estimate, command.min_ratio);
  if (!symptom) {
    if (oldest.status != Status::ok) throw CannotRun("the oldest build is not good; start from an older one");
    if (judge(ends.estimate.value(), command.min_ratio) != Health::good) {
      throw CannotRun(fmt::format(
          "it is not clear whether the newest build is {}x slower; raise --time-budget", command.min_ratio));
    }
    print(fmt::format("No bad build: the newest is correct and less than {}x slower than the oldest.\n",
                      command.min_ratio));
    return Exit::pass;
  }

  const auto [good, bad] =
      bisect(builds.size(), [&](std::size_t i) { return tester.test(builds[i], *symptom, builds.front()); });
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
  if ((command.good_ms || !command.good_library.empty()) && !for_git)
    throw InputError("--good-ms and --good-library go with --library; in a list the oldest build sets it");
  const Tester tester(command);
  return for_git ? judge_for_git(command, tester) : search(command, tester);
}

}  // namespace convwatch::agent
