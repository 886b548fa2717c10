find_package(benchmark REQUIRED)

convwatch_library(report cw_gate cw_pairing cw_protocol)
target_link_libraries(cw_report PRIVATE benchmark::benchmark)
