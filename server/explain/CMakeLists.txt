convwatch_library(explain cw_detect)
