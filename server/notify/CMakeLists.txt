find_package(CURL REQUIRED)

convwatch_library(notify cw_store cw_http)
target_link_libraries(cw_notify PRIVATE CURL::libcurl)
