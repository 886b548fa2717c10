#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "protocol/ops/terms.h"
#include "server/detect/incident_facts.h"
#include "server/explain/control_summary.h"
#include "server/explain/kernel_changes.h"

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

// What sets the affected layers apart.
struct Contrast {
  std::optional<Direction> direction;  // that they all have
  bool other_directions = false;       // there are unaffected layers of another one
  std::size_t peers = 0;               // the unaffected layers of that direction, which `traits` exclude
  bool peers_kept_solver = false;      // the peers are only those that kept the old solver
  std::vector<std::string> traits;     // see separating_traits()

  bool whole_direction() const { return other_directions && peers == 0; }

  // With the direction, where it takes part.
  std::vector<std::string> all_traits() const;
};

struct Explanation {
  std::string summary;  // one sentence
  std::optional<CommitRange> commit_range;
  std::vector<SolverTransition> solver_transitions;  // the most layers first
  std::vector<EnvironmentChange> environment_changes;
  KernelComparison kernels;
  std::optional<ControlSummary> control;
  Contrast contrast;
  std::optional<double> common_shift;  // the ratio by which nearly every layer slowed
  std::vector<std::string> notes;      // sentences

  // A control has told the library from the machine, so that there is no need to guess.
  bool is_decided() const { return control && control->outcome != ControlOutcome::inconclusive; }
};

// Speaks of the findings as they stand. The order of the layers does not matter.
Explanation explain(IncidentFacts facts);

}  // namespace convwatch::server
