convwatch_library(tracking cw_explain cw_store)
file(GLOB views CONFIGURE_DEPENDS views/*.cpp)
target_sources(cw_tracking PRIVATE ${views})
