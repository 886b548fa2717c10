# The host's program serves CI, and the others test/gpu/rnn/against_pytorch.py on a card.
foreach(name host cuda hip)
  if(TARGET cw_rnn_${name})
    add_executable(rnn_reference_${name} write_reference.cpp)
    target_link_libraries(rnn_reference_${name} PRIVATE cw_rnn_${name})
    set_target_properties(rnn_reference_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/test/bin")
  endif()
endforeach()
target_compile_definitions(rnn_reference_host PRIVATE ON_HOST)
