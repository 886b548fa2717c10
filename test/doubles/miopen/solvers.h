#pragma once

#include "test/doubles/miopen/objects.h"

// A small model of how MIOpen picks solvers: its databases, its fallback and its find modes.
namespace miopen_double {

// miopenConvSolution_t
struct Solution {
  float time;
  std::size_t workspace;
  std::uint64_t id;
  int algorithm;
};

struct Workspace {
  void* data = nullptr;
  std::size_t bytes = 0;
};

// Checks that the user database starts empty. The first handle calls it.
void open_databases();

// Immediate mode: the problem's record, else a guess. Neither is every solver that applies.
std::vector<Solution> listed_solutions(const Problem& problem);

std::size_t find_workspace_bytes(const Problem& problem);

// The best of each algorithm, fastest first.
std::vector<Solution> find(Handle& handle, const Problem& problem, const Buffers& buffers,
                           Workspace workspace);

// Like MIOpen, it notices that a solver does not apply only if that solver may need a workspace.
std::size_t solution_workspace_bytes(const Problem& problem, std::uint64_t id);

// These two abort for a solver that does not apply, where MIOpen would run it regardless.
void compile(Handle& handle, const Problem& problem, std::uint64_t id);
void run(Handle& handle, const Problem& problem, const Buffers& buffers, Workspace workspace,
         std::uint64_t id);

int algorithm_of(std::uint64_t id);

}  // namespace miopen_double
