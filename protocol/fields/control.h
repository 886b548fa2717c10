#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "protocol/run.h"

namespace convwatch {

// One time over another, and the interval that holds the true ratio.
struct PairedRatio {
  double ratio = 1;
  double low = 1;
  double high = 1;

  bool operator==(const PairedRatio&) const = default;
};

// How a result compares with the last good build, measured in turns with it on one card. It travels among the
// result's unknown fields.
struct Control {
  PairedRatio layer;                // this build's time over the last good one's
  std::optional<PairedRatio> step;  // the same for the suite's step time, where all of the suite was paired
  double base_ms = 0;               // the last good build's time in those turns
  std::int64_t pairs = 0;           // of fresh processes
  std::string library;              // the last good build's file

  bool operator==(const Control&) const = default;
};

// A malformed one counts as absent.
std::optional<Control> control_of(const Result& result);

// In place of any that it has.
void set_control(Result& result, const Control& control);

}  // namespace convwatch
