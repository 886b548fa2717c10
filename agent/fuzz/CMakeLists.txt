convwatch_library(fuzz cw_runner)
