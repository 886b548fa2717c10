# One source, built twice: as cw_device_cuda and cw_device_hip.
include(Toolchains.cmake)

# This needs no GPU toolchain, so it is built and tested everywhere.
add_subdirectory(monitor)

function(convwatch_gpu_device runtime)
  if(NOT CONVWATCH_${runtime})
    return()
  endif()
  convwatch_find_runtime(problem ${runtime})
  if(problem AND CONVWATCH_${runtime} STREQUAL "AUTO")
    message(STATUS "No ${runtime} worker: ${problem}")
    return()
  elseif(problem)
    message(FATAL_ERROR "CONVWATCH_${runtime} is on, but ${problem}")
  endif()
  message(STATUS "${runtime} worker: for ${CONVWATCH_${runtime}_ARCHITECTURES}")

  string(TOLOWER ${runtime} name)
  convwatch_library(device_${name} cw_runtime_${name} cw_gpu_monitor fmt::fmt)
  convwatch_kernels(cw_device_${name} ${runtime} SOURCES kernels/elementwise.cu)
endfunction()

convwatch_gpu_device(CUDA)
convwatch_gpu_device(HIP)
