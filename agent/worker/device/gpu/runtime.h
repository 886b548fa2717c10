#pragma once

// The CUDA or the HIP runtime, under one name: GPU(Malloc) is cudaMalloc or hipMalloc.
#ifdef CONVWATCH_HIP
#include "agent/worker/device/gpu/hip/api.h"
#define GPU(name) hip##name
#else
#include <cuda_runtime_api.h>
#define GPU(name) cuda##name
#endif

namespace convwatch::agent::gpu {

using Error = GPU(Error_t);
using Stream = GPU(Stream_t);
using Event = GPU(Event_t);

#ifdef CONVWATCH_HIP
inline constexpr const char* kRuntimeName = "HIP";
inline constexpr const char* kArchitectureAdvice = "";
inline constexpr Error kOutOfMemory = hipErrorOutOfMemory;
#else
using Properties = cudaDeviceProp;
inline constexpr const char* kRuntimeName = "CUDA";
inline constexpr const char* kArchitectureAdvice = ": build with CONVWATCH_CUDA_ARCHITECTURES";
inline constexpr Error kOutOfMemory = cudaErrorMemoryAllocation;
#endif

}  // namespace convwatch::agent::gpu
