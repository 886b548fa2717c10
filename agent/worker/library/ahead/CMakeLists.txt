convwatch_library(ahead cw_protocol Threads::Threads)
