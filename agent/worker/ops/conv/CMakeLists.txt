convwatch_library(conv cw_verify)

convwatch_add_subdirectories(*)
