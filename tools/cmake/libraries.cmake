# Defines the targets of the libraries that we use, from the system, the environment or their sources.

# Otherwise a second configuration adds the flag, and everything is compiled again.
set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)

# regraft_add_library(NAME FOLDER): builds a library from its sources, as far as we link it.
function(regraft_add_library name folder)
  set(CMAKE_POLICY_VERSION_MINIMUM 3.15)
  set(CMAKE_EXPORT_COMPILE_COMMANDS OFF)
  set(CMAKE_MESSAGE_LOG_LEVEL ERROR)
  string(APPEND CMAKE_CXX_FLAGS " -w")
  add_subdirectory(${folder} libraries/${name} EXCLUDE_FROM_ALL SYSTEM)
endfunction()

if(REGRAFT_PLATFORM)
  include(tools/platforms/sources.cmake)
else()
  foreach(package Protobuf absl CLI11 fmt MbedTLS nlohmann_json onnxruntime re2 yaml-cpp)
    find_package(${package} CONFIG REQUIRED)
  endforeach()
  find_package(ZLIB REQUIRED)
  if(REGRAFT_BUILD_TESTS)
    find_package(GTest CONFIG REQUIRED)
  endif()
  # The runtime is not linked, but opened when a run first needs it.
  get_target_property(REGRAFT_RUNTIME_HEADERS onnxruntime::onnxruntime INTERFACE_INCLUDE_DIRECTORIES)
endif()

if(REGRAFT_SYSTEM_LIBRARIES)
  find_package(ONNX CONFIG REQUIRED)
  set(REGRAFT_RUNTIME $<TARGET_SONAME_FILE:onnxruntime::onnxruntime>)
  return()
endif()

block()
  set(ONNX_INSTALL OFF)
  set(ONNX_ML ON)
  set(ONNX_USE_LITE_PROTO ON)
  set(Python_EXECUTABLE ${REGRAFT_ENVIRONMENT}/bin/python)
  set(Python3_EXECUTABLE ${Python_EXECUTABLE})
  # Most of it makes schemas, each at most once a run, and -O2 would make a first build longer.
  string(REPLACE "-O2" "-O1" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
  regraft_add_library(onnx ${REGRAFT_ONNX_SOURCES})
endblock()
add_library(ONNX::onnx ALIAS onnx)
file(STRINGS ${REGRAFT_ONNX_SOURCES}/VERSION_NUMBER ONNX_VERSION)

set_target_properties(onnx PROPERTIES UNITY_BUILD ON)
target_compile_definitions(onnx PUBLIC __ONNX_NO_DOC_STRINGS)
if(MINGW)
  # ONNX spells this header with a capital, which matters on the machine that builds.
  file(CONFIGURE OUTPUT libraries/capitals/Windows.h CONTENT "#include <windows.h>\n")
  set_property(SOURCE ${REGRAFT_ONNX_SOURCES}/onnx/checker.cc TARGET_DIRECTORY onnx
    PROPERTY INCLUDE_DIRECTORIES ${PROJECT_BINARY_DIR}/libraries/capitals)
endif()
