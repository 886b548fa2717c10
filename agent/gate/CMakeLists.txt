convwatch_library(gate cw_client)
