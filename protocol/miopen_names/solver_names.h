#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "protocol/run.h"

// The ids and names of MIOpen's convolution solvers. Its C API gives only ids and its databases only names.
// Any thread may call these.
namespace convwatch::agent::miopen {

struct KnownSolver {
  std::uint64_t id = 0;
  std::string_view algorithm;  // GEMM, Direct, FFT, Winograd or ImplicitGEMM
  std::string_view name;
  std::string_view later_name;  // empty unless MIOpen renamed it
};

// Ordered by id.
std::span<const KnownSolver> known_solvers();

// Null for a solver that is newer than the table. A renamed solver is found under both names.
const KnownSolver* find_solver(std::uint64_t id);
const KnownSolver* find_solver(std::string_view name);

// The id that a positive number or a known name stands for.
std::optional<std::uint64_t> parse_solver_id(std::string_view id_or_name);

// An unknown id has no name.
Solver solver_with_id(std::uint64_t id);

// Keeps the name as given. An unknown name is its own id, so that such solvers still differ from each other.
Solver solver_with_name(std::string_view name);

// The algorithms of recurrent layers, which have no solvers, go by their number in miopenRNNAlgo_t.
Solver rnn_algorithm(std::string_view id);

}  // namespace convwatch::agent::miopen
