# The other passes, with every option of format version 1. Every release must open it as it is.
stages:
  - name: all
    passes:
      - pin-shapes: {dims: {batch: 1}, shapes: {x: [1, 4]}}
      - replace-tensors: {mask: [[1, 0]]}
      - cut-model: {inputs: [x], outputs: [y]}
      - free-dimensions: {axes: {x: {0: batch}}}
      - convert-opset: {opset: 21}
      - retype-interface: {x: uint8}
      - convert-precision: {precision: float16, keep_float32: [Softmax]}
      - rename-interface: {x: image}
      - set-ir-version: {ir_version: 9}
      - replace-region: {inputs: [a], outputs: [b], op: com.acme.Block, version: 2, attributes: {n: 1}}
      - infer-shapes: {strict: true}
      - freeze-initializers
      - inline-functions
      - promote-rank
      - restore-outputs
      - share-shapes
