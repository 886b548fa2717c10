convwatch_library(tracking cw_explain cw_store)
file(GLOB parts CONFIGURE_DEPENDS */*.cpp)
target_sources(cw_tracking PRIVATE ${parts})
