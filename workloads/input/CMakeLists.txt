find_package(BZip2 REQUIRED)

convwatch_library(input cw_protocol)
target_link_libraries(cw_input PRIVATE BZip2::BZip2)
