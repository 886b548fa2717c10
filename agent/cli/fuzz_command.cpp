#include <fmt/format.h>

#include <sstream>

#include "agent/cli/console.h"
#include "agent/cli/identity.h"
#include "agent/cli/publisher.h"
#include "agent/client/files.h"
#include "agent/report/cells.h"
#include "agent/runner/runner.h"
#include "protocol/run_json.h"

namespace convwatch::agent {
namespace {

std::string outcome_line(const Result& result) {
  return one_line(fmt::format("{}: {}{}{}{}{}", result.problem, name_of(result.status),
                              result.solver.id.empty() ? "" : ", solver ", solver_label(result.solver),
                              result.detail.empty() ? "" : ": ", result.detail)) +
         "\n";
}

std::vector<Reproducer> read_reproducers(const std::string& path) {
  std::vector<Reproducer> reproducers;
  std::istringstream lines(read_file(path));
  int number = 0;
  for (std::string line; std::getline(lines, line);) {
    ++number;
    if (line.find_first_not_of(" \t\r") == std::string::npos) continue;
    try {
      reproducers.push_back(parse_reproducer(line));
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}:{}: {}", path, number, error.what()));
    }
  }
  if (reproducers.empty()) throw InputError(path + " holds no reproducer");
  return reproducers;
}

Exit replay(const FuzzCommand& command) {
  const std::vector<Reproducer> reproducers = read_reproducers(command.replay);
  Exit exit = Exit::pass;
  for (const auto& [backend, fuzz_case] : reproducers) {
    Setup setup = command.setup;
    if (setup.backend == Backend::automatic) setup.backend = backend;
    const auto result =
        Runner(setup, interrupted()).run({fuzz_case.problem}, job_for(fuzz_case, command.fuzz.job));
    if (!result) return Exit::cannot_run;
    print(outcome_line(*result));
    if (is_fault(result->status)) exit = Exit::regression;
    // An unsupported case may be one whose solver the fix withdrew. This one was only not looked at.
    if (result->status == Status::out_of_memory && exit == Exit::pass) exit = Exit::cannot_run;
  }
  return exit;
}

std::string failure_text(const FuzzFailure& failure, const Setup& setup) {
  return fmt::format(
      "case {} failed: {}\n  smallest: {}  {}\n  {}\n", failure.number, failure.found.problem,
      outcome_line(failure.result),
      one_line(reproduce_command(failure.result.problem, setup, job_for(failure.smallest, {}))),
      reproducer_json(failure, setup.backend));
}

}  // namespace

Exit execute(const FuzzCommand& command) {
  if (!command.replay.empty()) return replay(command);
  require_writable(command.failures, "--failures");
  Publisher publisher({.out = command.out});
  catch_interrupts();
  Runner runner(command.setup, interrupted());
  say_once(runner.warnings());
  Setup setup = command.setup;
  setup.backend = runner.backend();

  FuzzReport report =
      fuzz(runner, command.fuzz, [&](std::int64_t number, const Result& result, const FuzzFailure* failure) {
        if (!command.quiet)
          publisher.show(fmt::format("[{}/{}] {}", number, command.fuzz.cases, outcome_line(result)));
        if (failure != nullptr) publisher.show(failure_text(*failure, setup));
      });
  const std::string totals = summary(report) + "\n";

  // Random shapes are no nightly suite, so the run is partial: no problem of it can go missing.
  Run run{.suite = "fuzz",
          .partial = true,
          .environment = runner.environment(),
          .results = std::move(report.results)};
  run.target = default_target(run.environment["device"], setup.backend, setup.selection);
  name_run(run, {});
  publisher.publish(run, to_json(run), totals);
  if (!command.failures.empty()) {
    std::string lines;
    for (const FuzzFailure& failure : report.failures)
      lines += reproducer_json(failure, setup.backend) + "\n";
    write_file(command.failures, lines);
  }
  if (!report.failures.empty()) return Exit::regression;
  if (report.passed == 0) throw CannotRun("no case ran, so nothing was checked");
  return report.interrupted ? Exit::cannot_run : publisher.finish();
}

}  // namespace convwatch::agent
