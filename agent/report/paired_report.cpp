#include "agent/report/paired_report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>
#include <span>

#include "agent/report/cells.h"
#include "protocol/fields/kernels.h"
#include "protocol/run_json.h"
#include "protocol/statistics.h"

namespace convwatch::agent {
namespace {

using pairing::Answer;
using pairing::Estimate;
using pairing::Experiment;
using pairing::Model;
using pairing::Outcome;
using pairing::PairedLayer;
using pairing::Standing;
using Json = nlohmann::ordered_json;

constexpr std::size_t kMostMoves = 3;  // in a sentence
// Up to here an interval is near enough symmetric to be written as ±.
constexpr double kMostPercent = 1.25;
// A wider one says nothing.
constexpr double kWidestShown = 10;

Outcome outcome_of(const PairedLayer& layer) {
  return layer.estimate ? layer.estimate->outcome : Outcome::inconclusive;
}

std::string label_of(const std::optional<Estimate>& estimate, Outcome outcome) {
  return estimate ? paired_label(*estimate, outcome) : "not measured";
}

bool has_moved(const PairedLayer& layer) {
  return layer.estimate && layer.base->solver.id != layer.head->solver.id;
}

// What the head runs that the base does not; empty if nothing is known to differ.
std::string change_of(const PairedLayer& layer) {
  if (!layer.estimate) return "";
  const Solver& from = layer.base->solver;
  const Solver& to = layer.head->solver;
  if (has_moved(layer)) return fmt::format("solver {} to {}", solver_label(from), solver_label(to));
  std::string kernels = kernel_change(kernels_of(*layer.base), kernels_of(*layer.head));
  if (!kernels.empty()) return kernels;
  if (from.config != to.config) return fmt::format("knobs '{}' instead of '{}'", to.config, from.config);
  const auto before = workspace_of(*layer.base);
  const auto after = workspace_of(*layer.head);
  return before && after && before != after
             ? fmt::format("{} bytes of workspace instead of {}", *after, *before)
             : "";
}

// Over the layers that were compared.
std::pair<double, double> times_of(const Model& model, const Answer& answer) {
  std::pair<double, double> ms;
  for (const Model::Use& use : model.uses) {
    const PairedLayer& layer = answer.layers[use.layer];
    if (!layer.estimate) continue;
    ms.first += use.count * median(layer.base->time_ms);
    ms.second += use.count * median(layer.head->time_ms);
  }
  return ms;
}

// "3.0% ± 0.3% faster; 4 layers moved from solver 107 to 137"
std::string sentence_of(const Model& model, const std::optional<Estimate>& estimate, const Answer& answer) {
  std::map<Outcome, std::size_t> outcomes;
  std::map<Standing, std::size_t> standings;
  std::map<std::pair<std::string, std::string>, std::size_t> moves;
  std::size_t changed = 0;
  std::size_t base_only = 0;
  for (const Model::Use& use : model.uses) {
    const PairedLayer& layer = answer.layers[use.layer];
    const Standing standing = standing_of(layer);
    ++standings[standing];
    if (standing == Standing::skipped && !(layer.head && layer.head->status == Status::unsupported))
      ++base_only;
    if (layer.estimate && model.uses.size() > 1) ++outcomes[outcome_of(layer)];
    if (has_moved(layer)) {
      ++moves[{layer.base->solver.id, layer.head->solver.id}];
    } else if (!change_of(layer).empty()) {
      ++changed;
    }
  }
  std::vector<std::string> parts{label_of(estimate, pairing::outcome_of(model, estimate, answer))};
  const auto add = [&](std::size_t layers, std::string_view what) {
    if (layers > 0) parts.push_back(fmt::format("{} {}", counted(layers, "layer"), what));
  };
  add(standings[Standing::broken], "wrong or failed");
  add(standings[Standing::unmeasured], "not measured");
  for (const Outcome outcome : {Outcome::slower, Outcome::faster, Outcome::inconclusive})
    add(outcomes[outcome], name_of(outcome));
  std::vector<std::pair<std::pair<std::string, std::string>, std::size_t>> ranked(moves.begin(), moves.end());
  std::ranges::stable_sort(ranked, std::greater(), [](const auto& move) { return move.second; });
  std::size_t others = 0;
  for (std::size_t i = 0; i < ranked.size(); ++i) {
    const auto& [solvers, layers] = ranked[i];
    if (i < kMostMoves) add(layers, fmt::format("moved from solver {} to {}", solvers.first, solvers.second));
    others += i < kMostMoves ? 0 : layers;
  }
  add(others, "moved between other solvers");
  add(changed, "changed under the same solver");
  add(base_only, "unsupported in the base");
  add(standings[Standing::skipped] - base_only, "unsupported on both sides");
  return fmt::format("{}", fmt::join(parts, "; "));
}

std::string side_label(const pairing::Side& side, StringMap environment) {
  std::string label = fmt::format("{} {}", environment["library"], environment["library_version"]);
  if (!environment["library_path"].empty()) label += fmt::format(" ({})", environment["library_path"]);
  // Names alone, since a report is passed around and a value may be a secret.
  for (const auto& [name, value] : side.setup.variables) label += fmt::format(", {} set", name);
  return label;
}

std::string_view verdict_label(pairing::Verdict::Kind kind) {
  return std::array{"pass", "fail", "undecided"}[static_cast<std::size_t>(kind)];
}

void report_failures(Page& page, const Experiment& experiment, const Answer& answer) {
  for (std::size_t i = 0; i < answer.layers.size(); ++i) {
    const PairedLayer& layer = answer.layers[i];
    if (standing_of(layer) <= Standing::skipped) continue;
    const Layer& named = experiment.layers[i];
    for (const auto& [side, result] : {std::pair{"base", &layer.base}, std::pair{"head", &layer.head}}) {
      if (!*result || (*result)->status == Status::ok) continue;
      page.item(fmt::format("{}, {}: {}: {}", problem_label(named.problem, named.name), side,
                            name_of((*result)->status), (*result)->detail));
    }
  }
}

// Proven changes first, the costliest of them first.
void report_layers(Page& page, const Answer& answer, std::size_t top) {
  std::vector<const PairedLayer*> shown;
  for (const PairedLayer& layer : answer.layers) {
    if (layer.estimate && (outcome_of(layer) != Outcome::same || !change_of(layer).empty()))
      shown.push_back(&layer);
  }
  std::ranges::stable_sort(shown, {}, [](const PairedLayer* layer) {
    const double cost = median(layer->base->time_ms) * (layer->estimate->ratio - 1);
    return std::pair(outcome_of(*layer) > Outcome::slower,
                     -std::abs(cost) * static_cast<double>(layer->head->count));
  });
  constexpr auto kRight = Table::Align::right;
  Table table{
      {{"layer"}, {"count", kRight}, {"base", kRight}, {"head", kRight}, {"head is"}, {"what changed"}}};
  for (const PairedLayer* layer : std::span(shown).first(std::min(top, shown.size()))) {
    table.rows.push_back({problem_label(layer->head->problem, layer->head->layer),
                          fmt::to_string(layer->head->count), format_ms(median(layer->base->time_ms)),
                          format_ms(median(layer->head->time_ms)),
                          label_of(layer->estimate, outcome_of(*layer)), change_of(*layer)});
  }
  if (!table.rows.empty()) page.table(table);
  if (shown.size() > top) page.line(fmt::format("{} more; see --top.", shown.size() - top));
}

Json estimate_json(const std::optional<Estimate>& estimate, Outcome outcome) {
  if (!estimate)
    return {{"outcome", name_of(outcome)}, {"ratio", nullptr}, {"interval", nullptr}, {"pairs", 0}};
  return {{"outcome", name_of(outcome)},
          {"ratio", estimate->ratio},
          {"interval", {estimate->low, estimate->high}},
          {"pairs", estimate->pairs}};
}

Json model_json(const Model& model, const std::optional<Estimate>& estimate, const Answer& answer) {
  Json json = estimate_json(estimate, pairing::outcome_of(model, estimate, answer));
  json["summary"] = sentence_of(model, estimate, answer);
  std::tie(json["base_ms"], json["head_ms"]) = times_of(model, answer);
  return json;
}

Json result_json(const std::optional<Result>& result) {
  if (!result) return nullptr;
  std::string text;
  append_json(text, *result);
  return Json::parse(text);
}

}  // namespace

std::string paired_label(const PairedRatio& paired, Outcome outcome) {
  const bool narrow = paired.high / paired.ratio < kMostPercent;
  const double reach = 100 * (paired.high - paired.low) / 2;
  const int digits = reach < 0.1 ? 2 : 1;
  const double percent = 100 * (paired.ratio - 1);
  if (outcome == Outcome::same || outcome == Outcome::inconclusive) {
    const std::string_view word = outcome == Outcome::same ? "the same" : "inconclusive";
    if (paired.high / paired.ratio > kWidestShown) return fmt::format("{} (too few pairs)", word);
    if (!narrow) return fmt::format("{} ({:.3g}x to {:.3g}x the time)", word, paired.low, paired.high);
    return fmt::format("{} ({:+.{}f}% ± {:.{}f}%)", word, percent, digits, reach, digits);
  }
  if (narrow && paired.ratio < kMostPercent && paired.ratio > 1 / kMostPercent)
    return fmt::format("{:.{}f}% ± {:.{}f}% {}", std::abs(percent), digits, reach, digits, name_of(outcome));
  if (outcome == Outcome::slower)
    return fmt::format("{:.3g}x slower ({:.3g}x to {:.3g}x)", paired.ratio, paired.low, paired.high);
  return fmt::format("{:.3g}x faster ({:.3g}x to {:.3g}x)", 1 / paired.ratio, 1 / paired.high,
                     1 / paired.low);
}

void report_pairing(Page& page, const Experiment& experiment, const Answer& answer, std::size_t top) {
  const std::vector<Model>& models = experiment.questions.models;
  page.heading(fmt::format("{}: {}", models[0].name, sentence_of(models[0], answer.models[0], answer)));
  page.item("Base: " + side_label(experiment.base, answer.base_environment));
  page.item("Head: " + side_label(experiment.head, answer.head_environment));
  const auto [base_ms, head_ms] = times_of(models[0], answer);
  if (answer.models[0]) page.item(fmt::format("Step time: {} to {}", format_ms(base_ms), format_ms(head_ms)));
  page.item(fmt::format("Measured on {}, by {} of processes, in {:.1f} s",
                        StringMap(answer.head_environment)["device"], counted(answer.pairs, "pair"),
                        answer.elapsed.count()));
  report_failures(page, experiment, answer);
  Table suites{{{"suite"}, {"head is"}}};
  for (std::size_t i = 1; i < models.size(); ++i)
    suites.rows.push_back({models[i].name, sentence_of(models[i], answer.models[i], answer)});
  if (!suites.rows.empty()) page.table(suites);
  report_layers(page, answer, top);
  const pairing::Verdict verdict = verdict_of(answer, experiment.questions.limit);
  // Without a limit a slowdown fails nothing, and "pass" would seem to deny it.
  if (!verdict.reason.empty() || experiment.questions.limit) {
    page.line(fmt::format("Verdict: {}{}{}", verdict_label(verdict.kind), verdict.reason.empty() ? "" : "; ",
                          verdict.reason));
  }
}

std::string pairing_json(const Experiment& experiment, const Answer& answer) {
  const std::vector<Model>& models = experiment.questions.models;
  Json json = model_json(models[0], answer.models[0], answer);
  const pairing::Verdict verdict = verdict_of(answer, experiment.questions.limit);
  json["verdict"] = verdict_label(verdict.kind);
  if (!verdict.reason.empty()) json["reason"] = verdict.reason;
  json["seconds"] = answer.elapsed.count();
  json["base"] = answer.base_environment;
  json["head"] = answer.head_environment;
  for (std::size_t i = models.size() > 1 ? 1 : 0; i < models.size(); ++i) {
    Json suite{{"suite", models[i].name}};
    suite.update(model_json(models[i], answer.models[i], answer));
    json["suites"].push_back(std::move(suite));
  }
  for (std::size_t i = 0; i < answer.layers.size(); ++i) {
    const PairedLayer& layer = answer.layers[i];
    const Layer& named = experiment.layers[i];
    Json result{{"problem", named.problem}, {"layer", named.name}, {"count", named.count}};
    result.update(estimate_json(layer.estimate, outcome_of(layer)));
    if (const std::string change = change_of(layer); !change.empty()) result["change"] = change;
    result["base"] = result_json(layer.base);
    result["head"] = result_json(layer.head);
    json["results"].push_back(std::move(result));
  }
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace convwatch::agent
