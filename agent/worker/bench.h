#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "agent/wire/messages.h"
#include "agent/worker/input_witness.h"
#include "agent/worker/library/library.h"
#include "agent/worker/memory.h"
#include "agent/worker/verify/diagnosis.h"
#include "agent/worker/verify/tolerance.h"

namespace convwatch::agent {

// Lists, times and checks solvers. It keeps the latest problem's tensors, so the solvers of one problem share
// them. Calls throw Failure.
class Bench {
 public:
  // `on_stage` hears of each step before it begins.
  Bench(Device& device, Library& library, std::function<void(Stage)> on_stage);

  Listed list(const Request& request);
  Measured measure(const Request& request);

 private:
  // A problem whose tensors are in memory.
  struct Loaded {
    ConvProblem problem;
    Geometry geometry;
    std::unique_ptr<Solvers> solvers;
    Tensors tensors;       // as the library sees them
    Tensors untransposed;  // as the geometry does
    InputPlan inputs;
    std::optional<std::pair<std::uint64_t, Inputs>> filled_with;  // nothing if the inputs may be damaged
    std::vector<Solver> listed;
  };

  // A plan with its workspace.
  struct Attempt {
    std::unique_ptr<Plan> plan;
    void* workspace = nullptr;
  };

  void load(const Request& request);
  void allocate(const ConvProblem& problem);
  void fill_inputs(const JobOptions& options);
  std::vector<Solver> ask_library(Action action);
  Solver find_listed(const Solver& solver);
  Attempt plan(const Solver& solver);
  double first_launch(const Attempt& attempt, std::uint8_t workspace_byte);
  std::vector<InputWitness> witness_inputs();
  Evidence check(const Attempt& attempt, const JobOptions& options);
  void launch_again(const Attempt& attempt, const JobOptions& options, Evidence& evidence);
  Measured time(const Attempt& attempt, Result result, const JobOptions& options);
  Measured verify_and_time(const Attempt& attempt, Result result, const JobOptions& options);
  std::int64_t overwritten_guard_bytes();
  std::vector<double> sample(const Attempt& attempt, const JobOptions& options, double first_ms);

  Device& device_;
  Library& library_;
  std::function<void(Stage)> on_stage_;
  GuardedMemory tensor_memory_;
  GuardedMemory workspace_memory_;
  std::optional<Loaded> loaded_;
};

}  // namespace convwatch::agent
