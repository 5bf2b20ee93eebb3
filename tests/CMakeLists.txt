file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.cc)
set_source_files_properties(cases/cases_test.cc PROPERTIES
  COMPILE_DEFINITIONS REGRAFT_CASES="${CMAKE_CURRENT_SOURCE_DIR}/cases")
add_executable(regraft-tests ${sources})
target_link_libraries(regraft-tests PRIVATE regraft_api regraft_common regraft_verify GTest::gtest_main)
add_dependencies(regraft-tests regraft-cli)  # It is their worker process.
add_test(NAME unit COMMAND regraft-tests WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
