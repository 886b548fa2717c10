#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "agent/cli/console.h"
#include "agent/cli/control.h"
#include "agent/cli/identity.h"
#include "agent/cli/publisher.h"
#include "agent/cli/suites.h"
#include "agent/report/cells.h"
#include "agent/report/night_report.h"
#include "agent/report/progress.h"
#include "agent/report/run_report.h"
#include "agent/runner/placement.h"
#include "protocol/fields/origin.h"
#include "protocol/run_json.h"

namespace convwatch::agent {
namespace {

struct Measurements {
  Run header;                             // with the environment and the default target
  std::map<std::string, Result> results;  // by problem
  Backend backend = Backend::automatic;
  std::vector<std::string> idle_denials;  // that matched no solver
};

// What the flags did to the choice of solver is a likely cause of any change, so the server must see it.
void record_solver_flags(StringMap& environment, const JobOptions& job) {
  const auto record = [&](const char* name, const std::string& value) {
    if (!value.empty()) environment[name] = clean_text(value, run_limits::kTextBytes);
  };
  record("forced_solver", job.solver);
  record("denied_solvers", fmt::format("{}", fmt::join(job.denied_solvers, " ")));
}

// In workers of its own. Whatever stops it early, what was measured is returned.
Measurements measure(const RunCommand& command, Backend backend, std::span<const Layer> layers,
                     const Crew::Say& warn) {
  Setup setup = command.setup;
  setup.backend = backend;
  Crew crew(setup, command.devices, interrupted(), warn);
  say_once(crew.first().warnings());
  setup.backend = crew.first().backend();
  if (backend == Backend::automatic && setup.backend == Backend::onednn && setup.library.empty())
    say("no GPU library runs here, so this measures the CPU; --backend miopen or cudnn says why");
  Measurements measured{.backend = setup.backend};
  Progress progress(layers, command.quiet);
  const auto finished = [&](std::size_t place, Result result, const std::string& card) {
    JobOptions job = command.job;
    if (is_fault(result.status) && !result.solver.id.empty()) {
      job.solver = result.solver.id;
      job.all_solvers = false;
    }
    result.reproduce = reproduce_command(result.problem, setup, job);
    if (command.devices.chosen()) add_origin(result, {.device_id = card});
    progress.finish(result);
    measured.results.emplace(layers[place].problem, std::move(result));
  };
  crew.measure(layers, command.job, {[&](std::size_t place) { progress.start(layers[place]); }, finished});
  std::ranges::copy_if(command.job.denied_solvers, std::back_inserter(measured.idle_denials),
                       [&](const std::string& denial) { return !crew.has_matched(denial); });
  Run& header = measured.header;
  header.environment = crew.environment();
  record_solver_flags(header.environment, command.job);
  header.target = default_target(header.environment["device"], setup.backend, setup.selection);
  return measured;
}

// A suite that is left without layers stays: its empty run tells the server that this shard is done.
void keep_shard(Night& night, const Shard& shard) {
  for (Suite& suite : night.suites) {
    std::erase_if(suite.layers, [&](const Layer& layer) {
      return shard_index_of(layer.problem, shard.count) != shard.index;
    });
  }
  if (std::ranges::any_of(night.suites, &Suite::partial))
    say_once(
        {"a shard of part of a suite is a plain partial run: the server will not miss the other shards"});
}

// Shards start at different times, so the default label, which is the time, would make a build of each.
void label_shard(Run& header, const Identity& identity) {
  constexpr std::size_t kDigits = 12;
  if (!identity.build.empty() || !identity.commit.empty() || identity.build_date) return;
  header.build.label = "library-" + header.environment["library_sha256"].substr(0, kDigits);
  say("without --build, the shards that run this library are build " + header.build.label);
}

// A run for each suite that has a result, or whose part in `shard` is done. A result that several hold is
// marked, or it would confirm itself.
std::vector<Run> runs_of(std::span<const Suite> suites, const Run& header,
                         const std::map<std::string, Result>& results, const std::optional<Shard>& shard) {
  std::map<std::string_view, int> holders;
  for (const Suite& suite : suites) {
    for (const Layer& layer : suite.layers) ++holders[layer.problem];
  }
  const std::string shared_id = new_run_id();
  std::vector<Run> runs;
  for (const Suite& suite : suites) {
    Run run = header;
    run.id = new_run_id();
    if (run.suite.empty()) run.suite = suite.name;
    for (const Layer& layer : suite.layers) {
      const auto found = results.find(layer.problem);
      if (found == results.end()) continue;
      Result& result = run.results.emplace_back(found->second);
      result.layer = layer.name;
      result.count = layer.count;
      if (holders[layer.problem] > 1) add_origin(result, {.shared_id = shared_id});
    }
    run.partial = suite.partial || run.results.size() < suite.layers.size();
    const bool is_shard = shard && !run.partial;
    if (is_shard) add_shard(run, *shard);
    if (is_shard || !run.results.empty()) runs.push_back(std::move(run));
  }
  return runs;
}

std::vector<Run> measure_again(const RunCommand& command, std::span<const Suite> suites,
                               const Measurements& first, const std::set<std::string>& problems,
                               Publisher& publisher) {
  std::vector<Layer> layers = distinct_layers(suites);
  std::erase_if(layers, [&](const Layer& layer) { return !problems.contains(layer.problem); });
  if (layers.empty() || interrupted()) return {};
  say("measuring " + counted(layers.size(), "suspect") + " again");
  const Measurements again = measure(command, first.backend, layers, say);
  if (again.results.size() < layers.size() && !interrupted())
    publisher.tell_gap("no card was left to measure every suspect again");
  std::vector<Run> runs = runs_of(suites, first.header, again.results, std::nullopt);
  for (Run& run : runs) run.partial = true;
  return runs;
}

std::vector<Run> control_runs(const RunCommand& command, std::vector<Suite> suites,
                              const Measurements& measured, std::span<const Finding> slowdowns) {
  if (!measured.header.suite.empty()) suites.front().name = measured.header.suite;
  const Controlled controlled = measure_against_control(command, measured.backend, suites, slowdowns);
  std::vector<Run> runs = runs_of(suites, measured.header, controlled.results, std::nullopt);
  for (Run& run : runs) add_step_control(run, controlled);
  return runs;
}

// `judged` is the run with its assessment; a night of several suites has none, and no table.
std::string describe(const RunCommand& command, const Run& run, const JudgedRun* judged) {
  Page page(Markup::text);
  judged != nullptr && !command.quiet ? report_results(page, *judged, run.results.size())
                                      : report_results(page, run, 0);
  report_summary(page, run);
  return (command.driver_commands ? driver_commands(run) + "\n" : "") + page.str();
}

}  // namespace

Exit execute(const RunCommand& command) {
  validate(command.identity);
  check_control(command);
  Night night = load_night(command.suites, command.filters, command.variants);
  if (command.shard) keep_shard(night, *command.shard);
  if (night.several && !command.identity.suite.empty())
    throw InputError("--suite-name names one suite, and several were given");
  Publisher publisher(command.destination, night.several ? Publisher::Scope::night : Publisher::Scope::run);
  catch_interrupts();

  const std::vector<Layer> layers = distinct_layers(night.suites);
  if (night.several && !command.quiet)
    say(fmt::format("{} {} {}{}", counted(night.suites.size(), "suite"),
                    night.suites.size() == 1 ? "holds" : "hold", counted(layers.size(), "distinct problem"),
                    command.shard ? " in this shard" : ""));
  const Backend given = command.setup.backend;
  Measurements measured =
      measure(command, given == Backend::automatic ? backend_of(command.identity.target) : given, layers,
              [&](const std::string& warning) { publisher.warn(warning); });
  const bool complete = measured.results.size() == layers.size();
  if (!complete)
    publisher.tell_gap(
        fmt::format("stopped after {} of {}", measured.results.size(), counted(layers.size(), "problem")));
  if (!complete && measured.results.empty()) return publisher.finish();
  for (const std::string& denial : measured.idle_denials)
    say("--deny-solver: " + excerpt(denial) + " matched no solver that the library offered");
  if (command.shard) label_shard(measured.header, command.identity);
  name_run(measured.header, command.identity);
  std::vector<Run> runs = runs_of(night.suites, measured.header, measured.results, command.shard);
  if (runs.size() < night.suites.size())
    publisher.warn("nothing was run of " + counted(night.suites.size() - runs.size(), "suite"));
  if (runs.empty()) return publisher.finish();

  if (!command.control_library.empty()) {
    publisher.use_control([&](std::span<const Finding> slowdowns) {
      return control_runs(command, night.suites, measured, slowdowns);
    });
  }
  int reruns = 0;
  const auto rerun = [&](const std::set<std::string>& problems) {
    return reruns++ < command.reruns ? measure_again(command, night.suites, measured, problems, publisher)
                                     : std::vector<Run>();
  };
  if (night.several) {
    const Run all = distinct_results(runs);
    publisher.publish_night(std::move(runs), all, describe(command, all, nullptr), rerun);
  } else {
    const Run& run = runs.front();
    const auto described = [&](const JudgedRun& judged) { return describe(command, judged.run, &judged); };
    publisher.publish(run, to_json(run), described, rerun);
  }
  if (complete && interrupted()) publisher.tell_gap("stopped before the verdict was final");
  const auto unsupported = [](const auto& entry) { return entry.second.status == Status::unsupported; };
  if (!command.job.solver.empty() && !command.shard && std::ranges::all_of(measured.results, unsupported) &&
      !publisher.fails()) {
    publisher.tell_gap("--solver: " + excerpt(command.job.solver) +
                       " ran no problem; --all-solvers shows those that apply");
  }
  return publisher.finish();
}

}  // namespace convwatch::agent
