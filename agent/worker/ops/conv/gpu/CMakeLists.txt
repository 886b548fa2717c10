# This needs no GPU toolchain, so it is built and tested everywhere.
add_subdirectory(lowering)

foreach(runtime CUDA HIP)
  string(TOLOWER ${runtime} name)
  if(TARGET cw_device_${name})
    convwatch_library(conv_${name} cw_device_${name} cw_gpu_lowering)
    convwatch_kernels(cw_conv_${name} ${runtime} NAME conv_kernels SOURCES kernels/reference.cu kernels/samples.cu)
  endif()
endforeach()
