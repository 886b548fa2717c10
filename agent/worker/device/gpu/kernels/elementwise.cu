// The kernels that serve every operation: inputs, tallies, and the timer's gate.
#include "agent/worker/device/gpu/kernels/thread.h"

namespace convwatch::agent::gpu {
namespace {

__global__ void fill_kernel(void* data, std::int64_t elements, Fill values) {
  for (std::int64_t i = thread_in_grid(); i < elements; i += threads_in_grid()) {
    store(data, values.format, i, values.value(i));
  }
}

__global__ void __launch_bounds__(kBlockThreads)
    scan_kernel(const void* output, Format format, std::int64_t elements, Tally* tallies) {
  Tally tally = tallies[thread_in_grid()];
  for (std::int64_t i = thread_in_grid(); i < elements; i += threads_in_grid()) {
    tally.scan(i, load_output(output, format, i));
  }
  tallies[thread_in_grid()] = tally;
}

__global__ void __launch_bounds__(kBlockThreads) merge_kernel(const Tally* tallies, Tally* totals) {
  __shared__ Tally parts[kBlockThreads];
  parts[threadIdx.x] = tallies[thread_in_grid()];
  reduce(parts, [](Tally& sum, const Tally& part) { sum.merge(part); });
  if (threadIdx.x == 0) totals[blockIdx.x] = parts[0];
}

__global__ void hold_kernel(const volatile unsigned* flag, unsigned ticket, long long most_cycles) {
  const long long start = clock64();
  while (*flag != ticket && clock64() - start < most_cycles) {
  }
}

__global__ void probe_kernel(double* sink, double factor) {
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

}  // namespace

Error fill(Grid grid, void* data, std::int64_t elements, const Fill& values) {
  fill_kernel<<<grid.blocks, kBlockThreads, 0, grid.stream>>>(data, elements, values);
  return GPU(GetLastError)();
}

Error scan_output(Grid grid, const void* output, Format format, std::int64_t elements, Tally* tallies) {
  scan_kernel<<<grid.blocks, kBlockThreads, 0, grid.stream>>>(output, format, elements, tallies);
  return GPU(GetLastError)();
}

Error merge_tallies(Grid grid, const Tally* tallies, Tally* totals) {
  merge_kernel<<<grid.blocks, kBlockThreads, 0, grid.stream>>>(tallies, totals);
  return GPU(GetLastError)();
}

Error hold(Stream stream, const unsigned* flag, unsigned ticket, long long most_cycles) {
  hold_kernel<<<1, 1, 0, stream>>>(flag, ticket, most_cycles);
  return GPU(GetLastError)();
}

Error probe_fp64(Grid grid, double* sink) {
  probe_kernel<<<grid.blocks, kBlockThreads, 0, grid.stream>>>(sink, 0.5);
  return GPU(GetLastError)();
}

}  // namespace convwatch::agent::gpu
