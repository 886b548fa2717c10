convwatch_library(gpu_monitor cw_loader fmt::fmt)
