#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "protocol/fields/control.h"
#include "protocol/fields/outputs.h"
#include "server/detect/finding.h"
#include "server/detect/grouping.h"
#include "server/detect/kernel_facts.h"

namespace convwatch::server {

// A finding, with what the result behind its present state says.
struct AffectedLayer {
  std::string problem;
  std::string layer;
  std::int64_t count = 1;  // in the incident's costliest suite, which may not hold it
  Finding finding;
  std::optional<Diagnosis> diagnosis;
  std::optional<double> time_once_correct;  // of a wrong result that became correct and slower
  std::optional<Control> control;           // of a slowdown
  std::vector<OutputReport> outputs;
};

// A problem of the incident's suites that was correct in the first bad build, and began no regression there.
struct UnaffectedLayer {
  std::string problem;
  std::string solver;           // its id
  std::optional<double> ratio;  // of its time over that in the last good build
};

struct RunFacts {
  std::string id;
  Build build;
  StringMap environment;
};

struct SuiteCost {
  std::string suite;
  double cost_ms = 0;  // added to its training step
};

// All that is known about an incident. Its affected layers, of which there is at least one, are those that
// are open or, failing that, dismissed, fixed or refuted.
struct IncidentFacts {
  Cause cause = Cause::slowdown;
  std::vector<AffectedLayer> affected;
  std::int64_t left_out = 0;      // layers like these, of an incident too large to list
  std::int64_t recovered = 0;     // layers that were affected too, of an incident that is not over
  std::vector<SuiteCost> suites;  // the costliest first; for a fixed incident, what it did cost
  std::vector<UnaffectedLayer> unaffected;
  std::vector<LayerKernels> kernels;  // of a sample of the layers
  std::optional<RunFacts> last_good;
  RunFacts first_bad;
  std::string fixed_in;  // a build label, once every finding is fixed
  StringMap conditions;  // what disturbed most of a slowdown's first bad timings
  std::string card;      // of a node's several, if a sample of those timings are all from it
};

// Another target that ran some of an incident's problems.
struct OtherTarget {
  std::string name;
  bool affected = false;
  std::optional<std::int64_t> incident;
};

}  // namespace convwatch::server
