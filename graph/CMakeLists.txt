if(WIN32)
  set(others "posix/")
  add_compile_definitions(NOMINMAX WIN32_LEAN_AND_MEAN)
elseif(LINUX AND NOT REGRAFT_GENERIC_POSIX)
  set(others "windows/|posix/generic")
else()
  set(others "windows/|posix/linux")
endif()

regraft_library(graph
  EXCEPT "/graph/platform/(${others})"
  PUBLIC absl::any_invocable absl::flat_hash_map absl::flat_hash_set absl::function_ref absl::inlined_vector re2::re2
  PRIVATE absl::cleanup absl::strings ONNX::onnx ZLIB::ZLIB ${CMAKE_DL_LIBS})

regraft_list_schemas(generated/standard_schemas.inc)
set_source_files_properties(ir/schema_table.cc PROPERTIES
  INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR}/generated)

set_source_files_properties(platform/program_path.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
  COMPILE_DEFINITIONS REGRAFT_PROGRAM="regraft${CMAKE_EXECUTABLE_SUFFIX}")
set_source_files_properties(support/release.cc PROPERTIES
  COMPILE_DEFINITIONS REGRAFT_VERSION="${PROJECT_VERSION}")

target_include_directories(regraft_graph SYSTEM PRIVATE ${REGRAFT_RUNTIME_HEADERS})
set(runtime ${REGRAFT_PRIVATE_PREFIX}$<PATH:GET_FILENAME,${REGRAFT_RUNTIME}>)
set_source_files_properties(execute/runtime.cc PROPERTIES
  COMPILE_DEFINITIONS "ORT_API_MANUAL_INIT;REGRAFT_RUNTIME=\"${runtime}\"")
if(WIN32)
  file(COPY ${REGRAFT_RUNTIME} DESTINATION ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
else()
  target_link_options(regraft_graph INTERFACE LINKER:-rpath,$<PATH:GET_PARENT_PATH,${REGRAFT_RUNTIME}>)
endif()
