#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "agent/cli/console.h"
#include "agent/cli/identity.h"
#include "agent/cli/publisher.h"
#include "agent/report/cells.h"
#include "agent/report/progress.h"
#include "agent/report/run_report.h"
#include "agent/runner/runner.h"
#include "protocol/run_json.h"

namespace convwatch::agent {
namespace {

struct Measured {
  Run run;  // with results, environment and the default target
  bool complete = true;
};

// What the flags did to the choice of solver is a likely cause of any change, so the server must see it.
void record_solver_flags(StringMap& environment, const JobOptions& job) {
  const auto record = [&](const char* name, const std::string& value) {
    if (!value.empty()) environment[name] = clean_text(value, run_limits::kTextBytes);
  };
  record("forced_solver", job.solver);
  record("denied_solvers", fmt::format("{}", fmt::join(job.denied_solvers, " ")));
}

// In a worker of its own. Whatever stops it early, what was measured is returned.
Measured measure(const RunCommand& command, std::span<const Layer> layers) {
  Runner runner(command.setup, interrupted());
  say_once(runner.warnings());
  Setup setup = command.setup;
  setup.backend = runner.backend();
  Measured measured;
  Run& run = measured.run;
  try {
    Progress progress(layers, command.quiet);
    for (const Layer& layer : layers) {
      progress.start();
      std::optional<Result> result = runner.run(layer, command.job);
      if (!result) break;
      JobOptions job = command.job;
      if (is_fault(result->status) && !result->solver.id.empty()) {
        job.solver = result->solver.id;
        job.all_solvers = false;
      }
      result->reproduce = reproduce_command(result->problem, setup, job);
      progress.finish(*result);
      run.results.push_back(std::move(*result));
    }
  } catch (const CannotRun& error) {
    say(error.what());
  }
  measured.complete = run.results.size() == layers.size();
  run.environment = runner.environment();
  record_solver_flags(run.environment, command.job);
  run.target = default_target(run.environment["device"], setup.backend, setup.selection);
  return measured;
}

std::optional<Run> measure_again(const RunCommand& command, const Suite& suite, Run first,
                                 const std::vector<std::string>& problems) {
  std::vector<Layer> layers;
  std::ranges::copy_if(suite.layers, std::back_inserter(layers), [&](const Layer& layer) {
    return std::ranges::find(problems, layer.problem) != problems.end();
  });
  if (layers.empty() || interrupted()) return std::nullopt;
  say("measuring " + counted(layers.size(), "suspect") + " again");
  first.results = measure(command, layers).run.results;
  if (first.results.empty()) return std::nullopt;
  first.id = new_run_id();
  first.partial = true;
  return first;
}

std::string describe(const RunCommand& command, const Run& run) {
  Page page(Markup::text);
  report_results(page, run, command.quiet ? 0 : run.results.size());
  report_summary(page, run);
  return (command.driver_commands ? driver_commands(run) + "\n" : "") + page.str();
}

}  // namespace

Exit execute(const RunCommand& command) {
  validate(command.identity);
  const Suite suite = load_suite(command.suite, command.layers);
  for (const std::string& warning : suite.warnings) say(warning);
  Publisher publisher(command.destination);
  catch_interrupts();

  auto [run, complete] = measure(command, suite.layers);
  if (!complete)
    say(fmt::format("stopped after {} of {}", run.results.size(), counted(suite.layers.size(), "problem")));
  if (run.results.empty()) return Exit::cannot_run;
  run.suite = suite.name;
  run.partial = suite.partial || !complete;
  name_run(run, command.identity);

  int reruns = 0;
  const auto rerun = [&, &first = run](const std::vector<std::string>& problems) {
    return reruns++ < command.reruns ? measure_again(command, suite, first, problems) : std::nullopt;
  };
  publisher.publish(run, to_json(run), describe(command, run), rerun);
  const Exit exit = publisher.finish();

  const auto unsupported = [](const Result& result) { return result.status == Status::unsupported; };
  if (exit == Exit::pass && !command.job.solver.empty() && std::ranges::all_of(run.results, unsupported)) {
    throw CannotRun("--solver: " + excerpt(command.job.solver) +
                    " ran no problem; --all-solvers shows those that apply");
  }
  return complete ? exit : Exit::cannot_run;
}

}  // namespace convwatch::agent
