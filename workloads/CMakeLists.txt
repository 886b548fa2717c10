add_subdirectory(input)

install(FILES pytorch/convwatch_layers.py DESTINATION share/convwatch COMPONENT agent)

convwatch_library(workloads cw_input cw_protocol)
file(GLOB sets CONFIGURE_DEPENDS sets/*.layers)
convwatch_embed(cw_workloads layer_set_files "${CMAKE_CURRENT_SOURCE_DIR}/sets" ${sets})
