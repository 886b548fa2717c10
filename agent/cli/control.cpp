#include "agent/cli/control.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <numeric>

#include "agent/cli/console.h"
#include "agent/cli/identity.h"
#include "agent/pairing/verdict.h"
#include "protocol/counted.h"
#include "protocol/fault.h"
#include "protocol/fields/origin.h"
#include "protocol/statistics.h"
#include "protocol/step_key.h"

namespace convwatch::agent {
namespace {

// The least that the server reports by default, of a layer and of a step time.
constexpr double kLeastChange = 1.05;
constexpr double kLeastStepChange = 1.015;
constexpr int kCardsProbed = 8;

// To clear a slowdown, it is enough to rule out half of it.
double margin_for(const Finding& slowdown, double least) {
  return std::max(least, std::sqrt(slowdown.ratio));
}

pairing::Experiment plan(const RunCommand& command, Backend backend, std::span<const Suite> suites,
                         std::span<const Finding> slowdowns) {
  pairing::Side head{command.setup, command.job};
  head.setup.backend = backend;
  pairing::Experiment experiment{.base = head, .head = head, .budget = command.control_budget};
  experiment.base.setup.library = command.control_library;
  std::map<std::string_view, const Finding*> by_problem;
  for (const Finding& slowdown : slowdowns) by_problem.emplace(slowdown.problem, &slowdown);
  const bool steered = !command.job.solver.empty() || !command.job.denied_solvers.empty();

  std::map<std::string_view, std::size_t> places;
  const auto add = [&](const Layer& layer) {
    const auto [place, is_new] = places.emplace(layer.problem, experiment.layers.size());
    if (!is_new) return place->second;
    experiment.layers.push_back(layer);
    const auto own = by_problem.find(layer.problem);
    const Finding* slowdown = own == by_problem.end() ? nullptr : own->second;
    experiment.questions.margins.push_back(slowdown != nullptr ? margin_for(*slowdown, kLeastChange)
                                                               : kLeastChange);
    // Tonight's flags may be the very change, and would make the old build look as slow.
    if (steered && slowdown != nullptr && !slowdown->left_solver.empty())
      experiment.base.solvers[layer.problem] = slowdown->left_solver;
    return place->second;
  };
  for (const Suite& suite : suites) {
    const auto step = by_problem.find(std::string(kStepPrefix) + suite.name);
    const bool whole = step != by_problem.end() && !command.shard;
    pairing::Model model{suite.name};
    for (const Layer& layer : suite.layers) {
      if (whole || by_problem.contains(layer.problem))
        model.uses.push_back({add(layer), static_cast<double>(layer.count)});
    }
    if (!whole) continue;
    model.margin = margin_for(*step->second, kLeastStepChange);
    experiment.questions.models.push_back(std::move(model));
  }
  return experiment;
}

// On the first of the night's cards that works: a ratio holds on any of them.
std::optional<pairing::Answer> run_on_a_card(pairing::Experiment experiment, const RunCommand& command) {
  std::vector<int> cards =
      command.devices.chosen() ? command.devices.indices : std::vector{command.setup.device};
  if (command.devices.all) {
    cards.resize(kCardsProbed);
    std::iota(cards.begin(), cards.end(), 0);
  }
  std::string cause;
  for (const int card : cards) {
    experiment.base.setup.device = experiment.head.setup.device = card;
    try {
      return pairing::run(experiment, interrupted());
    } catch (const CannotRun& error) {
      if (cause.empty()) cause = error.what();
    }
  }
  say("--control-library is of no use, so history alone judges: " + cause);
  return std::nullopt;
}

// `same` allows for half of the rise, which can be loss enough to report.
std::string_view word_for(const std::optional<pairing::Estimate>& estimate, double least) {
  if (!estimate) return "not measured";
  if (estimate->outcome == pairing::Outcome::inconclusive) return "inconclusive";
  const bool slower =
      estimate->outcome == pairing::Outcome::slower || (estimate->low > 1 && estimate->ratio > least);
  return slower ? "slower" : "no slower";
}

void tell(const pairing::Answer& answer) {
  const double least = answer.models.empty() ? kLeastChange : kLeastStepChange;
  std::map<std::string_view, std::size_t> counts;
  for (const pairing::PairedLayer& layer : answer.layers) ++counts[word_for(layer.estimate, least)];
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [words, count] : counts) parts.push_back(fmt::format("{} {}", count, words));
  say(fmt::format("against the control, after {}: {}", counted(answer.pairs, "pair"),
                  fmt::join(parts, ", ")));
  const auto failed = std::ranges::find_if(answer.layers, [](const pairing::PairedLayer& layer) {
    return layer.base && layer.base->status != Status::ok;
  });
  if (failed != answer.layers.end()) {
    const Result& base = failed->base.value();
    say(one_line(fmt::format("the control itself {} on {}: {}",
                             base.status == Status::wrong ? "is wrong" : "fails", base.problem,
                             base.detail)));
  }
}

}  // namespace

void check_control(const RunCommand& command) {
  const std::string& path = command.control_library;
  if (path.empty()) return;
  std::error_code ignored;
  // A bare name is for the dynamic loader to find.
  if (path.find('/') != std::string::npos && !std::filesystem::exists(path, ignored))
    throw InputError("--control-library: there is no file " + excerpt(path));
  if (command.destination.server.url.empty())
    say("--control-library does nothing without --server, which names the suspects; see `ab`");
}

Controlled measure_against_control(const RunCommand& command, Backend backend, std::span<const Suite> suites,
                                   std::span<const Finding> slowdowns) {
  const pairing::Experiment experiment = plan(command, backend, suites, slowdowns);
  if (experiment.layers.empty() || interrupted()) return {};
  say(fmt::format("measuring {} against the last good build", counted(experiment.layers.size(), "layer")));
  std::optional<pairing::Answer> answer = run_on_a_card(experiment, command);
  if (!answer) return {};
  tell(*answer);

  Controlled controlled;
  for (const pairing::PairedLayer& layer : answer->layers) {
    const bool has_no_solver = standing_of(layer) == pairing::Standing::skipped;
    if (!layer.head || !(layer.estimate || is_fault(layer.head->status) || has_no_solver)) continue;
    Result result = *layer.head;
    result.reproduce = reproduce_command(result.problem, experiment.head.setup, command.job);
    if (command.devices.chosen()) add_origin(result, {.device_id = answer->head_environment["device_id"]});
    if (layer.estimate) {
      set_control(result, {.layer = *layer.estimate,
                           .base_ms = median(layer.base.value().time_ms),
                           .pairs = static_cast<std::int64_t>(layer.estimate->pairs),
                           .library = command.control_library});
    }
    controlled.results.emplace(layer.head->problem, std::move(result));
  }
  for (std::size_t i = 0; i < answer->models.size(); ++i) {
    if (const auto& step = answer->models[i])
      controlled.steps.emplace(experiment.questions.models[i].name, *step);
  }
  return controlled;
}

void add_step_control(Run& run, const Controlled& controlled) {
  const auto step = controlled.steps.find(run.suite);
  run.partial = run.partial || step == controlled.steps.end();
  if (run.partial) return;
  for (Result& result : run.results) {
    std::optional<Control> control = control_of(result);
    if (!control) continue;
    control->step = step->second;
    set_control(result, *control);
  }
}

}  // namespace convwatch::agent
