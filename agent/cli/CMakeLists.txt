find_package(CLI11 REQUIRED)

convwatch_library(cli cw_bisect cw_client cw_fuzz cw_import cw_report cw_runner cw_workloads CLI11::CLI11)

add_executable(convwatch-agent main.cpp)
target_link_libraries(convwatch-agent PRIVATE cw_cli)
