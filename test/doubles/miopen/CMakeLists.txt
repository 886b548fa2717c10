# Stand-ins for libMIOpen.so, in build/test/doubles/NAME/. test/support/miopen.py copies and configures them.
add_library(miopen_double_core OBJECT api.cpp compute.cpp objects.cpp rnn_api.cpp rnn_compute.cpp
  settings.cpp solvers.cpp)
target_include_directories(miopen_double_core PUBLIC "${PROJECT_SOURCE_DIR}")

function(miopen_double name source)
  add_library(${name} MODULE ${source})
  target_link_libraries(${name} PRIVATE miopen_double_core ${ARGN})
  set_target_properties(${name} PROPERTIES
    OUTPUT_NAME MIOpen LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/test/doubles/${name}")
endfunction()

foreach(version 5 6)
  add_library(hip_runtime_${version} SHARED hip_runtime.cpp)
  set_target_properties(hip_runtime_${version} PROPERTIES OUTPUT_NAME amdhip64 SOVERSION ${version}
    LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/test/doubles/hip_runtime_${version}")
endforeach()

miopen_double(miopen_new release_new.cpp)
miopen_double(miopen_old release_old.cpp)
# Like a real MIOpen, these depend on a HIP runtime.
miopen_double(miopen_hip5 release_new.cpp -Wl,--no-as-needed hip_runtime_5)
miopen_double(miopen_hip6 release_new.cpp -Wl,--no-as-needed hip_runtime_6)

add_executable(miopen_worker worker.cpp)
target_link_libraries(miopen_worker PRIVATE cw_worker cw_platform_host cw_library_miopen)
target_link_libraries(miopen_worker PRIVATE -Wl,--push-state,--no-as-needed hip_runtime_5 -Wl,--pop-state)
set_target_properties(miopen_worker PROPERTIES OUTPUT_NAME convwatch-worker-hip
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/test/doubles/miopen_worker")

add_custom_target(miopen_doubles DEPENDS miopen_new miopen_old miopen_hip5 miopen_hip6 miopen_worker)
