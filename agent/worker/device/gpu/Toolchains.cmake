# How kernels get into a program. CUDA's are compiled now, with nvcc. HIP's are embedded as text, for the hiprtc
# of the library under test, so the HIP worker needs no toolchain.
#
# CMake's own CUDA language would stop the whole build at a toolchain that does not suit us. So kernels are custom
# commands, after a trial that may fail.

foreach(runtime CUDA HIP)
  set(CONVWATCH_${runtime} AUTO CACHE STRING "Build the ${runtime} worker: AUTO (if it can be), ON or OFF")
endforeach()
set(CONVWATCH_CUDA_ARCHITECTURES "75-virtual;80-real;90" CACHE STRING
    "As CMAKE_CUDA_ARCHITECTURES. The driver compiles for other cards from the nearest virtual one.")
set(CONVWATCH_HIP_ARCHITECTURES "" CACHE STRING "Has no effect: the HIP worker serves every architecture")

# nvcc and its flags, for the architectures that follow.
function(convwatch_nvcc_command result)
  set(command "${CONVWATCH_CUDA_COMPILER}" -std=c++17 -O3 "-I${PROJECT_SOURCE_DIR}" -Xcompiler=-fPIC
      -Wno-deprecated-gpu-targets)
  foreach(architecture IN LISTS ARGN)
    string(REGEX REPLACE "-.*" "" number "${architecture}")
    if(NOT architecture MATCHES "-virtual$")
      list(APPEND command -gencode=arch=compute_${number},code=sm_${number})
    endif()
    if(NOT architecture MATCHES "-real$")
      list(APPEND command -gencode=arch=compute_${number},code=compute_${number})
    endif()
  endforeach()
  set(${result} "${command}" PARENT_SCOPE)
endfunction()

function(convwatch_compile_kernels target sources architectures)
  convwatch_nvcc_command(command ${architectures})
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(GET source STEM name)
    set(object "${CMAKE_CURRENT_BINARY_DIR}/${target}_${name}.o")
    add_custom_command(
      OUTPUT "${object}"
      COMMAND ${command} -MD -MF "${object}.d" -c "${source}" -o "${object}"
      DEPENDS "${source}"
      DEPFILE "${object}.d"
      COMMENT "Building CUDA object ${target}_${name}.o"
      VERBATIM)
    target_sources(${target} PRIVATE "${object}")
  endforeach()
endfunction()

# The text of `file` with our headers in place, each once, and without the standard ones.
function(convwatch_inline_headers result file)
  set(${result} "" PARENT_SCOPE)
  get_property(inlined GLOBAL PROPERTY convwatch_inlined)
  if(file IN_LIST inlined)
    return()
  endif()
  set_property(GLOBAL APPEND PROPERTY convwatch_inlined "${file}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
  file(READ "${file}" text)
  string(REGEX REPLACE "#(pragma once|include <[^\n]*)\n" "" text "${text}")
  string(REGEX MATCHALL "#include \"[^\"]+\"" includes "${text}")
  foreach(include IN LISTS includes)
    string(REGEX REPLACE ".*\"(.+)\"" "\\1" header "${include}")
    convwatch_inline_headers(content "${PROJECT_SOURCE_DIR}/${header}")
    string(REPLACE "${include}" "${content}" text "${text}")
  endforeach()
  set(${result} "${text}" PARENT_SCOPE)
endfunction()

function(convwatch_embed_kernels target name sources)
  set_property(GLOBAL PROPERTY convwatch_inlined "")
  set(whole "#define CONVWATCH_HIP\n")
  foreach(source IN ITEMS "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/hip/prelude.h" LISTS sources)
    cmake_path(ABSOLUTE_PATH source)
    convwatch_inline_headers(text "${source}")
    string(APPEND whole "${text}")
  endforeach()
  set(file "${CMAKE_CURRENT_BINARY_DIR}/${name}.cu")
  file(CONFIGURE OUTPUT "${file}" CONTENT "@whole@" @ONLY)
  convwatch_embed(${target} ${name} "${CMAKE_CURRENT_BINARY_DIR}" "${file}")
endfunction()

# convwatch_kernels(TARGET RUNTIME NAME FUNCTION SOURCES FILE... [ARCHITECTURES NAME...]): puts .cu files into TARGET.
# GPU_KERNEL (launch.h) finds them by FUNCTION.
function(convwatch_kernels target runtime)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" NAME "SOURCES;ARCHITECTURES")
  if(runtime STREQUAL "HIP")
    convwatch_embed_kernels(${target} ${arg_NAME} "${arg_SOURCES}")
  elseif(arg_ARCHITECTURES)
    convwatch_compile_kernels(${target} "${arg_SOURCES}" "${arg_ARCHITECTURES}")
  else()
    convwatch_compile_kernels(${target} "${arg_SOURCES}" "${CONVWATCH_CUDA_ARCHITECTURES}")
  endif()
endfunction()

# Sets `problem` to why nvcc cannot build our kernels, or to nothing. A success is remembered.
function(convwatch_try_nvcc problem)
  set(${problem} "" PARENT_SCOPE)
  convwatch_nvcc_command(command ${CONVWATCH_CUDA_ARCHITECTURES})
  if(command STREQUAL CONVWATCH_CUDA_TRIED)
    return()
  endif()
  execute_process(
    COMMAND ${command} -c "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/trial.cu" -o "${CMAKE_CURRENT_BINARY_DIR}/trial.o"
    RESULT_VARIABLE failed OUTPUT_VARIABLE output ERROR_VARIABLE output)
  if(failed)
    string(STRIP "${output}" output)
    set(${problem} "${CONVWATCH_CUDA_COMPILER} cannot compile our kernels: ${output}" PARENT_SCOPE)
  else()
    set(CONVWATCH_CUDA_TRIED "${command}" CACHE INTERNAL "The kernel command that is known to work")
  endif()
endfunction()

# Defines the target cw_runtime_cuda, or sets `problem` to why not.
function(convwatch_find_cuda problem)
  find_program(CONVWATCH_CUDA_COMPILER nvcc HINTS $ENV{CUDA_HOME} $ENV{CUDA_PATH} PATHS /usr/local/cuda
               PATH_SUFFIXES bin)
  if(NOT CONVWATCH_CUDA_COMPILER)
    set(${problem} "nvcc was not found" PARENT_SCOPE)
    return()
  endif()

  file(REAL_PATH "${CONVWATCH_CUDA_COMPILER}" root)
  cmake_path(GET root PARENT_PATH root)
  cmake_path(GET root PARENT_PATH root)
  set(roots "${root}" "${root}/targets/${CMAKE_SYSTEM_PROCESSOR}-linux")
  find_path(CONVWATCH_CUDA_INCLUDE cuda_runtime_api.h HINTS ${roots} PATH_SUFFIXES include)
  # Static, so that the worker starts on any machine and can say what is missing.
  find_library(CONVWATCH_CUDA_LIBRARY cudart_static HINTS ${roots} PATH_SUFFIXES lib64 lib)
  if(NOT CONVWATCH_CUDA_INCLUDE OR NOT CONVWATCH_CUDA_LIBRARY)
    set(${problem} "cuda_runtime_api.h or libcudart_static was not found" PARENT_SCOPE)
    return()
  endif()

  convwatch_try_nvcc(failure)
  set(${problem} "${failure}" PARENT_SCOPE)
  if(NOT failure)
    add_library(cw_runtime_cuda INTERFACE)
    target_include_directories(cw_runtime_cuda SYSTEM INTERFACE "${CONVWATCH_CUDA_INCLUDE}")
    target_link_libraries(cw_runtime_cuda INTERFACE "${CONVWATCH_CUDA_LIBRARY}" Threads::Threads ${CMAKE_DL_LIBS} rt)
  endif()
endfunction()
