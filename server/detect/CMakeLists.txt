convwatch_library(detect cw_protocol)
