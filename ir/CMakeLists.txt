regraft_layer(ir
  SOURCES
    attribute.cc decode.cc decode_tensor.cc dtype.cc encode.cc graph.cc inference.cc load.cc
    model.cc save.cc schema.cc sort.cc tensor.cc text_format.cc type.cc wire.cc
  PUBLIC regraft_support absl::flat_hash_map absl::flat_hash_set absl::inlined_vector
  PRIVATE ONNX::onnx ONNX::onnx_proto protobuf::libprotobuf)
