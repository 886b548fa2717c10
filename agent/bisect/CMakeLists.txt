convwatch_library(bisect cw_protocol)
