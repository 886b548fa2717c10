#pragma once

#include <atomic>
#include <map>
#include <span>
#include <tuple>

#include "agent/wire/messages.h"

namespace convwatch::agent {

// Plans that other workers compiled for the one that measures. They are processes, since a library's compiler
// may let only one thread of a process work at a time.
class CompiledPlans {
 public:
  // Replaces the plans of the call before. The workers have ended when it returns, so none disturbs a sample.
  // What fails, or is interrupted, is left to be compiled in its turn.
  void compile(std::span<const Compilation> compilations, const Setup& setup, const JobOptions& options,
               int most_workers, const std::atomic<bool>& interrupted);

  // Compiled, or Failed where the solver turned out not to apply. Null if it is not known.
  const Reply* find(const std::string& problem, const Solver& solver) const;

 private:
  using Key = std::tuple<std::string, std::string, std::string>;

  std::map<Key, Reply> replies_;
};

}  // namespace convwatch::agent
