convwatch_library(detect cw_protocol)
file(GLOB parts CONFIGURE_DEPENDS */*.cpp)
target_sources(cw_detect PRIVATE ${parts})
