#pragma once

#include "agent/cli/commands.h"

namespace convwatch::agent {

// Throws InputError, which names the flag, for what a run document cannot hold: call it before measuring.
void validate(const Identity& identity);

// The value of --base-ancestors: commits, separated by commas or white space. Throws InputError.
std::vector<std::string> parse_ancestors(std::string text);

// Gives `run` a new id and lays `identity` over it; what the run already has are the defaults.
// Without a build date it gets the present time, and without a label its commit or date.
void name_run(Run& run, const Identity& identity);

// Device model, library and selection mode, such as "h100-80gb-hbm3.cudnn.heuristic".
std::string default_target(std::string_view device, Backend backend, Selection selection);

// The library that a target is named for, as a default one is; else `automatic`.
Backend backend_of(std::string_view target);

// The command that measures one problem again.
std::string reproduce_command(const std::string& problem, const Setup& setup, const JobOptions& job);

}  // namespace convwatch::agent
