# The parameter that the targets for ONNX Runtime's providers share.
version: 1

parameters:
  onnxruntime:
    type: version
    default: "0"
    why: The release of ONNX Runtime that is to run the model, or 0 if that is not known.

functions:
  # A release that is not known is taken to have the op.
  runs_from(release): onnxruntime == "0" or onnxruntime >= release
