// The kernels that serve every operation: inputs, tallies, and the timer's gate.
#include "agent/worker/device/gpu/kernels/thread.h"

namespace convwatch::agent::gpu {

CONVWATCH_KERNEL void cw_fill(void* data, std::int64_t elements, Fill values) {
  for (std::int64_t i = thread_in_grid(); i < elements; i += threads_in_grid()) {
    store(data, values.format, i, values.value(i));
  }
}

CONVWATCH_KERNEL void __launch_bounds__(kBlockThreads)
    cw_scan(const void* output, Format format, std::int64_t elements, Tally* tallies) {
  Tally tally = tallies[thread_in_grid()];
  for (std::int64_t i = thread_in_grid(); i < elements; i += threads_in_grid()) {
    tally.scan(i, load_output(output, format, i));
  }
  tallies[thread_in_grid()] = tally;
}

CONVWATCH_KERNEL void __launch_bounds__(kBlockThreads) cw_merge(const Tally* tallies, Tally* totals) {
  __shared__ Tally parts[kBlockThreads];
  parts[threadIdx.x] = tallies[thread_in_grid()];
  reduce(parts, [](Tally& sum, const Tally& part) { sum.merge(part); });
  if (threadIdx.x == 0) totals[blockIdx.x] = parts[0];
}

CONVWATCH_KERNEL void __launch_bounds__(kBlockThreads)
    cw_digest(const void* data, std::int64_t bytes, std::uint64_t* sums) {
  __shared__ std::uint64_t parts[kBlockThreads];
  const std::int64_t words = bytes / 8;
  std::uint64_t sum = 0;
  for (std::int64_t i = thread_in_grid(); i < words; i += threads_in_grid()) {
    sum += random_word(static_cast<const std::uint64_t*>(data)[i], i);
  }
  if (const std::int64_t i = 8 * words + thread_in_grid(); i < bytes) {
    sum += random_word(static_cast<const unsigned char*>(data)[i], i);
  }
  parts[threadIdx.x] = sum;
  reduce(parts, [](std::uint64_t& whole, const std::uint64_t& part) { whole += part; });
  if (threadIdx.x == 0) sums[blockIdx.x] = parts[0];
}

CONVWATCH_KERNEL void cw_hold(const volatile unsigned* flag, unsigned ticket, long long most_ticks) {
  const long long start = ticks();
  while (*flag != ticket && ticks() - start < most_ticks) {
  }
}

CONVWATCH_KERNEL void cw_pace(float* sink, float factor) {
  constexpr int kSteps = 24576;
  float chain = factor;
  for (int step = 0; step < kSteps; ++step) chain = fmaf(chain, factor, factor);
  if (chain < 0) *sink = chain;
}

CONVWATCH_KERNEL void cw_probe(double* sink, double factor) {
  constexpr int kChains = 8;
  double chains[kChains];
  for (int i = 0; i < kChains; ++i) chains[i] = threadIdx.x + i;
  for (int round = 0; round < kProbeFlops / 2 / kChains; ++round) {
    for (double& chain : chains) chain = fma(chain, factor, factor);
  }
  // Never true, which the compiler cannot know.
  for (const double chain : chains) {
    if (chain < 0) *sink = chain;
  }
}

}  // namespace convwatch::agent::gpu
