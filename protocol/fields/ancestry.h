#pragma once

#include <optional>
#include <string>
#include <vector>

#include "protocol/run.h"

namespace convwatch {

// Where a branch's run started from, for when build.base was never measured. These fields travel among the
// run's unknown ones, as base_branch, base_ancestors and base_date.
struct Ancestry {
  std::string branch;                  // that the base lies on
  std::vector<std::string> ancestors;  // commits, the nearest first
  std::optional<Timestamp> date;       // of the base's commit
};

// A malformed field counts as absent.
Ancestry ancestry_of(const Run& run);

// Replaces those fields that `ancestry` has.
void set_ancestry(Run& run, const Ancestry& ancestry);

// Nothing unless the text is a date.
std::optional<Timestamp> as_date(std::string_view text);

}  // namespace convwatch
