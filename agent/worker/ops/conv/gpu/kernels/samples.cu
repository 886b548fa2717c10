// The sampled check.
#include "agent/worker/device/gpu/kernels/thread.h"
#include "agent/worker/ops/conv/gpu/kernels/kernels.h"

namespace convwatch::agent::gpu {
namespace {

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

}  // namespace

Error compare_samples(Grid grid, const Comparison& comparison, const std::int64_t* samples,
                      std::int64_t count) {
  samples_kernel<<<grid.blocks, kBlockThreads, 0, grid.stream>>>(comparison, samples, count);
  return GPU(GetLastError)();
}

}  // namespace convwatch::agent::gpu
