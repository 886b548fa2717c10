convwatch_library(report cw_gate cw_protocol)
