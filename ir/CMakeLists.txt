regraft_layer(ir
  PUBLIC regraft_support absl::flat_hash_map absl::flat_hash_set absl::inlined_vector
  PRIVATE ONNX::onnx ONNX::onnx_proto protobuf::libprotobuf)
