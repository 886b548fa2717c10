find_package(benchmark REQUIRED)

convwatch_library(measure cw_protocol)
target_link_libraries(cw_measure PRIVATE benchmark::benchmark)
