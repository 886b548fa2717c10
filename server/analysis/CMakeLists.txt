find_package(fmt REQUIRED)

convwatch_library(analysis cw_protocol fmt::fmt)
