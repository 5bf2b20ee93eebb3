regraft_library(graph
  PUBLIC absl::flat_hash_map absl::flat_hash_set absl::function_ref absl::inlined_vector re2::re2
  PRIVATE absl::cleanup ONNX::onnx ONNX::onnx_proto protobuf::libprotobuf ${CMAKE_DL_LIBS})

regraft_list_schemas(generated/standard_schemas.inc)
set_source_files_properties(ir/schema_table.cc PROPERTIES
  INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR}/generated)

set_source_files_properties(support/release.cc PROPERTIES
  COMPILE_DEFINITIONS REGRAFT_VERSION="${PROJECT_VERSION}")

# The runtime is not linked, but opened when a run first needs it.
target_include_directories(regraft_graph SYSTEM PRIVATE
  $<TARGET_PROPERTY:onnxruntime::onnxruntime,INTERFACE_INCLUDE_DIRECTORIES>)
set(runtime ${REGRAFT_PRIVATE_PREFIX}$<PATH:GET_FILENAME,${REGRAFT_RUNTIME}>)
set_source_files_properties(execute/runtime.cc PROPERTIES
  COMPILE_DEFINITIONS "ORT_API_MANUAL_INIT;REGRAFT_RUNTIME=\"${runtime}\"")
set(folder $<PATH:GET_PARENT_PATH,${REGRAFT_RUNTIME}>)
target_link_options(regraft_graph INTERFACE LINKER:-rpath,${folder})

# ONNX's parser has an enumerator with the name of a macro of <sys/mman.h>.
set_source_files_properties(io/text_format.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
