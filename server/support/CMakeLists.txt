find_package(OpenSSL REQUIRED)
find_package(prometheus-cpp CONFIG REQUIRED)

convwatch_library(support cw_protocol Threads::Threads)
target_link_libraries(cw_support PRIVATE OpenSSL::Crypto prometheus-cpp::core)
