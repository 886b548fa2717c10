convwatch_library(tracking cw_explain cw_store)
