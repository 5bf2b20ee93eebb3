# Attributes and operands that an importer wants written out, although ONNX has a default for them.
version: 1
use: builtin:definitions.yaml

rules:
  - id: default-written-out
    why: It is the same node.
    for:
      - {node: "Transpose(x, perm=value)", name: '"perm"'}
      - {node: "Pad(x, *others, mode=value)", name: '"mode"'}
    priority: 1
    match: y = $node
    where: not supported(y) and not has_attribute(y, $name)
    rewrite: $node
    examples:
      - given: (float[2,3] x) => (float[3,2] y) { y = Transpose(x) }
        becomes: Transpose(x, perm=[1, 0])
      - given: (float[2] x) => (float[3] y) <int64[2] p = {1, 0}> { y = Pad(x, p) }
        becomes: Pad(x, _, mode="constant")
      - given: (float[2,3] x) => (float[3,2] y) { y = Transpose<perm=[1,0]>(x) }
        unchanged: true

  - id: split-written-out
    why: It is the same node, with its axis and its sizes.
    opset: ">=13"
    priority: 1
    match: "*parts = Split(x, given?, axis=a, **_)"
    let:
      sizes: "[part.shape[a] for part in parts]"
    where:
      - not supported(*parts) and static(sizes) and sum(sizes) == x.shape[a]
      - given is none or not has_attribute(parts[0], "axis")
    rewrite: parts = Split(x, axis=a, split=sizes)
    examples:
      - given: (float[4] x) => (float[2] y, float[2] z) { y, z = Split<num_outputs=2>(x) }
        becomes: y, z = Split(x, [2, 2], axis=0)
      - given: |
          (float[4] x) => (float[1] y, float[3] z) <int64[2] s = {1, 3}> {
            y, z = Split<axis=0>(x, s)
          }
        unchanged: true

  - id: slice-axes-written-out
    why: They are the first axes.
    opset: ">=10"
    priority: 1
    match: y = Slice(x, starts, ends)
    where: not supported(y) and static(starts.shape)
    rewrite: Slice(x, starts, ends, tensor(range(starts.shape[0]), starts.dtype))
    examples:
      - given: (float[4] x) => (float[2] y) <int64[1] s = {1}, int64[1] e = {3}> { y = Slice(x, s, e) }
        becomes: Slice(x, [1], [3], [0])
      - given: |
          (float[4] x) => (float[2] y) <int64[1] s = {1}, int64[1] e = {3}, int64[1] a = {0}> {
            y = Slice(x, s, e, a)
          }
        unchanged: true

  - id: resize-written-out
    why: It is the same node, with its modes.
    fidelity: rounding
    opset: ">=11"
    priority: 1
    match: |
      y = Resize(x, *operands, mode=mode, coordinate_transformation_mode=mapping, **attrs)
    where:
      - not supported(y)
      - not has_attribute(y, "mode") or not has_attribute(y, "coordinate_transformation_mode")
    rewrite: Resize(x, *operands, mode=mode, coordinate_transformation_mode=mapping, **attrs)
    examples:
      - given: (float[1,2] x) => (float[1,4] y) <float[2] s = {1, 2}> { y = Resize(x, , s) }
        becomes: Resize(x, none, _, mode="nearest")
      - given: |
          (float[1,2] x) => (float[1,4] y) <float[2] s = {1, 2}> {
            y = Resize<mode="linear", coordinate_transformation_mode="asymmetric">(x, , s)
          }
        unchanged: true

  - id: layer-norm-with-bias
    why: A bias that is left out is zeros.
    fidelity: rounding
    opset: ">=17"
    once: true
    match: y = LayerNormalization(x, scale, **attrs)
    where: not supported(y) and const(scale)
    rewrite: LayerNormalization(x, scale, Expand(tensor(0, scale.dtype), scale.shape), **attrs)
    examples:
      - given: (float[2,3] x) => (float[2,3] y) <float[3] s = {1, 2, 3}> { y = LayerNormalization(x, s) }
        becomes: LayerNormalization(x, _, 0)
      - given: (float[2,3] x, float[3] s) => (float[2,3] y) { y = LayerNormalization(x, s) }
        unchanged: true
