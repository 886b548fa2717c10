find_package(simdjson REQUIRED)

convwatch_library(protocol fmt::fmt nlohmann_json::nlohmann_json)
target_link_libraries(cw_protocol PRIVATE simdjson::simdjson)
set_source_files_properties(version.cpp PROPERTIES COMPILE_DEFINITIONS CONVWATCH_VERSION="${PROJECT_VERSION}")
