#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <type_traits>

#include "agent/worker/library/loader/shared_library.h"

// The part of HIP that the device uses, under HIP's names. It is declared here and bound at run time, so that
// one worker builds without ROCm and uses whichever runtime the library under test brings.
namespace convwatch::agent::gpu {

enum hipError_t : int { hipSuccess = 0, hipErrorOutOfMemory = 2 };
enum hipMemcpyKind : int { hipMemcpyDefault = 4 };
enum hipDeviceAttribute_t : int { hipDeviceAttributeClockRate = 5, hipDeviceAttributeWallClockRate = 10017 };
using hipStream_t = struct HipStream*;
using hipEvent_t = struct HipEvent*;
using hipModule_t = struct HipModule*;
using hipFunction_t = struct HipFunction*;

inline constexpr unsigned kHostMappedAndCoherent = 0x2 | 0x40000000;
inline constexpr unsigned kEventWithoutSystemFence = 0x20000000;

// The first release with that flag, and with a wall clock in kernels.
inline constexpr int kHip57 = 50'700'000;

#define CONVWATCH_HIP_FUNCTIONS(X)                                                                     \
  X(hipDeviceGetAttribute, hipError_t(int*, hipDeviceAttribute_t, int))                                \
  X(hipDeviceGetPCIBusId, hipError_t(char*, int, int))                                                 \
  X(hipDeviceSynchronize, hipError_t())                                                                \
  X(hipEventCreateWithFlags, hipError_t(hipEvent_t*, unsigned))                                        \
  X(hipEventDestroy, hipError_t(hipEvent_t))                                                           \
  X(hipEventElapsedTime, hipError_t(float*, hipEvent_t, hipEvent_t))                                   \
  X(hipEventRecord, hipError_t(hipEvent_t, hipStream_t))                                               \
  X(hipEventSynchronize, hipError_t(hipEvent_t))                                                       \
  X(hipFree, hipError_t(void*))                                                                        \
  X(hipGetDevice, hipError_t(int*))                                                                    \
  X(hipGetDeviceCount, hipError_t(int*))                                                               \
  X(hipGetErrorString, const char*(hipError_t))                                                        \
  X(hipGetLastError, hipError_t())                                                                     \
  X(hipHostFree, hipError_t(void*))                                                                    \
  X(hipHostMalloc, hipError_t(void**, std::size_t, unsigned))                                          \
  X(hipMalloc, hipError_t(void**, std::size_t))                                                        \
  X(hipMemGetInfo, hipError_t(std::size_t*, std::size_t*))                                             \
  X(hipMemcpyAsync, hipError_t(void*, const void*, std::size_t, hipMemcpyKind, hipStream_t))           \
  X(hipMemsetAsync, hipError_t(void*, int, std::size_t, hipStream_t))                                  \
  X(hipModuleGetFunction, hipError_t(hipFunction_t*, hipModule_t, const char*))                        \
  X(hipModuleLaunchKernel, hipError_t(hipFunction_t, unsigned, unsigned, unsigned, unsigned, unsigned, \
                                      unsigned, unsigned, hipStream_t, void**, void**))                \
  X(hipModuleLoadData, hipError_t(hipModule_t*, const void*))                                          \
  X(hipRuntimeGetVersion, hipError_t(int*))                                                            \
  X(hipSetDevice, hipError_t(int))                                                                     \
  X(hipStreamCreate, hipError_t(hipStream_t*))                                                         \
  X(hipStreamDestroy, hipError_t(hipStream_t))                                                         \
  X(hipStreamSynchronize, hipError_t(hipStream_t))

// For capturing a launch. A runtime may lack these.
using hipGraph_t = struct HipGraph*;
using hipGraphNode_t = struct HipGraphNode*;
enum hipStreamCaptureMode : int { hipStreamCaptureModeRelaxed = 2 };
enum hipGraphNodeType : int {
  hipGraphNodeTypeKernel = 0,
  hipGraphNodeTypeMemcpy = 1,
  hipGraphNodeTypeMemset = 2,
  hipGraphNodeTypeGraph = 4
};
enum hipFunction_attribute : int {
  kFunctionSharedBytes = 1,
  kFunctionLocalBytes = 3,
  kFunctionRegisters = 4
};

struct hipKernelNodeParams {
  std::array<unsigned, 3> blockDim;
  void** extra;
  void* func;
  std::array<unsigned, 3> gridDim;
  void** kernelParams;
  unsigned sharedMemBytes;
};

struct hipFuncAttributes {
  int binaryVersion;
  int cacheModeCA;
  std::size_t constSizeBytes;
  std::size_t localSizeBytes;
  int maxDynamicSharedSizeBytes;
  int maxThreadsPerBlock;
  int numRegs;
  int preferredShmemCarveout;
  int ptxVersion;
  std::size_t sharedSizeBytes;
};

#define CONVWATCH_HIP_CAPTURE_FUNCTIONS(X)                                         \
  X(hipFuncGetAttribute, hipError_t(int*, hipFunction_attribute, hipFunction_t))   \
  X(hipFuncGetAttributes, hipError_t(hipFuncAttributes*, const void*))             \
  X(hipGraphChildGraphNodeGetGraph, hipError_t(hipGraphNode_t, hipGraph_t*))       \
  X(hipGraphDestroy, hipError_t(hipGraph_t))                                       \
  X(hipGraphGetNodes, hipError_t(hipGraph_t, hipGraphNode_t*, std::size_t*))       \
  X(hipGraphKernelNodeGetParams, hipError_t(hipGraphNode_t, hipKernelNodeParams*)) \
  X(hipGraphNodeGetType, hipError_t(hipGraphNode_t, hipGraphNodeType*))            \
  X(hipKernelNameRef, const char*(hipFunction_t))                                  \
  X(hipKernelNameRefByPtr, const char*(const void*, hipStream_t))                  \
  X(hipStreamBeginCapture, hipError_t(hipStream_t, hipStreamCaptureMode))          \
  X(hipStreamEndCapture, hipError_t(hipStream_t, hipGraph_t*))

// Whether the bound runtime has them all.
bool can_capture();

// Null until a runtime is bound. A process has only one.
#define CONVWATCH_DECLARE(name, ...) inline std::add_pointer_t<__VA_ARGS__> name = nullptr;
CONVWATCH_HIP_FUNCTIONS(CONVWATCH_DECLARE)
CONVWATCH_HIP_CAPTURE_FUNCTIONS(CONVWATCH_DECLARE)
#undef CONVWATCH_DECLARE

// What we read of hipDeviceProp_t.
struct Properties {
  std::string name;
  std::string gcnArchName;  // such as gfx942:sramecc+:xnack-
  std::size_t totalGlobalMem = 0;
  int multiProcessorCount = 0;
};

// Where those lie in that struct, which begins with the name. ROCm 6 rearranged it, under a new symbol.
struct PropertiesLayout {
  const char* function;
  std::size_t architecture;
  std::size_t memory;
  std::size_t multiprocessors;
};
inline constexpr PropertiesLayout kPropertiesSince6{"hipGetDevicePropertiesR0600", 1160, 288, 388};
inline constexpr PropertiesLayout kPropertiesBefore6{"hipGetDeviceProperties", 396, 256, 336};

hipError_t read_properties(Properties* properties, int device);

// Binds the runtime that `library` is, or depends on. Throws CannotRun.
void bind_runtime(const SharedLibrary& library);

// Binds the system's runtime, unless one is bound. Throws CannotRun.
void require_runtime();

// Of the bound runtime, such as 60443483 for 6.4.43483.
int runtime_version();

// The file of the hiprtc that belongs to the bound runtime, or a name for the system's search.
std::string compiler_library();

// Empty where this user can reach the amdgpu driver.
std::string why_no_driver();

}  // namespace convwatch::agent::gpu
