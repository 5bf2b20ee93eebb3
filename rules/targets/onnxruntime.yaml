version: 1
target: onnxruntime
why: Makes transformers faster on ONNX Runtime's CPU provider, with its com.microsoft ops.
extends: default
set: {fuse_ops: true, keep_idioms: false}
enable: [(shuffle|roll|repeat)-as-gather]
# These would have to be written out again.
disable: [swiglu|geglu|log1p|expm1]
stages:
  - name: opset
    # Release 1.32 does not load opset 29, and at 28 lacks QuantizeLinear, SwiGLU and others.
    passes: [{limit-opset: {newest: 27}}]
  # The Reshapes and Transposes around a new op cancel against those that the model has.
  - name: fuse-layers
    rules:
      - builtin:onnxruntime/attention.yaml
      - builtin:onnxruntime/rotary.yaml
      - builtin:common/reshape.yaml
      - builtin:common/transpose.yaml
    except: ort-attention-of-heads
    passes: [fold-constants, share-shapes, cse, prune]
  - name: fuse-attention
    rules:
      - builtin:onnxruntime/attention.yaml
      - builtin:onnxruntime/heads.yaml
      - builtin:common/reshape.yaml
      - builtin:common/transpose.yaml
    passes: [fold-constants, share-shapes, cse, prune]
  - name: tidy
    rules:
      - builtin:onnxruntime/operands.yaml
      - builtin:common/noop.yaml
      - builtin:common/expand.yaml
      - builtin:common/reshape.yaml
      - builtin:common/shape.yaml
      - builtin:common/transpose*.yaml
    passes: [fold-constants, share-shapes, cse, prune]
  # These would take pieces out of an attention.
  - name: fuse-rest
    rules:
      - builtin:onnxruntime/norm.yaml
      - builtin:onnxruntime/activation.yaml
      - builtin:onnxruntime/matmul.yaml
      - builtin:onnxruntime/quantized.yaml
  - name: annotate
    passes: [infer-shapes]
