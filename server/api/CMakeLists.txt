convwatch_library(api cw_tracking cw_http)
file(GLOB parts CONFIGURE_DEPENDS */*.cpp)
target_sources(cw_api PRIVATE ${parts})
target_link_libraries(cw_api PRIVATE cw_dashboard)
convwatch_embed(cw_api api_files "${CMAKE_CURRENT_SOURCE_DIR}" "${CMAKE_CURRENT_SOURCE_DIR}/openapi.json")

# add_all_routes() calls add_NAME_routes() for each routes/NAME_routes.cpp; see services.h.
file(GLOB route_files CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/routes" routes/*_routes.cpp)
list(TRANSFORM route_files REPLACE "(.+)\\.cpp" "void add_\\1(Router&, Services&)" OUTPUT_VARIABLE declarations)
list(TRANSFORM route_files REPLACE "(.+)\\.cpp" "add_\\1(router, services)" OUTPUT_VARIABLE calls)
file(CONFIGURE OUTPUT all_routes.cpp @ONLY CONTENT [[
#include "server/api/services.h"
namespace convwatch::server {
@declarations@;
void add_all_routes(Router& router, Services& services) { @calls@; }
}  // namespace convwatch::server
]])
target_sources(cw_api PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/all_routes.cpp")
