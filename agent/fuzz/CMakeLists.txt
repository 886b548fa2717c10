convwatch_library(fuzz cw_runner cw_verify)
