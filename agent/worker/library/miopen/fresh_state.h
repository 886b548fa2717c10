#pragma once

#include <filesystem>

namespace convwatch::agent::miopen {

// Points MIOpen at an empty user database and kernel cache, so that no earlier run or other build shapes this
// one, and removes them at the end. MIOpen reads its variables once, so this comes before loading it.
// A kernel cache that the user has named is kept. Throws CannotRun.
class FreshState {
 public:
  FreshState();
  ~FreshState();
  FreshState(const FreshState&) = delete;
  FreshState& operator=(const FreshState&) = delete;

 private:
  std::filesystem::path folder_;
};

}  // namespace convwatch::agent::miopen
