find_package(OpenSSL REQUIRED)

convwatch_library(runner cw_wire Threads::Threads)
target_link_libraries(cw_runner PRIVATE OpenSSL::Crypto)
