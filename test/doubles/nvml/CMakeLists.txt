add_library(nvml_double MODULE nvml.cpp)
