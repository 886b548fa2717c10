#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/fields/control.h"
#include "protocol/run.h"

namespace convwatch::server {

// A solver that was measured beside the pick.
struct Alternative {
  Solver solver;
  double time_ms = 0;  // the median; 0 without samples
  std::optional<NumericalError> error;

  bool operator==(const Alternative&) const = default;
};

// One that was tried, and shown neither right nor wrong: it failed, or is `ok` but was not verified.
struct Unproven {
  std::string solver;  // its id
  Status status = Status::ok;

  bool operator==(const Unproven&) const = default;
};

// What the detector needs of one result of one run.
struct Observation {
  Status status = Status::ok;
  Solver solver;
  double time_ms = 0;  // the median; 0 without samples
  double spread = 0;   // the standard error of that, as a share of it; 0 for under three samples
  std::optional<NumericalError> error;
  std::uint32_t device = 0;  // see device_tag()
  bool shared = false;       // see is_shared()

  // From the candidates, where the result lists any.
  bool has_candidates = false;
  std::optional<Alternative> best_candidate;  // the fastest correct one
  std::vector<Alternative> wrong_candidates;
  std::vector<Unproven> unproven_candidates;

  std::optional<PairedRatio> control;  // where it was measured in turns with the last good build

  bool operator==(const Observation&) const = default;
};

// Tells cards apart by environment.device_id; 0 where that is absent. Stable between releases.
std::uint32_t device_tag(std::string_view device_id);

// Whether a result's conditions say that other processes used the device while it was timed.
bool is_shared(const StringMap& conditions);

// Whether a result leaves open if its solver is right. One that declines the problem gives no wrong result.
bool is_unproven(Status status, const std::optional<NumericalError>& error);

Observation observe(const Result& result, std::uint32_t device);

}  // namespace convwatch::server
