find_package(Boost 1.81 REQUIRED)
find_package(simdjson REQUIRED)
find_package(ZLIB REQUIRED)

convwatch_library(protocol fmt::fmt nlohmann_json::nlohmann_json)
file(GLOB parts CONFIGURE_DEPENDS fields/*.cpp ops/*.cpp ops/*/*.cpp)
target_sources(cw_protocol PRIVATE ${parts})
target_link_libraries(cw_protocol PRIVATE Boost::headers simdjson::simdjson ZLIB::ZLIB)
set_source_files_properties(version.cpp PROPERTIES COMPILE_DEFINITIONS CONVWATCH_VERSION="${PROJECT_VERSION}")

add_subdirectory(miopen_names)
