find_package(GTest CONFIG REQUIRED)

add_executable(regraft-tests
  analysis/dims_test.cc
  api/api_test.cc
  engine/editor_test.cc
  ir/dtype_test.cc
  ir/model_test.cc
  ir/save_test.cc
  verify/examples_test.cc)
target_link_libraries(regraft-tests PRIVATE regraft regraft_common regraft_verify GTest::gtest_main)
add_test(NAME unit COMMAND regraft-tests WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
