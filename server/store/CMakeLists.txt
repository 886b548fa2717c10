add_subdirectory(db)

convwatch_library(store cw_db cw_detect cw_support)
file(GLOB subjects CONFIGURE_DEPENDS */*.cpp)
list(FILTER subjects EXCLUDE REGEX "/db/[^/]+$")
target_sources(cw_store PRIVATE ${subjects})
