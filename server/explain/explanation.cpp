#include "server/explain/explanation.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <tuple>

#include "protocol/ops/facts.h"
#include "protocol/statistics.h"
#include "server/detect/present.h"
#include "server/explain/phrases.h"
#include "server/explain/sentences.h"
#include "server/explain/traits.h"

namespace convwatch::server {
namespace {

constexpr std::size_t kFewestForMachine = 4;  // layers
constexpr double kNearlyAll = 0.8;

bool is_broad(const AffectedLayer& layer) {
  return layer.finding.kind == FindingKind::broad_slowdown;
}

// A suite's step slows with its layers, so a sentence tells of one or the other: of the layers if they make
// up most of the cost.
void choose_steps_or_layers(IncidentFacts& facts) {
  if (std::ranges::none_of(facts.affected, is_broad)) return;
  double layers_ms = 0;
  for (const AffectedLayer& layer : facts.affected)
    layers_ms += is_broad(layer) ? 0 : cost_ms(layer.finding, layer.count);
  const bool of_layers = layers_ms > 0 && layers_ms >= kNearlyAll * facts.suites.front().cost_ms;
  std::erase_if(facts.affected, [&](const AffectedLayer& layer) { return is_broad(layer) == of_layers; });
}

// Wrong results first, then the costliest, and each problem once.
void select_and_rank(IncidentFacts& facts) {
  std::vector<AffectedLayer>& layers = facts.affected;
  for (AffectedLayer& layer : layers) layer.finding = as_it_stands(std::move(layer.finding));
  choose_steps_or_layers(facts);
  std::ranges::sort(layers, {}, [](const AffectedLayer& layer) {
    const Finding& finding = layer.finding;
    return std::tuple(finding.kind, -cost_ms(finding, is_broad(layer) ? 1 : layer.count),
                      -finding.ratio.value_or(0), std::string_view(layer.problem), finding.after.status);
  });
  std::set<std::string> seen;
  std::erase_if(layers, [&](const AffectedLayer& layer) { return !seen.insert(layer.problem).second; });
}

bool is_url_safe(std::string_view revision) {
  return std::ranges::all_of(
      revision, [](unsigned char c) { return std::isalnum(c) || c == '.' || c == '-' || c == '_'; });
}

std::optional<CommitRange> commit_range(const Build& good, const Build& bad) {
  if (good.commit.empty() || bad.commit.empty()) return std::nullopt;
  CommitRange range{good.commit, bad.commit};
  std::string_view repository = bad.repository.empty() ? good.repository : bad.repository;
  for (const std::string_view suffix : {"/", ".git"}) {
    if (repository.ends_with(suffix)) repository.remove_suffix(suffix.size());
  }
  if (!repository.empty() && is_url_safe(range.from) && is_url_safe(range.to)) {
    const bool gitlab = repository.find("//gitlab.") != std::string_view::npos;
    range.url = fmt::format("{}{}/compare/{}...{}", repository, gitlab ? "/-" : "", range.from, range.to);
  }
  return range;
}

std::vector<SolverTransition> solver_transitions(const std::vector<AffectedLayer>& layers) {
  // Knobs differ from layer to layer, so they count only where the solver stayed.
  std::map<std::array<std::string, 4>, SolverTransition> by_pair;
  for (const AffectedLayer& layer : layers) {
    Solver from = layer.finding.before.solver;
    Solver to = layer.finding.after.solver;
    if (from.id.empty() || to.id.empty() || (from.id == to.id && from.config == to.config)) continue;
    if (from.id != to.id) from.config = to.config = "";
    ++by_pair.try_emplace({from.id, to.id, from.config, to.config}, SolverTransition{from, to})
          .first->second.layers;
  }
  std::vector<SolverTransition> transitions;
  transitions.reserve(by_pair.size());
  for (auto& [pair, transition] : by_pair) transitions.push_back(std::move(transition));
  std::ranges::stable_sort(transitions, std::greater{}, &SolverTransition::layers);
  return transitions;
}

std::vector<EnvironmentChange> environment_changes(const StringMap& before, const StringMap& after) {
  std::map<std::string, EnvironmentChange> by_name;
  for (const auto& [name, value] : before) by_name[name].before = value;
  for (const auto& [name, value] : after) by_name[name].after = value;
  std::vector<EnvironmentChange> changes;
  for (const auto& [name, change] : by_name) {
    if (change.before != change.after) changes.push_back({name, change.before, change.after});
  }
  return changes;
}

std::optional<double> common_shift(const IncidentFacts& facts) {
  if (facts.cause != Cause::slowdown || facts.left_out > 0 || is_broad(facts.affected.front()))
    return std::nullopt;
  std::vector<double> shifts;
  for (const AffectedLayer& layer : facts.affected) {
    if (layer.finding.ratio) shifts.push_back(std::log(*layer.finding.ratio));
  }
  if (shifts.empty()) return std::nullopt;
  const double shift = median(shifts);
  for (const UnaffectedLayer& layer : facts.unaffected) shifts.push_back(std::log(layer.ratio.value_or(1)));
  const auto alike =
      std::ranges::count_if(shifts, [&](double each) { return std::abs(each - shift) < shift / 3; });
  if (shifts.size() < kFewestForMachine ||
      static_cast<double>(alike) < kNearlyAll * static_cast<double>(shifts.size())) {
    return std::nullopt;
  }
  return std::exp(shift);
}

bool was_left(const IncidentFacts& facts, const Explanation& explanation, const std::string& solver) {
  return facts.cause == Cause::solver_change &&
         std::ranges::any_of(explanation.solver_transitions,
                             [&](const auto& move) { return move.from.id == solver; });
}

std::optional<Direction> direction_of(std::string_view problem) {
  return facts_of(problem).direction;
}

// Against the unaffected layers of the same direction or, failing that, against those of them that kept the
// solver which the others left.
void find_contrast(const IncidentFacts& facts, Explanation& explanation) {
  if (facts.left_out > 0 || is_broad(facts.affected.front())) return;
  Contrast& contrast = explanation.contrast;
  contrast.direction = direction_of(facts.affected.front().problem);
  std::vector<std::string_view> affected;
  affected.reserve(facts.affected.size());
  for (const AffectedLayer& layer : facts.affected) {
    affected.push_back(layer.problem);
    if (contrast.direction && contrast.direction != direction_of(layer.problem)) contrast.direction.reset();
  }
  if (explanation.common_shift) return;

  std::vector<std::string_view> peers;
  std::vector<std::string_view> kept_solver;
  for (const UnaffectedLayer& layer : facts.unaffected) {
    if (contrast.direction && contrast.direction != direction_of(layer.problem)) {
      contrast.other_directions = true;
      continue;
    }
    peers.push_back(layer.problem);
    if (was_left(facts, explanation, layer.solver)) kept_solver.push_back(layer.problem);
  }
  if (facts.cause == Cause::solver_change && kept_solver.empty() && affected.size() > 1) {
    explanation.notes.emplace_back(
        "No comparable layer still uses the old solver: it may have been withdrawn.");
  }
  contrast.peers = peers.size();
  contrast.traits = separating_traits(affected, peers);
  if (!contrast.traits.empty()) return;
  contrast.traits = separating_traits(affected, kept_solver);
  contrast.peers_kept_solver = !contrast.traits.empty();
  if (contrast.peers_kept_solver) contrast.peers = kept_solver.size();
}

void add_notes(const IncidentFacts& facts, Explanation& explanation) {
  auto& notes = explanation.notes;
  if (explanation.control) notes.push_back(explanation.control->note);
  if (explanation.common_shift && !explanation.is_decided()) {
    notes.emplace_back(
        "Nearly every layer shifted alike, with unchanged solvers: check the machine (clocks, cooling, "
        "driver, other users) before the library.");
  }
  if (const KernelComparison& kernels = explanation.kernels;
      kernels.same_solver > 0 && kernels.changed == 0) {
    notes.emplace_back(
        "Where the solver stayed, so did the kernels' names, launches, registers and memory; their code may "
        "still differ.");
  }
  if (is_broad(facts.affected.front()) && !explanation.kernels.mostly_changed() &&
      !explanation.is_decided()) {
    notes.emplace_back(
        "Most layers lost a little, so look for what they share: the machine (clocks, cooling, driver), the "
        "compiler, or the cost of a launch.");
  }
  if (std::ranges::count(explanation.environment_changes, "device_id", &EnvironmentChange::name) > 0) {
    notes.emplace_back("The first bad build ran on another card than the last good one.");
  }
  for (const auto& [name, value] : facts.conditions) {
    notes.push_back(fmt::format("The first bad times were measured with {}: {}.", phrase::name(name),
                                phrase::name(value)));
  }
  if (explanation.commit_range && explanation.commit_range->from == explanation.commit_range->to) {
    notes.emplace_back("Both builds are of the same commit, so the cause lies outside the library's source.");
  }
  if (facts.affected.front().finding.onset == Onset::creep) {
    notes.emplace_back("The time grew over several builds; the first bad build is where the rise began.");
  }
  if (facts.cause == Cause::correction) {
    notes.emplace_back(
        "The faster builds in between gave wrong results, so the comparison is with the last correct one.");
  }
  if (!facts.last_good)
    notes.emplace_back("No earlier build of this target has a correct result to compare with.");
}

}  // namespace

std::vector<std::string> Contrast::all_traits() const {
  std::vector<std::string> all = traits;
  if (direction && other_directions && (peers == 0 || !traits.empty())) {
    all.push_back(fmt::format("direction {}", name_of(*direction)));
  }
  return all;
}

Explanation explain(IncidentFacts facts) {
  select_and_rank(facts);
  Explanation explanation;
  explanation.solver_transitions = solver_transitions(facts.affected);
  if (facts.last_good) {
    explanation.commit_range = commit_range(facts.last_good->build, facts.first_bad.build);
    explanation.environment_changes =
        environment_changes(facts.last_good->environment, facts.first_bad.environment);
  }
  explanation.kernels = compare_kernels(facts);
  explanation.control = summarize_controls(facts.affected);
  if (!explanation.kernels.mostly_changed()) explanation.common_shift = common_shift(facts);
  find_contrast(facts, explanation);
  add_notes(facts, explanation);
  explanation.summary = incident_sentence(facts, explanation);
  return explanation;
}

}  // namespace convwatch::server
