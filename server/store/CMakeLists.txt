add_subdirectory(db)

convwatch_library(store cw_db $<TARGET_NAME_IF_EXISTS:cw_analysis>)
