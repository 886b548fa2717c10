convwatch_library(host_device cw_verify Threads::Threads)
