// The sampled check.
#include "agent/worker/device/gpu/kernels/thread.h"
#include "agent/worker/ops/conv/gpu/kernels/entry_points.h"

namespace convwatch::agent::gpu {

// A block shares one sample's sum. It follows the definition, and owes nothing to the tiled kernel.
CONVWATCH_KERNEL void __launch_bounds__(kBlockThreads)
    cw_samples(Comparison c, const std::int64_t* samples, std::int64_t count) {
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

}  // namespace convwatch::agent::gpu
