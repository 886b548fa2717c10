# A worker joins one platform to the libraries that run on it.
add_executable(convwatch-worker-host host_main.cpp)
target_link_libraries(convwatch-worker-host PRIVATE cw_worker cw_platform_host cw_library_onednn)

function(convwatch_gpu_worker runtime solver_library)
  if(NOT TARGET cw_device_${runtime})
    return()
  endif()
  add_executable(convwatch-worker-${runtime} gpu_main.cpp)
  target_link_libraries(convwatch-worker-${runtime} PRIVATE cw_platform_${runtime} cw_worker ${solver_library})
endfunction()

convwatch_gpu_worker(cuda cw_library_cudnn)
convwatch_gpu_worker(hip cw_library_miopen)
