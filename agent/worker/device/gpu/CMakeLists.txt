# One source, built twice: as cw_device_cuda and cw_device_hip.
include(Toolchains.cmake)

# This needs no GPU toolchain, so it is built and tested everywhere.
add_subdirectory(monitor)

function(convwatch_gpu_device runtime)
  string(TOLOWER ${runtime} name)
  convwatch_library(device_${name} cw_gpu_monitor cw_protocol fmt::fmt ${ARGN})
  convwatch_kernels(cw_device_${name} ${runtime} NAME device_kernels SOURCES kernels/elementwise.cu)
endfunction()

if(CONVWATCH_CUDA)
  convwatch_find_cuda(problem)
  if(NOT problem)
    message(STATUS "CUDA worker: for ${CONVWATCH_CUDA_ARCHITECTURES}")
    convwatch_gpu_device(CUDA cw_runtime_cuda cw_loader)
  elseif(CONVWATCH_CUDA STREQUAL "AUTO")
    message(STATUS "No CUDA worker: ${problem}")
  else()
    message(FATAL_ERROR "CONVWATCH_CUDA is on, but ${problem}")
  endif()
endif()

if(CONVWATCH_HIP)
  convwatch_gpu_device(HIP cw_loader)
  file(GLOB binding CONFIGURE_DEPENDS hip/*.cpp)
  target_sources(cw_device_hip PRIVATE ${binding})
  target_compile_definitions(cw_device_hip PUBLIC CONVWATCH_HIP)
endif()
