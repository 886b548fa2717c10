convwatch_library(faulty cw_ahead cw_platform_host cw_verify)

# Tests select this worker with CONVWATCH_WORKER_DIR.
add_executable(faulty-worker main.cpp)
target_link_libraries(faulty-worker PRIVATE cw_faulty cw_worker cw_platform_host)
set_target_properties(faulty-worker PROPERTIES
  OUTPUT_NAME convwatch-worker-host RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/test/faulty")
