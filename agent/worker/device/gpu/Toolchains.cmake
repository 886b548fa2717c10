# Finds nvcc and hipcc, and compiles kernels with them.
#
# CMake's own CUDA and HIP languages would stop the whole build at a toolchain that does not suit us, and the
# HIP one does not work with Debian's hipcc. So kernels are custom commands, after a trial that may fail.

foreach(runtime CUDA HIP)
  set(CONVWATCH_${runtime} AUTO CACHE STRING "Build the ${runtime} worker: AUTO (if it can be), ON or OFF")
endforeach()
set(CONVWATCH_CUDA_ARCHITECTURES "75-virtual;80-real;90" CACHE STRING
    "As CMAKE_CUDA_ARCHITECTURES. The driver compiles for other cards from the nearest virtual one.")
set(CONVWATCH_HIP_ARCHITECTURES gfx90a CACHE STRING "Such as gfx90a;gfx942")

# The compiler and its flags for RUNTIME, with the architectures that follow.
function(convwatch_kernel_command result runtime)
  set(command "${CONVWATCH_${runtime}_COMPILER}" -std=c++17 -O3 "-I${PROJECT_SOURCE_DIR}")
  if(runtime STREQUAL "HIP")
    list(TRANSFORM ARGN PREPEND --offload-arch= OUTPUT_VARIABLE targets)
    # Without HCC_AMDGPU_TARGET hipcc asks the machine for its cards, and complains where there are none.
    list(JOIN ARGN "," joined)
    set(command "${CMAKE_COMMAND}" -E env HIP_PLATFORM=amd HCC_AMDGPU_TARGET=${joined}
        ${command} ${targets} -fPIC -DCONVWATCH_HIP)
  else()
    list(APPEND command -Xcompiler=-fPIC -Wno-deprecated-gpu-targets)
    foreach(architecture IN LISTS ARGN)
      string(REGEX REPLACE "-.*" "" number "${architecture}")
      if(NOT architecture MATCHES "-virtual$")
        list(APPEND command -gencode=arch=compute_${number},code=sm_${number})
      endif()
      if(NOT architecture MATCHES "-real$")
        list(APPEND command -gencode=arch=compute_${number},code=compute_${number})
      endif()
    endforeach()
  endif()
  set(${result} "${command}" PARENT_SCOPE)
endfunction()

# convwatch_kernels(TARGET RUNTIME SOURCES FILE... [ARCHITECTURES NAME...]): compiles .cu files into TARGET.
function(convwatch_kernels target runtime)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "SOURCES;ARCHITECTURES")
  if(NOT arg_ARCHITECTURES)
    set(arg_ARCHITECTURES ${CONVWATCH_${runtime}_ARCHITECTURES})
  endif()
  convwatch_kernel_command(command ${runtime} ${arg_ARCHITECTURES})
  foreach(source IN LISTS arg_SOURCES)
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(GET source STEM name)
    set(object "${CMAKE_CURRENT_BINARY_DIR}/${target}_${name}.o")
    add_custom_command(
      OUTPUT "${object}"
      COMMAND ${command} -MD -MF "${object}.d" -c "${source}" -o "${object}"
      DEPENDS "${source}"
      DEPFILE "${object}.d"
      COMMENT "Building ${runtime} object ${target}_${name}.o"
      VERBATIM)
    target_sources(${target} PRIVATE "${object}")
  endforeach()
endfunction()

# Sets `problem` to why the compiler cannot build our kernels, or to nothing. A success is remembered.
function(convwatch_try_kernel problem runtime)
  set(${problem} "" PARENT_SCOPE)
  convwatch_kernel_command(command ${runtime} ${CONVWATCH_${runtime}_ARCHITECTURES})
  if(command STREQUAL CONVWATCH_${runtime}_TRIED)
    return()
  endif()
  execute_process(
    COMMAND ${command} -c "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/trial.cu" -o "${CMAKE_CURRENT_BINARY_DIR}/trial.o"
    RESULT_VARIABLE failed OUTPUT_VARIABLE output ERROR_VARIABLE output)
  if(failed)
    string(STRIP "${output}" output)
    set(${problem} "${CONVWATCH_${runtime}_COMPILER} cannot compile our kernels: ${output}" PARENT_SCOPE)
  else()
    set(CONVWATCH_${runtime}_TRIED "${command}" CACHE INTERNAL "The kernel command that is known to work")
  endif()
endfunction()

# Defines the target cw_runtime_cuda or cw_runtime_hip, or sets `problem` to why not.
function(convwatch_find_runtime problem runtime)
  if(runtime STREQUAL "HIP")
    set(compiler hipcc)
    set(header hip/hip_runtime_api.h)
    set(library amdhip64)
    set(roots $ENV{ROCM_PATH})
    set(usual_root /opt/rocm)
    set(definitions CONVWATCH_HIP __HIP_PLATFORM_AMD__)
  else()
    set(compiler nvcc)
    set(header cuda_runtime_api.h)
    # Static, so that the worker starts on any machine and can say what is missing.
    set(library cudart_static)
    set(roots $ENV{CUDA_HOME} $ENV{CUDA_PATH})
    set(usual_root /usr/local/cuda)
  endif()
  find_program(CONVWATCH_${runtime}_COMPILER ${compiler} HINTS ${roots} PATHS ${usual_root} PATH_SUFFIXES bin)
  if(NOT CONVWATCH_${runtime}_COMPILER)
    set(${problem} "${compiler} was not found" PARENT_SCOPE)
    return()
  endif()

  file(REAL_PATH "${CONVWATCH_${runtime}_COMPILER}" root)
  cmake_path(GET root PARENT_PATH root)
  cmake_path(GET root PARENT_PATH root)
  set(roots "${root}" "${root}/targets/${CMAKE_SYSTEM_PROCESSOR}-linux")
  find_path(CONVWATCH_${runtime}_INCLUDE ${header} HINTS ${roots} PATH_SUFFIXES include)
  find_library(CONVWATCH_${runtime}_LIBRARY ${library} HINTS ${roots} PATH_SUFFIXES lib64 lib)
  if(NOT CONVWATCH_${runtime}_INCLUDE OR NOT CONVWATCH_${runtime}_LIBRARY)
    set(${problem} "${header} or lib${library} was not found" PARENT_SCOPE)
    return()
  endif()

  convwatch_try_kernel(failure ${runtime})
  set(${problem} "${failure}" PARENT_SCOPE)
  if(NOT failure)
    string(TOLOWER cw_runtime_${runtime} target)
    add_library(${target} INTERFACE)
    target_include_directories(${target} SYSTEM INTERFACE "${CONVWATCH_${runtime}_INCLUDE}")
    target_compile_definitions(${target} INTERFACE ${definitions})
    target_link_libraries(${target} INTERFACE "${CONVWATCH_${runtime}_LIBRARY}" Threads::Threads ${CMAKE_DL_LIBS} rt)
  endif()
endfunction()
