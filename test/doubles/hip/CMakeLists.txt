# What a real MIOpen needs in place of a card, in build/test/doubles/hip/. test/real_miopen uses them.
add_library(hip_stand_in SHARED runtime.cpp)
target_link_options(hip_stand_in PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/versions.map")
set_target_properties(hip_stand_in PROPERTIES OUTPUT_NAME amdhip64 SOVERSION 6)
target_include_directories(hip_stand_in PUBLIC "${PROJECT_SOURCE_DIR}")

add_library(rocblas_stand_in SHARED rocblas.cpp)
target_link_libraries(rocblas_stand_in PRIVATE hip_stand_in)
set_target_properties(rocblas_stand_in PROPERTIES OUTPUT_NAME rocblas SOVERSION 4 SKIP_BUILD_RPATH ON)
