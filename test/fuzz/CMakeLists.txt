# With CONVWATCH_LIBFUZZER (see ./run) each *_fuzzer.cpp is a libFuzzer program. Otherwise it is a test that
# replays its seeds, among them the inputs that once found a fault.
option(CONVWATCH_LIBFUZZER "Link the fuzz targets with libFuzzer (needs Clang)" OFF)

if(NOT CONVWATCH_LIBFUZZER)
  add_library(cw_replay OBJECT replay.cpp)
  target_link_libraries(cw_replay PRIVATE cw_protocol)
endif()

function(convwatch_fuzzer name)
  add_executable(${name}_fuzzer ${name}_fuzzer.cpp)
  set_target_properties(${name}_fuzzer PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/test/bin")
  target_compile_options(${name}_fuzzer PRIVATE -O0)
  target_link_libraries(${name}_fuzzer PRIVATE ${ARGN})
  if(CONVWATCH_LIBFUZZER)
    target_link_options(${name}_fuzzer PRIVATE -fsanitize=fuzzer)
  else()
    target_link_libraries(${name}_fuzzer PRIVATE cw_replay)
    add_test(NAME ${name}_seeds COMMAND ${name}_fuzzer "${CMAKE_CURRENT_SOURCE_DIR}/seeds/${name}")
  endif()
endfunction()

convwatch_fuzzer(key cw_protocol)
convwatch_fuzzer(run_document cw_protocol)
convwatch_fuzzer(suite cw_workloads)
convwatch_fuzzer(driver_log cw_import)
convwatch_fuzzer(find_db cw_import)
convwatch_fuzzer(google_benchmark cw_import)
convwatch_fuzzer(test_perf cw_import)
