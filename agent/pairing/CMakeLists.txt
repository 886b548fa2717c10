find_package(Boost 1.81 REQUIRED)

convwatch_library(pairing cw_runner)
target_link_libraries(cw_pairing PRIVATE Boost::headers)
