cmake_minimum_required(VERSION 3.24)
project(regraft VERSION 0.1.0 LANGUAGES CXX)

option(REGRAFT_BUILD_TESTS "Build the unit tests, which need GoogleTest" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
# -O3 makes a first build longer, and the program no faster.
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

find_package(Protobuf CONFIG REQUIRED)
foreach(package absl CLI11 fmt nlohmann_json ONNX onnxruntime re2 yaml-cpp)
  find_package(${package} CONFIG REQUIRED)
endforeach()
find_package(OpenSSL REQUIRED COMPONENTS Crypto)

include(cmake/embed.cmake)
include(cmake/layer.cmake)

# A folder uses only those above it.
add_subdirectory(support)
add_subdirectory(ir)
add_subdirectory(analysis)
add_subdirectory(matcher)
add_subdirectory(engine)
add_subdirectory(verify)
add_subdirectory(report)
add_subdirectory(api)
add_subdirectory(cli)

if(REGRAFT_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
