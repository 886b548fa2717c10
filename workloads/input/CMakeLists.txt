find_package(Boost 1.81 REQUIRED)
find_package(BZip2 REQUIRED)

convwatch_library(input cw_protocol)
target_link_libraries(cw_input PRIVATE Boost::headers BZip2::BZip2)
