#include "agent/fuzz/fuzz.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <set>

#include "agent/fuzz/generator.h"
#include "agent/fuzz/shrink.h"
#include "agent/runner/runner.h"
#include "protocol/input_error.h"
#include "protocol/ops/facts.h"

namespace convwatch::agent {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int kMostRedraws = 100;
// A solver that has refused this many draws of a direction, and taken none, does not do that direction.
constexpr int kDrawsToGiveUp = 300;
constexpr int kMostShrinkTrials = 500;
// One failure may take this share of the time budget to shrink.
constexpr double kShrinkShare = 0.1;

bool is_failure(const Measurement& measurement) {
  const Status status = measurement.status;
  return status != Status::ok && status != Status::unsupported && status != Status::out_of_memory;
}

std::vector<DataType> types_of(Backend backend, FuzzOperation operation) {
  using enum DataType;
  if (backend == Backend::onednn) return {fp32, bf16};
  if (backend == Backend::miopen && operation == FuzzOperation::rnn) return {fp32, fp16};
  if (backend == Backend::miopen) return {fp32, fp16, bf16};
  return {fp32, tf32, fp16, bf16};
}

// Two steps only, so that a seed means the same cases on nearly all cards.
std::int64_t default_max_bytes(const Runner& runner) {
  constexpr std::int64_t kGiB = 1 << 30;
  if (runner.backend() == Backend::onednn) return kGiB / 4;
  std::int64_t memory = 0;
  const StringMap& environment = runner.worker_environment();
  if (const auto found = environment.find("device_memory_bytes"); found != environment.end()) {
    std::from_chars(found->second.data(), found->second.data() + found->second.size(), memory);
  }
  return memory >= 30 * kGiB ? 16 * kGiB : 4 * kGiB;
}

FuzzSpace space_of(const Runner& runner, const FuzzOptions& options) {
  using enum Direction;
  const double default_flops = runner.backend() == Backend::onednn ? 2e8 : 5e11;
  const auto types = [&](FuzzOperation operation) {
    return options.dtypes.empty() ? types_of(runner.backend(), operation) : options.dtypes;
  };
  std::vector<DataType> rnn_types = types(FuzzOperation::rnn);
  std::erase(rnn_types, DataType::int8);
  if (rnn_types.empty() && std::ranges::count(options.operations, FuzzOperation::rnn) > 0)
    throw InputError("--dtype leaves no type for --operation rnn: a recurrent layer is not trained in int8");
  return {.seed = options.seed,
          .directions = options.directions.empty() ? std::vector{fwd, dgrad, wgrad} : options.directions,
          .dtypes = types(FuzzOperation::conv),
          .max_flops = options.max_flops > 0 ? options.max_flops : default_flops,
          .max_bytes = options.max_bytes > 0 ? options.max_bytes : default_max_bytes(runner),
          .operations = options.operations,
          .rnn_dtypes = std::move(rnn_types)};
}

class Fuzzer {
 public:
  Fuzzer(Runner& runner, const FuzzOptions& options)
      : runner_(runner), options_(options), space_(space_of(runner, options)) {}

  FuzzReport run(const FuzzProgress& progress) && {
    for (std::int64_t number = 1; number <= options_.cases && !report_.interrupted; ++number) {
      if (number > 1 && out_of_time()) {
        report_.out_of_time = true;
        break;
      }
      run_case(number, progress);
    }
    return std::move(report_);
  }

 private:
  struct Draws {
    std::int64_t taken = 0;
    std::int64_t refused = 0;
  };

  bool out_of_time() const { return Clock::now() - start_ > options_.time_budget; }

  std::optional<Result> measure(const FuzzCase& fuzz_case, bool all_solvers) {
    JobOptions job = job_for(fuzz_case, options_.job);
    job.all_solvers = all_solvers;
    std::optional<Result> result = runner_.run({fuzz_case.problem}, job);
    report_.interrupted = report_.interrupted || !result;
    return result;
  }

  void run_case(std::int64_t number, const FuzzProgress& progress) {
    for (int redraw = 0;; ++redraw) {
      FuzzCase fuzz_case = draw_case(space_, number, redraw);
      fuzz_case.solver = options_.job.solver;
      const std::optional<Result> result = measure(fuzz_case, options_.job.all_solvers);
      if (!result) return;
      const bool rejected = result->status == Status::unsupported && !fuzz_case.solver.empty();
      const ProblemFacts facts = facts_of(fuzz_case.problem);
      Draws& draws = draws_[{facts.operation, facts.direction}];
      ++(rejected ? draws.refused : draws.taken);
      const bool hopeless = draws.taken == 0 && draws.refused > kDrawsToGiveUp;
      if (rejected && !hopeless && redraw < kMostRedraws && !out_of_time()) {
        ++report_.redrawn;
        continue;
      }
      const FuzzFailure* failure = record(number, fuzz_case, *result);
      if (progress) progress(number, *result, failure);
      return;
    }
  }

  const FuzzFailure* record(std::int64_t number, const FuzzCase& fuzz_case, const Result& result) {
    if (problems_.insert(result.problem).second) report_.results.push_back(result);
    if (is_failure(result)) return &report_.failures.emplace_back(investigate(number, fuzz_case, result));
    if (const auto other = std::ranges::find_if(result.candidates, is_failure);
        other != result.candidates.end()) {
      Result failed{*other};
      failed.problem = result.problem;
      return &report_.failures.emplace_back(investigate(number, fuzz_case, failed));
    }
    ++(result.status == Status::ok            ? report_.passed
       : result.status == Status::unsupported ? report_.unsupported
                                              : report_.out_of_memory);
    return nullptr;
  }

  FuzzFailure investigate(std::int64_t number, FuzzCase found, const Result& result) {
    if (!result.solver.id.empty()) found.solver = result.solver.id;
    FuzzFailure failure{number, found, found, result};
    if (!options_.shrink) return failure;
    const auto start = Clock::now();
    int trials = 0;
    const auto shrink = operation_of(found.problem) == "rnn" ? shrink_rnn : shrink_conv;
    shrink(found.problem, [&](const std::string& problem) {
      const bool overdue = Clock::now() - start > kShrinkShare * options_.time_budget;
      if (++trials > kMostShrinkTrials || overdue || out_of_time()) return Trial::give_up;
      FuzzCase smaller = found;
      smaller.problem = problem;
      const std::optional<Result> outcome = measure(smaller, false);
      if (!outcome) return Trial::give_up;
      if (outcome->status != result.status) return Trial::does_not_fail;
      failure.smallest = smaller;
      failure.result = *outcome;
      return Trial::fails;
    });
    return failure;
  }

  Runner& runner_;
  const FuzzOptions& options_;
  FuzzSpace space_;
  Clock::time_point start_ = Clock::now();
  FuzzReport report_;
  std::set<std::string> problems_;
  std::map<std::pair<std::string, std::optional<Direction>>, Draws> draws_;
};

}  // namespace

FuzzReport fuzz(Runner& runner, const FuzzOptions& options, const FuzzProgress& progress) {
  return Fuzzer(runner, options).run(progress);
}

JobOptions job_for(const FuzzCase& fuzz_case, JobOptions base) {
  base.solver = fuzz_case.solver;
  base.seed = fuzz_case.seed;
  base.inputs = fuzz_case.inputs;
  base.sample_budget = {};
  return base;
}

std::string summary(const FuzzReport& report) {
  const std::int64_t failed = std::ssize(report.failures);
  const std::int64_t cases = report.passed + failed + report.unsupported + report.out_of_memory;
  std::string text =
      fmt::format("{} case{}: {} passed, {} failed, {} unsupported, {} out of memory", cases,
                  cases == 1 ? "" : "s", report.passed, failed, report.unsupported, report.out_of_memory);
  if (report.redrawn > 0) text += fmt::format("; {} drawn again for the solver", report.redrawn);
  if (report.out_of_time) text += "; stopped at the time budget";
  if (report.interrupted) text += "; interrupted";
  return text;
}

}  // namespace convwatch::agent
