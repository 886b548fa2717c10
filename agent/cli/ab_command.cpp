#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "agent/cli/console.h"
#include "agent/cli/suites.h"
#include "agent/report/paired_report.h"
#include "protocol/counted.h"

namespace convwatch::agent {
namespace {

pairing::Side side_of(const AbCommand& command, const AbCommand::Side& own, std::string_view flag) {
  pairing::Side side{command.setup, command.job};
  if (!own.library.empty()) side.setup.library = own.library;
  for (const std::string& variable : own.variables) {
    const std::size_t equals = variable.find('=');
    if (equals == 0 || equals == std::string::npos)
      throw InputError(fmt::format("{}: {} is not NAME=VALUE", flag, excerpt(variable)));
    side.setup.variables[variable.substr(0, equals)] = variable.substr(equals + 1);
  }
  side.job.denied_solvers.insert(side.job.denied_solvers.end(), own.denied_solvers.begin(),
                                 own.denied_solvers.end());
  return side;
}

// The whole first, as the report wants it. A layer's count is then that in all suites together.
void add_suites(pairing::Experiment& experiment, std::span<const Suite> suites) {
  std::vector<Layer>& layers = experiment.layers = distinct_layers(suites);
  std::map<std::string, std::size_t> places;
  for (std::size_t place = 0; place < layers.size(); ++place) {
    places.emplace(layers[place].problem, place);
    layers[place].count = 0;
  }
  std::vector<pairing::Model>& models = experiment.questions.models;
  for (const Suite& suite : suites) {
    pairing::Model& model = models.emplace_back(pairing::Model{suite.name});
    for (const Layer& layer : suite.layers) {
      model.uses.push_back({places.at(layer.problem), static_cast<double>(layer.count)});
      layers[places.at(layer.problem)].count += layer.count;
    }
  }
  if (suites.size() > 1) {
    pairing::Model whole{counted(suites.size(), "suite")};
    for (std::size_t place = 0; place < layers.size(); ++place)
      whole.uses.push_back({place, static_cast<double>(layers[place].count)});
    models.insert(models.begin(), std::move(whole));
  }
  // One layer must not be the same as a layer and slower as a model.
  for (pairing::Model& model : models) {
    if (model.uses.size() == 1) model.margin = pairing::kLayerMargin;
  }
  experiment.questions.margins.assign(layers.size(), pairing::kLayerMargin);
}

// A misspelt glob compares a library with itself.
void warn_of_idle_denial(const AbCommand& command, const pairing::Answer& answer) {
  const auto kept_solver = [](const pairing::PairedLayer& layer) {
    return layer.base && layer.head && layer.base->solver == layer.head->solver;
  };
  if (command.base.denied_solvers != command.head.denied_solvers &&
      std::ranges::all_of(answer.layers, kept_solver))
    say("the solvers that were denied to one side changed nothing: both sides ran the same on every layer");
}

}  // namespace

Exit execute(const AbCommand& command) {
  pairing::Experiment experiment{.base = side_of(command, command.base, "--base-env"),
                                 .head = side_of(command, command.head, "--head-env"),
                                 .questions = {.limit = command.fail_above},
                                 .budget = command.time_budget};
  add_suites(experiment, load_night(command.suites, command.filters, command.variants).suites);
  if (!command.quiet) {
    experiment.on_look = [&](std::size_t pairs, std::size_t open) {
      if (open > 0) say(fmt::format("after {} pairs, {} to go on with", pairs, counted(open, "layer")));
    };
  }
  catch_interrupts();
  const pairing::Answer answer = pairing::run(experiment, interrupted());
  say_once(answer.warnings);
  warn_of_idle_denial(command, answer);
  const pairing::Verdict verdict = verdict_of(answer, command.fail_above);
  if (command.format == CompareFormat::json) {
    print(pairing_json(experiment, answer));
    if (!verdict.reason.empty()) say(verdict.reason);
  } else {
    Page page(command.format == CompareFormat::markdown ? Markup::markdown : Markup::text);
    report_pairing(page, experiment, answer, static_cast<std::size_t>(command.top));
    print(page.str());
  }
  if (verdict.kind == pairing::Verdict::Kind::pass) return Exit::pass;
  return verdict.kind == pairing::Verdict::Kind::fail ? Exit::regression : Exit::cannot_run;
}

}  // namespace convwatch::agent
