convwatch_library(rnn cw_verify)

convwatch_add_subdirectories(*)
