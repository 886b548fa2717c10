#pragma once

#include <cstdint>
#include <vector>

#include "agent/worker/library/miopen/conv_descriptors.h"
#include "agent/worker/library/miopen/session.h"

// The ways of asking MIOpen for solvers. It has checked that each one that they return applies.
namespace convwatch::agent::miopen {

// Appends those of `more` that are new.
void merge(Choices& choices, const Choices& more);

struct Query {
  const Api& api;
  Handle* handle;
  const Descriptors& problem;

  const DirectionApi& functions() const { return api.of(problem.direction); }

  template <class... Rest>
  Code ask(const OnDescriptors<Rest...>& function, std::type_identity_t<Rest>... rest) const {
    const auto [first, second, output] = problem.operands();
    return function.address(handle, first, second, problem.convolution.get(), output, rest...);
  }

  template <class... Rest>
  void call(const OnDescriptors<Rest...>& function, std::type_identity_t<Rest>... rest) const {
    api.check(ask<Rest...>(function, rest...), function.name);
  }
};

// Null exactly if it is empty, as MIOpen asserts.
struct Workspace {
  void* data = nullptr;
  std::size_t bytes = 0;
};

// Immediate mode's list: the problem's find-db record or, without one, a guess. Runs nothing.
Choices listed_solvers(const Query& query);

// The most that any entry of that list needs.
std::size_t listed_workspace_bytes(const Query& query);

// What find_solvers() needs in the descriptor's find mode.
std::size_t find_workspace_bytes(const Query& query);

// Find's pick in the descriptor's find mode, then the solvers that it would fall back to.
// It may run solvers, and stores what it measures in the user database.
Choices find_solvers(const Query& query, const ConvTensors& tensors, Workspace workspace);

}  // namespace convwatch::agent::miopen
