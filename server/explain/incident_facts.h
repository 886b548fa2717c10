#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "server/detect/finding.h"
#include "server/detect/grouping.h"

namespace convwatch::server {

// A finding, with what its first bad result says.
struct AffectedLayer {
  std::string problem;
  std::string layer;
  std::int64_t count = 1;
  Finding finding;
  std::optional<Diagnosis> diagnosis;
  std::optional<double> time_once_correct;  // of a wrong result that became correct and slower
};

// A correct result of the first bad build that began no regression.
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

// All that is known about an incident. It has at least one affected layer.
struct IncidentFacts {
  Cause cause = Cause::slowdown;
  std::vector<AffectedLayer> affected;
  std::vector<UnaffectedLayer> unaffected;
  std::optional<RunFacts> last_good;
  RunFacts first_bad;
  std::string fixed_in;  // a build label, once every finding is fixed
  StringMap conditions;  // what disturbed most of a slowdown's first bad timings
};

// Another target that ran some of an incident's problems.
struct OtherTarget {
  std::string name;
  bool affected = false;
  std::optional<std::int64_t> incident;
};

// The time lost per training step; 0 unless the finding is a slowdown or a slow pick.
double cost_ms(const Finding& finding, std::int64_t count);

}  // namespace convwatch::server
