#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "agent/wire/messages.h"
#include "agent/worker/input_witness.h"
#include "agent/worker/library/library.h"
#include "agent/worker/measure/calm.h"
#include "agent/worker/measure/launch_timer.h"
#include "agent/worker/memory.h"
#include "agent/worker/platform/platform.h"
#include "agent/worker/verify/diagnosis.h"

namespace convwatch::agent {

// Lists, times and checks solvers. It keeps the latest problem's operands, so the solvers of one problem
// share them. Calls throw Failure.
class Bench {
 public:
  // `on_stage` hears of each step before it begins.
  Bench(Platform& platform, Library& library, std::function<void(Stage)> on_stage);

  Listed list(const Request& request);
  Measured measure(const Request& request);
  Measured take_turn(const Request& request);
  Uncompiled plan_ahead(const Request& request);
  Compiled compile(const Request& request);
  Listed restore_ahead(const Request& request);
  // Throws another exception than Failure, since a failure leaves the worker spent.
  Captured capture();
  Listed release();

 private:
  // A plan with its workspace.
  struct Attempt {
    std::unique_ptr<Plan> plan;
    void* workspace = nullptr;
  };

  struct Launched {
    double ms = 0;
    double host_ms = 0;  // of those, at most this much went to loading and queueing kernels
  };

  // A problem whose operands are in memory.
  struct Loaded {
    std::string key;
    std::unique_ptr<Case> problem;
    std::unique_ptr<Solvers> solvers;
    Operands operands;
    std::optional<Draw> filled_with;  // nothing if the inputs may be damaged
    std::vector<InputWitness> witnesses;
    std::vector<Solver> listed;
    std::optional<std::pair<Solver, Attempt>> ready;  // has run, and still owns the workspace
    std::optional<LaunchTimer> turns;                 // of the ready one
  };

  void load(const Request& request);
  void allocate(const std::string& key);
  void fill_inputs(const JobOptions& options);
  std::vector<Solver> ask_library(Action action);
  Solver find_listed(const Solver& solver);
  Attempt plan(const Solver& solver, const std::string& saved = {});
  Launched first_launch(const Attempt& attempt, const JobOptions& options, std::uint8_t workspace_byte);
  bool inputs_intact();
  std::vector<OutputCheck> check(const Attempt& attempt, const JobOptions& options);
  void launch_again(const Attempt& attempt, const JobOptions& options, Inspection& inspection);
  Measured time(const Attempt& attempt, Result result, const JobOptions& options);
  Measured verify_and_time(const Attempt& attempt, Result result, const JobOptions& options);
  std::int64_t overwritten_guard_bytes();
  LaunchTimer timer(const Attempt& attempt);
  std::vector<double> sample(const Attempt& attempt, const JobOptions& options);
  std::optional<std::vector<std::size_t>> digest_outputs();
  void check_last_launch(const Attempt& attempt, JobOptions options, Inspection& inspection);

  Platform& platform_;
  Device& device_;
  Library& library_;
  std::function<void(Stage)> on_stage_;
  Calm calm_;
  GuardedMemory operand_memory_;
  GuardedMemory workspace_memory_;
  std::optional<Loaded> loaded_;
};

}  // namespace convwatch::agent
