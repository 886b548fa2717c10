// The kernels beside the tiled reference: inputs, the sampled check, and the timer's gate.
#include "agent/worker/device/gpu/kernels/thread.h"

namespace convwatch::agent::gpu {
namespace {

__global__ void fill_kernel(void* data, std::int64_t elements, Fill values) {
  for (std::int64_t i = thread_in_grid(); i < elements; i += threads_in_grid()) {
    store(data, values.format, i, values.value(i));
  }
}

__global__ void __launch_bounds__(kBlockThreads) scan_kernel(Comparison c) {
  Tally tally = c.tallies[thread_in_grid()];
  const std::int64_t elements = c.geometry.output().elements();
  for (std::int64_t i = thread_in_grid(); i < elements; i += threads_in_grid()) {
    tally.scan(i, load_output(c.output(), c.geometry.format, i));
  }
  c.tallies[thread_in_grid()] = tally;
}

// Leaves the whole in parts[0], for thread 0 to read.
template <typename T, typename Add>
__device__ void reduce(T* parts, Add add) {
  for (unsigned half = kBlockThreads / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) add(parts[threadIdx.x], parts[threadIdx.x + half]);
  }
  __syncthreads();
}

// A block shares one sample's sum. It follows the definition, and owes nothing to the tiled kernel.
__global__ void __launch_bounds__(kBlockThreads)
    samples_kernel(Comparison c, const std::int64_t* samples, std::int64_t count) {
  __shared__ double sums[kBlockThreads];
  for (std::int64_t sample = blockIdx.x; sample < count; sample += gridDim.x) {
    const std::int64_t index = samples[sample];
    sums[threadIdx.x] = reference_element(c.geometry, c.x, c.w, c.y, index, threadIdx.x, kBlockThreads);
    reduce(sums, [](double& sum, double part) { sum += part; });
    if (threadIdx.x == 0) {
      c.tallies[thread_in_grid()].compare(index, load_output(c.output(), c.geometry.format, index), sums[0],
                                          c.tolerance, c.base_tolerance(index));
    }
  }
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

Error scan_output(Grid grid, const Comparison& comparison) {
  scan_kernel<<<grid.blocks, kBlockThreads, 0, grid.stream>>>(comparison);
  return GPU(GetLastError)();
}

Error compare_samples(Grid grid, const Comparison& comparison, const std::int64_t* samples,
                      std::int64_t count) {
  samples_kernel<<<grid.blocks, kBlockThreads, 0, grid.stream>>>(comparison, samples, count);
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
