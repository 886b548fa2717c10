find_package(PostgreSQL REQUIRED)

convwatch_library(db cw_protocol)
target_link_libraries(cw_db PRIVATE PostgreSQL::PostgreSQL)

file(GLOB migrations CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/migrations/*.sql")
convwatch_embed(cw_db migration_files "${PROJECT_SOURCE_DIR}/migrations" ${migrations})
