find_package(Boost 1.81 CONFIG REQUIRED)
find_package(OpenSSL REQUIRED)

convwatch_library(http cw_support Threads::Threads)
target_link_libraries(cw_http PRIVATE Boost::headers OpenSSL::SSL)
