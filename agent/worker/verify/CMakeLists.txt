convwatch_library(verify cw_protocol)
