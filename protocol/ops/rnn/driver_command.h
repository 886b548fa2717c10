#pragma once

#include <array>
#include <string>
#include <string_view>

#include "protocol/ops/operation.h"
#include "protocol/ops/rnn/problem.h"

// The recurrent layers' part of protocol/ops/driver_command.h.
namespace convwatch {

inline constexpr std::array<std::string_view, 6> kRnnDriverOperations{
    "rnn", "rnnfp16", "rnnbfp16", "rnn_seq", "rnn_seqfp16", "rnn_seqbfp16"};

// The problem must be valid. A solver is named to show what it computes, and the driver runs a backward pass
// on zeros unless it is asked for the passes before it, so with a solver the command has those too.
std::string to_driver_command(const RnnProblem& problem, std::string_view solver_id = {});

// The line's operation is one of kRnnDriverOperations.
DriverCommand read_rnn_command(const DriverLine& line);

// Whether the flags are those that MIOpen logs, in its order.
bool is_logged_rnn_call(std::string_view arguments);

}  // namespace convwatch
