convwatch_library(loader cw_protocol ${CMAKE_DL_LIBS})
