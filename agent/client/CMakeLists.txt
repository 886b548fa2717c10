find_package(CURL REQUIRED)

convwatch_library(client cw_protocol)
target_link_libraries(cw_client PRIVATE CURL::libcurl)
