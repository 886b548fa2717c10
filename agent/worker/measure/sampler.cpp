#include "agent/worker/measure/sampler.h"

#include <benchmark/benchmark.h>

#include <algorithm>
#include <exception>

#include "agent/worker/measure/criterion.h"
#include "protocol/statistics.h"

namespace convwatch::agent {
namespace {

// Keeps each repetition's time, and prints nothing.
class Collector : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& /*context*/) override { return true; }

  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      if (run.run_type == Run::RT_Iteration)
        samples_ms.push_back(std::max(run.GetAdjustedRealTime(), kShortestMs));
    }
  }

  std::vector<double> samples_ms;
};

// One benchmark whose repetitions are the samples. The device takes them all at once, so that it can queue
// launches back to back and no work of the host falls between them.
std::vector<double> run_round(Device& device, const std::function<void()>& launch, int samples,
                              double expected_ms) {
  std::vector<double> taken;
  std::size_t reported = 0;
  std::exception_ptr failure;  // Google Benchmark is not exception safe
  const auto repetition = [&](benchmark::State& state) {
    while (state.KeepRunning()) {
      try {
        if (failure) continue;
        if (taken.empty()) taken = device.time(launch, samples, expected_ms);
        state.SetIterationTime(taken.at(reported++) / 1000);
      } catch (...) {
        failure = std::current_exception();
      }
    }
  };
  benchmark::RegisterBenchmark("round", repetition)
      ->UseManualTime()
      ->Unit(benchmark::kMillisecond)
      ->Iterations(1)
      ->Repetitions(samples);
  Collector collector;
  benchmark::RunSpecifiedBenchmarks(&collector);
  benchmark::ClearRegisteredBenchmarks();
  if (failure) std::rethrow_exception(failure);
  if (collector.samples_ms.empty()) throw Failure(Status::error, "Google Benchmark took no sample");
  return collector.samples_ms;
}

}  // namespace

void prepare_sampler() {
  benchmark::CPUInfo::Get();
}

std::vector<double> sample_times(Device& device, const std::function<void()>& launch,
                                 std::chrono::duration<double> budget) {
  const auto start = std::chrono::steady_clock::now();
  const auto spent = [&] {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };

  std::vector<double> samples = run_round(device, launch, 1, 0);
  if (const int warm_up = warm_up_samples(samples[0]); warm_up > 0) {
    // One short launch, timed alone, is mostly launch overhead: a guess at the time, not a sample.
    const double expected_ms = run_round(device, launch, warm_up, samples[0]).back();
    samples = run_round(device, launch, 1, expected_ms);
  }
  while (const int count = next_round(samples, spent(), budget.count())) {
    const std::vector<double> more = run_round(device, launch, count, median(samples));
    samples.insert(samples.end(), more.begin(), more.end());
  }
  return samples;
}

}  // namespace convwatch::agent
