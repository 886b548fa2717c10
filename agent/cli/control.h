#pragma once

#include <map>
#include <span>

#include "agent/cli/commands.h"
#include "protocol/fields/control.h"

namespace convwatch::agent {

// For `run --control-library`. Throws InputError for one that cannot work, so call it before measuring.
void check_control(const RunCommand& command);

// A build's slowdowns, measured in turns with the last good build.
struct Controlled {
  // By problem: each with its control, and any fault that showed meanwhile. The rest is said, and left out.
  std::map<std::string, Result> results;
  std::map<std::string, PairedRatio> steps;  // by suite, for those whose step time was in question
};

// A slowdown of a step time takes its whole suite. `suites` are named as their runs are.
Controlled measure_against_control(const RunCommand& command, Backend backend, std::span<const Suite> suites,
                                   std::span<const Finding> slowdowns);

// Makes a run of those results partial, unless it can carry the control of its suite's step time.
void add_step_control(Run& run, const Controlled& controlled);

}  // namespace convwatch::agent
