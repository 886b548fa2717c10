convwatch_library(worker cw_wire cw_verify cw_measure Threads::Threads)

convwatch_add_subdirectories(*)
