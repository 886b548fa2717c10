#pragma once

#include <filesystem>
#include <functional>
#include <string>

namespace convwatch::agent::miopen {

// Points MIOpen at an empty user database and kernel cache, so that no earlier run or other build shapes this
// one, and removes them at the end. MIOpen reads its variables once, so this comes before any call to it.
// In a kernel cache that the user has named, each `build_key` has a folder, which is kept. Throws CannotRun.
class FreshState {
 public:
  explicit FreshState(const std::function<std::string()>& build_key);
  ~FreshState();
  FreshState(const FreshState&) = delete;
  FreshState& operator=(const FreshState&) = delete;

 private:
  std::filesystem::path folder_;
};

}  // namespace convwatch::agent::miopen
