convwatch_library(miopen_names cw_protocol)
convwatch_embed(cw_miopen_names miopen_solver_files "${CMAKE_CURRENT_SOURCE_DIR}"
  "${CMAKE_CURRENT_SOURCE_DIR}/solvers.txt")
