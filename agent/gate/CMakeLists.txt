convwatch_library(gate cw_protocol)
