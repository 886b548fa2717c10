find_package(CLI11 REQUIRED)

convwatch_library(server_app cw_api cw_notify)

add_executable(convwatch-server main.cpp)
target_link_libraries(convwatch-server PRIVATE cw_server_app CLI11::CLI11)
