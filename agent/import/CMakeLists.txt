convwatch_library(import cw_input cw_miopen_names cw_protocol)
file(GLOB miopen_formats CONFIGURE_DEPENDS miopen/*.cpp)
target_sources(cw_import PRIVATE ${miopen_formats})
