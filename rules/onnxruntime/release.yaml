# The parameter that the targets for ONNX Runtime's providers share.
version: 1

parameters:
  onnxruntime:
    type: version
    default: "0"
    why: The release of ONNX Runtime that is to run the model, or 0 if that is not known.
