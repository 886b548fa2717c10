#pragma once

#include <map>

#include "agent/worker/library/library.h"

namespace convwatch::agent {

// Library::plan_ahead() for a library whose lists need no operands, and that can work on several problems at
// once.
class PlannedAhead {
 public:
  // As Library::solvers(), called from the thread with that number, counted from 0.
  using Open = std::function<std::unique_ptr<Solvers>(std::string_view key, int thread)>;

  // Forgets the problems of the call before. What fails is left to be done, and to fail, in its turn.
  // Each thread calls `enter` before it uses the library.
  std::vector<Compilation> plan(const Lookahead& ahead, const Open& open, const std::function<void()>& enter);

  // As Library::restore_ahead().
  void restore(const Compilation& compiled, const std::string& saved);

  // Null unless the problem was planned and has not been taken.
  std::unique_ptr<Solvers> take(std::string_view key);

 private:
  std::map<std::string, std::unique_ptr<Solvers>, std::less<>> ready_;
};

}  // namespace convwatch::agent
