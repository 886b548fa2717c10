find_package(BZip2 REQUIRED)
find_package(ZLIB REQUIRED)

convwatch_library(input cw_protocol)
target_link_libraries(cw_input PRIVATE BZip2::BZip2 ZLIB::ZLIB)
