# Programs that need a GPU. Without one the tests skip.
foreach(runtime CUDA HIP)
  string(TOLOWER ${runtime} name)
  if(NOT TARGET cw_device_${name})
    continue()
  endif()

  add_library(gpu_test_cases_${name} OBJECT device_test.cpp)
  target_compile_options(gpu_test_cases_${name} PRIVATE -O1)
  target_link_libraries(gpu_test_cases_${name} PUBLIC cw_conv_${name} GTest::gtest)
  add_executable(gpu_${name}_test)
  target_link_libraries(gpu_${name}_test PRIVATE gpu_test_cases_${name})
  list(APPEND tests gpu_${name})

  add_executable(reference_bench_${name} reference_bench.cpp)
  target_link_libraries(reference_bench_${name} PRIVATE cw_conv_${name} cw_workloads)
  list(APPEND programs gpu_${name}_test reference_bench_${name})

  # The real device under a library of faulty kernels, by the name that the agent looks for.
  add_executable(planted_worker_${name} planted_worker.cpp)
  convwatch_kernels(planted_worker_${name} ${runtime} NAME planted_kernels SOURCES planted_kernels.cu)
  target_link_libraries(planted_worker_${name} PRIVATE cw_platform_${name} cw_worker)
  set_target_properties(planted_worker_${name} PROPERTIES
    OUTPUT_NAME convwatch-worker-${name} RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/test/planted")
endforeach()

# The real cuDNN with extra work planted on chosen layers, for check_pairing.py.
if(TARGET cw_device_cuda)
  add_executable(delayed_worker delayed_worker.cpp)
  convwatch_kernels(delayed_worker CUDA SOURCES planted_kernels.cu)
  target_link_libraries(delayed_worker PRIVATE cw_platform_cuda cw_worker cw_library_cudnn)
  set_target_properties(delayed_worker PROPERTIES
    OUTPUT_NAME convwatch-worker-cuda RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/test/delayed")
endif()

# Turing has no fp64 matrix instructions, so its code, which any later card runs too, is what AMD cards get.
# Objects named here win over those in convolution's archive.
if(TARGET cw_device_cuda)
  add_library(gpu_portable_kernels STATIC)
  set_target_properties(gpu_portable_kernels PROPERTIES LINKER_LANGUAGE CXX)
  convwatch_kernels(gpu_portable_kernels CUDA
    SOURCES "${PROJECT_SOURCE_DIR}/agent/worker/ops/conv/gpu/kernels/reference.cu" ARCHITECTURES 75-virtual)
  set(portable "$<LINK_LIBRARY:WHOLE_ARCHIVE,gpu_portable_kernels>")
  add_executable(gpu_portable_test)
  target_link_libraries(gpu_portable_test PRIVATE "${portable}" gpu_test_cases_cuda)
  list(APPEND tests gpu_portable)
  add_executable(reference_bench_portable reference_bench.cpp)
  target_link_libraries(reference_bench_portable PRIVATE "${portable}" cw_conv_cuda cw_workloads)
  list(APPEND programs gpu_portable_test reference_bench_portable)
endif()

foreach(program IN LISTS programs)
  set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/test/bin")
endforeach()
foreach(test IN LISTS tests)
  add_test(NAME ${test} COMMAND ${test}_test --gtest_brief=1)
  set_tests_properties(${test} PROPERTIES SKIP_RETURN_CODE 77 RESOURCE_LOCK gpu TIMEOUT 900)
endforeach()

add_subdirectory(rnn)
