# A folder is a target: these functions build every .cpp file in it.

# Adds those of the named folders that hold a CMakeLists.txt.
function(convwatch_add_subdirectories)
  foreach(pattern IN LISTS ARGN)
    file(GLOB lists CONFIGURE_DEPENDS "${pattern}/CMakeLists.txt")
    foreach(list IN LISTS lists)
      cmake_path(GET list PARENT_PATH folder)
      add_subdirectory("${folder}")
    endforeach()
  endforeach()
endfunction()

# convwatch_library(NAME DEPENDENCY...): the static library cw_NAME, from all but main.cpp.
function(convwatch_library name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(cw_${name} STATIC ${sources})
  target_include_directories(cw_${name} PUBLIC "${PROJECT_SOURCE_DIR}")
  target_link_libraries(cw_${name} PUBLIC ${ARGN})
endfunction()

# convwatch_unit_test(NAME DEPENDENCY...): the GoogleTest program NAME_test, registered with CTest.
function(convwatch_unit_test name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name}_test ${sources})
  set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/test/bin")
  # Test bodies compile several times faster unoptimised; the code under test keeps the build's flags.
  target_compile_options(${name}_test PRIVATE -O0)
  target_link_libraries(${name}_test PRIVATE ${ARGN} GTest::gmock_main rapidcheck)
  add_test(NAME ${name} COMMAND ${name}_test --gtest_brief=1 WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1" TIMEOUT 900)
endfunction()
