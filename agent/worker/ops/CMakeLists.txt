convwatch_add_subdirectories(*)
