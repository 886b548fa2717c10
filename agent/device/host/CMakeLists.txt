convwatch_library(host_device cw_verify Threads::Threads)

add_executable(convwatch-worker-host main.cpp)
target_link_libraries(convwatch-worker-host PRIVATE cw_worker cw_host_device cw_library_onednn)
