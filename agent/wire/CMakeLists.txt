convwatch_library(wire cw_protocol)
