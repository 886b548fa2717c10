convwatch_library(report cw_protocol)
