add_library(cw_platform_host STATIC host_platform.cpp)
target_link_libraries(cw_platform_host PUBLIC cw_conv_host cw_rnn_host)

foreach(name cuda hip)
  if(TARGET cw_device_${name})
    add_library(cw_platform_${name} STATIC gpu_platform.cpp)
    target_link_libraries(cw_platform_${name} PUBLIC cw_conv_${name} cw_rnn_${name})
  endif()
endforeach()
