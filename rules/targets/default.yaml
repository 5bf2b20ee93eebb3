version: 1
target: default
why: Makes a model smaller for any runtime, and changes its results by no more than rounding.
fidelity: rounding
disable:
  # These change what callers or other tools see of the model.
  - freeze-initializers|inline-functions
  # It adds Casts, which pay only where int64 is slow or missing.
  - narrow-integers
  # OpenVINO folds a Gather of channels into the next Conv the wrong way round, and ncnn takes a
  # vector of indices for one index.
  - (shuffle|roll|repeat)-as-gather
  # OpenVINO would no longer find the rotary embedding, for which it has a kernel.
  - rotation-.*
stages:
  - name: prepare
    passes: [freeze-initializers, inline-functions]
  # Written-out ops are found first, before any of their steps is moved or folded away.
  - name: simplify
    rules:
      - builtin:common/noop.yaml
      - builtin:common/respell.yaml
      - builtin:common/cast.yaml
      - builtin:common/activation.yaml
      - builtin:common/norm.yaml
      - builtin:common/rotary.yaml
      - builtin:common/attention-forms.yaml
      - builtin:common/attention.yaml
      - builtin:common/algebra.yaml
      - builtin:common/clamp.yaml
      - builtin:common/expand.yaml
      - builtin:common/fill.yaml
      - builtin:common/mask.yaml
      - builtin:common/reshape.yaml
      - builtin:common/scatter.yaml
      - builtin:common/sequence.yaml
      - builtin:common/shape.yaml
      - builtin:common/slice.yaml
      - builtin:common/transpose.yaml
      - builtin:common/blocks.yaml
      - builtin:common/stack.yaml
      - builtin:common/gemm.yaml
    passes: [fold-constants, share-shapes, cse, prune]
  - name: fuse
    rules: ["builtin:common/*.yaml"]
    passes: [fold-constants, share-shapes, cse, prune]
  - name: annotate
    passes: [narrow-integers, infer-shapes]
