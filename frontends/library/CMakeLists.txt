# The built-in rules are compiled now, by the engine's own loader, and not at every start.
add_executable(precompile ${PROJECT_SOURCE_DIR}/tools/precompile.cc)
target_link_libraries(precompile PRIVATE regraft_common regraft_engine absl::strings)
add_custom_command(OUTPUT precompiled_files.cc
  COMMAND precompile precompiled_files.cc DEPENDS precompile)
set_source_files_properties(precompiled_files.cc PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS "-Wno-overlength-strings;-Wno-trigraphs")

# Our own programs link this, and so start sooner.
regraft_library(api
  GENERATED precompiled_files.cc
  PUBLIC nlohmann_json::nlohmann_json regraft_graph
  PRIVATE regraft_verify absl::cleanup absl::strings re2::re2)
add_dependencies(regraft_api regraft_layers)
target_compile_definitions(regraft_api PRIVATE REGRAFT_ONNX_VERSION="${ONNX_VERSION}")

# MinGW's C++ does not fit Microsoft's, which nearly all programs there use.
if(WIN32)
  return()
endif()
add_library(regraft SHARED $<TARGET_OBJECTS:regraft_api>)
add_library(regraft::regraft ALIAS regraft)
# Programs keep compiling against later releases, but have to be compiled again.
set_target_properties(regraft PROPERTIES SOVERSION ${PROJECT_VERSION})
# The library starts ../bin/regraft as its worker process, in the build folder as when installed.
set_target_properties(regraft PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
add_dependencies(regraft regraft-cli)
target_compile_features(regraft PUBLIC cxx_std_20)
target_include_directories(regraft PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
target_link_libraries(regraft PRIVATE regraft_api)
target_link_options(regraft PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/tools/cmake/exports.map)
