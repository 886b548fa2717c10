#pragma once

#include <span>

#include "agent/cli/commands.h"

namespace convwatch::agent {

// What `run` was asked to measure.
struct Night {
  std::vector<Suite> suites;  // at least one; no two have one name
  bool several = false;       // a folder, or more than one suite or variant, was named, whatever came of it
};

// Each suite, and each file below a folder, in each variant. Prints the warnings. Throws InputError.
Night load_night(std::span<const std::string> names, const SuiteOptions& filters, const Variants& variants);

// Each problem once, as the first suite that holds it names it.
std::vector<Layer> distinct_layers(std::span<const Suite> suites);

}  // namespace convwatch::agent
