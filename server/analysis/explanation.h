#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "server/analysis/incident_facts.h"

namespace convwatch::server {

struct CommitRange {
  std::string from;
  std::string to;
  std::string url;  // empty without a repository
};

struct SolverTransition {
  Solver from;
  Solver to;
  std::size_t layers = 0;
};

struct EnvironmentChange {
  std::string name;
  std::optional<std::string> before;
  std::optional<std::string> after;
};

struct Explanation {
  std::string summary;  // one sentence
  double cost_ms = 0;
  std::optional<CommitRange> commit_range;
  std::vector<SolverTransition> solver_transitions;  // the most layers first
  std::vector<EnvironmentChange> environment_changes;
  std::vector<std::string> traits;     // see separating_traits()
  std::size_t contrasted = 0;          // the unaffected layers that the traits exclude
  std::optional<double> common_shift;  // the ratio by which nearly every layer slowed
  std::vector<std::string> notes;      // sentences
};

// Speaks of the findings that still stand or, once none does, of those that were confirmed.
// The order of the layers does not matter.
Explanation explain(IncidentFacts facts);

}  // namespace convwatch::server
