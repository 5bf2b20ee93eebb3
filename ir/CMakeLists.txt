regraft_layer(ir
  PUBLIC regraft_support absl::flat_hash_map absl::flat_hash_set absl::inlined_vector
  PRIVATE ONNX::onnx ONNX::onnx_proto protobuf::libprotobuf)

regraft_list_schemas(generated/standard_schemas.inc)
set_source_files_properties(schema_table.cc PROPERTIES
  INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR}/generated)
