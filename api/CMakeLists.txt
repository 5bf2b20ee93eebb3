# Our own programs link this, and so start sooner.
regraft_sources(sources)
add_library(regraft_api STATIC ${sources})
target_compile_definitions(regraft_api PRIVATE
  REGRAFT_VERSION="${PROJECT_VERSION}" REGRAFT_ONNX_VERSION="${ONNX_VERSION}")
target_link_libraries(regraft_api PRIVATE
  regraft_common regraft_report regraft_verify absl::cleanup absl::strings re2::re2)

add_library(regraft SHARED $<TARGET_OBJECTS:regraft_api>)
add_library(regraft::regraft ALIAS regraft)
# Programs keep compiling against later releases, but have to be compiled again.
set_target_properties(regraft PROPERTIES SOVERSION ${PROJECT_VERSION})
target_compile_features(regraft PUBLIC cxx_std_20)
target_include_directories(regraft PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
target_link_libraries(regraft PRIVATE regraft_api)
target_link_options(regraft PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
