#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "protocol/timestamp.h"
#include "server/detect/finding.h"
#include "server/detect/id.h"

namespace convwatch::server {

// What is new in a run's build, among the run's problems. The graver is the greater.
enum class Verdict { pass, suspect, fail };

constexpr auto names_of(Verdict) {
  return std::array{"pass", "suspect", "fail"};
}

// The course of a regression.
struct Course {
  BuildId raised_at = 0;
  std::optional<BuildId> confirmed_at;
  std::optional<BuildId> lapsed_at;  // where it outgrew a ruling
  std::optional<BuildId> fixed_at;
  std::optional<Id> fixed_by;  // the first run of that build to arrive; ids grow with arrival
  std::optional<Timestamp> dismissed_at;
};

struct Arrival {
  Id run = 0;
  BuildId build = 0;
  Timestamp received;
};

// What a regression makes of a run that holds its problem. A run does not fail for what was already fixed or
// dismissed when it arrived, and no later fix or ruling changes its verdict.
Verdict verdict_of(const Course& course, const Arrival& arrival);

// What a run was judged against.
struct RunBaseline {
  std::optional<std::string> build;  // a label
  std::int32_t compared = 0;         // results that had an earlier correct one
  std::string branch{kMainBranch};   // the build's
};

}  // namespace convwatch::server
