#pragma once

#include <chrono>
#include <cmath>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

#include "protocol/run.h"

// What the agent asks of a worker, and the two ways in which that fails.
namespace convwatch::agent {

enum class Backend { automatic, miopen, cudnn, onednn };

// heuristic: what the library gives PyTorch by default. find: the fastest, by timing.
// immediate: MIOpen's immediate mode.
enum class Selection { heuristic, find, immediate };

// sparse: mostly zeros and small integers, so that deep sums stay exact.
enum class Inputs { uniform, sparse };

constexpr auto names_of(Backend) {
  return std::array{"auto", "miopen", "cudnn", "onednn"};
}
constexpr auto names_of(Selection) {
  return std::array{"heuristic", "find", "immediate"};
}
constexpr auto names_of(Inputs) {
  return std::array{"uniform", "sparse"};
}

// Fixed for a worker's life.
struct Setup {
  Backend backend = Backend::automatic;
  std::string library;  // a path; empty for the system's
  Selection selection = Selection::heuristic;
  int device = 0;
  StringMap variables;  // of the worker's environment, in place of the agent's own
};

// How to run one problem.
struct JobOptions {
  std::string solver;                       // force this id or name
  std::vector<std::string> denied_solvers;  // globs over ids and names; wgrad/GLOB for one direction
  bool all_solvers = false;
  std::uint64_t seed = 1;
  Inputs inputs = Inputs::uniform;
  std::chrono::duration<double> sample_budget{0.5};  // of sampling, for each solver; 0: one launch
  std::chrono::duration<double> verify_budget{10};   // past this, the sampled check runs
  std::chrono::duration<double> timeout{300};        // for each step of each solver
  double hopeless_ms =
      HUGE_VAL;  // finite for a candidate beside a right pick: one sample above this is enough
};

// One solver or problem failed; the run goes on.
class Failure : public std::runtime_error {
 public:
  Failure(Status status, const std::string& cause) : std::runtime_error(cause), status_(status) {}
  Status status() const { return status_; }

 private:
  Status status_;
};

// Nothing can run: no worker, device or library. The agent and the workers exit with 3.
class CannotRun : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace convwatch::agent
