// Compiled while configuring, to learn whether this compiler can build the kernels.
#include "agent/worker/device/gpu/kernels/thread.h"

#if defined(__CUDACC_VER_MAJOR__) && __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ < 1108
#error "CUDA 11.8 or later is needed"
#endif

__global__ void trial(convwatch::agent::Tolerance tolerance, double* result) {
  *result = tolerance.base(convwatch::agent::gpu::thread_in_grid());
}
