convwatch_library(host_device cw_protocol Threads::Threads)
