convwatch_unit_test(gpu_host cw_gpu_lowering cw_gpu_monitor)
target_compile_definitions(gpu_host_test PRIVATE NVML_DOUBLE="$<TARGET_FILE:nvml_double>")
add_dependencies(gpu_host_test nvml_double)
