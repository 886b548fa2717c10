#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "agent/wire/job.h"
#include "protocol/ops/terms.h"

namespace convwatch::agent {

class Runner;

enum class FuzzOperation { conv, rnn };

constexpr auto names_of(FuzzOperation) {
  return std::array{"conv", "rnn"};
}

struct FuzzOptions {
  std::uint64_t seed = 1;
  std::int64_t cases = 512;
  std::chrono::duration<double> time_budget{1200};  // shrinking included; the case in hand is finished
  std::vector<FuzzOperation> operations{FuzzOperation::conv};
  std::vector<Direction> directions;  // empty: all three
  std::vector<DataType> dtypes;       // empty: the back end's floating-point types
  double max_flops = 0;               // of one case; 0: to suit the back end
  std::int64_t max_bytes = 0;         // of one case's tensors; 0: to suit the device
  bool shrink = true;
  // solver, denied_solvers, all_solvers and timeout apply. With a solver, a case that it does not support
  // is drawn again.
  JobOptions job;
};

// All that decides what a solver computes.
struct FuzzCase {
  std::string problem;     // a key
  std::uint64_t seed = 1;  // of the inputs
  Inputs inputs = Inputs::uniform;
  std::string solver;  // empty: the library's pick

  bool operator==(const FuzzCase&) const = default;
};

// A case that was wrong, crashed, hung or gave an error. Both cases name the solver if it is known.
struct FuzzFailure {
  std::int64_t number = 0;  // of the case, from 1
  FuzzCase found;
  FuzzCase smallest;  // that fails in the same way; `found` if nothing smaller does
  Result result;      // of `smallest`
};

struct FuzzReport {
  std::int64_t passed = 0;
  std::int64_t unsupported = 0;
  std::int64_t out_of_memory = 0;
  std::int64_t redrawn = 0;  // draws that the forced solver did not support
  std::vector<FuzzFailure> failures;
  std::vector<Result> results;  // of the cases as drawn, each problem once
  bool out_of_time = false;
  bool interrupted = false;
};

// Called after each case, with its number from 1; `failure` is null unless it failed.
using FuzzProgress =
    std::function<void(std::int64_t number, const Result& result, const FuzzFailure* failure)>;

// The same seed and limits give the same cases. Throws InputError for limits that no case fits.
FuzzReport fuzz(Runner& runner, const FuzzOptions& options, const FuzzProgress& progress);

// One line, such as "512 cases: 490 passed, 1 failed, 19 unsupported, 2 out of memory".
std::string summary(const FuzzReport& report);

// A failure's exact reproducer: one line of JSON.
std::string reproducer_json(const FuzzFailure& failure, Backend backend);

struct Reproducer {
  Backend backend = Backend::automatic;
  FuzzCase fuzz_case;  // the smallest
};

// Throws InputError.
Reproducer parse_reproducer(const std::string& json);

// The options that run `fuzz_case` through Runner::run, with one timing sample.
JobOptions job_for(const FuzzCase& fuzz_case, JobOptions base);

}  // namespace convwatch::agent
