convwatch_add_subdirectories(* device/* library/*)
