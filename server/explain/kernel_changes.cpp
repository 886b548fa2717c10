#include "server/explain/kernel_changes.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "protocol/counted.h"
#include "server/explain/phrases.h"

namespace convwatch::server {
namespace {

// A broad slowdown is of all its suite's layers. Any other incident is of those that its sentence tells of.
std::vector<const LayerKernels*> gravest_first(const IncidentFacts& facts) {
  std::map<std::string_view, const LayerKernels*> by_problem;
  for (const LayerKernels& layer : facts.kernels) by_problem.emplace(layer.problem, &layer);
  std::vector<const LayerKernels*> layers;
  if (facts.affected.front().finding.kind == FindingKind::broad_slowdown) {
    for (const auto& [problem, layer] : by_problem) layers.push_back(layer);
    return layers;
  }
  for (const AffectedLayer& affected : facts.affected) {
    if (const auto found = by_problem.find(affected.problem); found != by_problem.end())
      layers.push_back(found->second);
  }
  return layers;
}

}  // namespace

KernelComparison compare_kernels(const IncidentFacts& facts) {
  KernelComparison comparison;
  std::vector<KernelChange>& changes = comparison.changes;
  for (const LayerKernels* layer : gravest_first(facts)) {
    std::string change = kernel_change(layer->before.kernels, layer->after.kernels);
    if (layer->same_solver) ++comparison.same_solver;
    if (change.empty()) continue;
    if (layer->same_solver) ++comparison.changed;
    const auto alike = std::ranges::find_if(changes, [&](const KernelChange& known) {
      return known.change == change && known.gravest.same_solver == layer->same_solver;
    });
    if (alike == changes.end()) {
      changes.push_back({std::move(change), 1, *layer});
    } else {
      ++alike->layers;
    }
  }
  return comparison;
}

std::string kernel_clause(const KernelComparison& comparison, bool name_the_layer) {
  const auto first = std::ranges::find_if(comparison.changes,
                                          [](const KernelChange& each) { return each.gravest.same_solver; });
  if (first == comparison.changes.end()) return "";
  const std::string where =
      name_the_layer ? " in " + phrase::layer(first->gravest.layer, first->gravest.problem) : "";
  const std::string others =
      comparison.changed > 1 ? " and in " + counted(comparison.changed - 1, "other layer") : "";
  return fmt::format("; what ran changed{} ({}){}", where, first->change, others);
}

}  // namespace convwatch::server
