regraft_layer(analysis
  PUBLIC regraft_ir
  PRIVATE onnxruntime::onnxruntime)
