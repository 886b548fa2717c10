#pragma once

#include <array>

#include "agent/worker/device/gpu/kernels/kernels.h"

// GPU_KERNEL(source, name)(launch, arguments...) enqueues a kernel that was declared with CONVWATCH_KERNEL.
// nvcc's kernels are linked into the program. HIP's are compiled on first use, from the text that
// convwatch_kernels() embedded as the function `source`.
#ifdef CONVWATCH_HIP
#include "agent/worker/device/gpu/hip/module.h"
#define GPU_KERNEL(source, name) (Kernel<decltype(name)>{module_of<source>().function(#name)})
#else
#include "protocol/embedded_file.h"
#define GPU_KERNEL(source, name) (Kernel<decltype(name)>{reinterpret_cast<const void*>(&(name))})
#endif

namespace convwatch::agent::gpu {

struct Launch {
  Stream stream;
  int blocks;
  int threads;
};

inline Launch on(Grid grid) {
  return {grid.stream, grid.blocks, kBlockThreads};
}

template <class Signature>
struct Kernel;

template <class... Parameters>
struct Kernel<void(Parameters...)> {
#ifdef CONVWATCH_HIP
  hipFunction_t function;
#else
  const void* function;
#endif

  // The status is this launch's own. The runtime's "last error" may be one that a library left behind.
  Error operator()(Launch launch, Parameters... arguments) const {
    std::array<void*, sizeof...(Parameters)> addresses{static_cast<void*>(&arguments)...};
    const auto blocks = static_cast<unsigned>(launch.blocks);
    const auto threads = static_cast<unsigned>(launch.threads);
#ifdef CONVWATCH_HIP
    return hipModuleLaunchKernel(function, blocks, 1, 1, threads, 1, 1, 0, launch.stream, addresses.data(),
                                 nullptr);
#else
    return cudaLaunchKernel(function, dim3(blocks), dim3(threads), addresses.data(), 0, launch.stream);
#endif
  }
};

}  // namespace convwatch::agent::gpu
