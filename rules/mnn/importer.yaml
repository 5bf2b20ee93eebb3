# Ways around what MNN's converter gets wrong.
version: 1
use: ["builtin:importers.yaml", "builtin:lowering/gathers.yaml"]

ops:
  Indexing: [GatherElements, ScatterElements]

patterns:
  # MNN keeps a bool as an int32, and a Cast to bool leaves the number as it is.
  unreduced_bool(): passed_on(passed_on(passed_on(cast_to_bool())))
  cast_to_bool():
    match: Cast(x, to=bool, **_)
    where: x.dtype != bool
  passed_on(x): x | Moving(x, *_, **_) | And(x, _) | Cast(x, to=bool, **_)

  scaled_as_one(weights, scale, zero):
    match: DequantizeLinear(weights, scale, zero?, **_)
    where: const(weights, scale, zero) and prod(scale.shape) == 1 and weights.shape[0] > 1

  unevenly_broadcast(c, a, b):
    match: Where(c, a, b)
    where:
      - not provable(prod(a.shape) == 1 or prod(b.shape) == 1 or within(a, b))
      - b is not Expand(_, Shape(a))

  from_the_front(): Mod(_, _) | Where(Less(_, 0), _ + _, _)

functions:
  may_be_negative(x): has_negative(x) if const(x) else x is not Abs(_)
  holds_bools(x): x is not none and const(x) and x.dtype == bool and prod(x.shape) > 1

rules:
  - id: mnn-defaults
    why: MNN crashes without these attributes, or takes another default than ONNX's.
    fidelity: rounding
    for:
      - {node: "Pool(x, strides=a, pads=b, auto_pad='NOTSET', **attrs)", names: "['strides', 'pads']"}
      - {node: "Conv(x, *rest, kernel_shape=a, **attrs)", names: "['kernel_shape']"}
      - {node: "ConvTranspose(x, *rest, kernel_shape=a, **attrs)", names: "['kernel_shape']"}
      - {node: "LogSoftmax(x, axis=a)", names: "['axis']"}
      - {node: "OneHot(x, *rest, axis=a)", names: "['axis']"}
      - {node: "Reduce(x, axes=a, keepdims=b)", names: "['keepdims']"}
    priority: 3
    match: y = $node
    where: not supported(y) and not all(has_attribute(y, name) for name in $names)
    rewrite: $node
    examples:
      - given: (float[1,1,3] x) => (float[1,1,2] y) { y = MaxPool<kernel_shape=[2]>(x) }
        becomes: MaxPool(x, kernel_shape=[2])
      - given: (float[2,3] x) => (float[2,3] y) { y = LogSoftmax<axis=1>(x) }
        unchanged: true

  - id: mnn-cast-to-bool
    why: MNN's Cast to bool leaves an integer as it is, and cuts a fraction off.
    opset: ">=12"
    match: Cast(x, to=bool, **_)
    where: x.dtype in [float32, int32, int64]
    rewrite: Not(LessOrEqual(Abs(x), 0) if x.dtype == float32 else Equal(x, 0))
    examples:
      - given: (int64[5] x) => (bool[5] y) { y = Cast<to=9>(x) }
        becomes: Not(Equal(x, 0))
      - given: (float[5] x) => (bool[5] y) { y = Cast<to=9>(x) }
        becomes: Not(LessOrEqual(Abs(x), 0))
      - given: (bool[5] x) => (bool[5] y) { y = Cast<to=9>(x) }
        unchanged: true

  - id: mnn-indices-from-front
    why: MNN reads outside the tensor for a negative index, with no error.
    opset: ">=11"
    priority: 1
    for:
      - {node: "Indexing(x, indices, *rest, axis=a, **attrs)", again: "Indexing(x, places, *rest, axis=a, **attrs)",
         sizes: "size_of(x, a)"}
      - {node: "GatherND(x, indices, batch_dims=a)", again: "GatherND(x, places, batch_dims=a)",
         sizes: "Slice(Shape(x), [a], [a + indices.shape[-1]])"}
    match: $node
    where:
      - indices.dtype == int64 and indices is not from_the_front() and not has_zero(x.shape)
      - has_negative(indices) if const(indices) else not is_nonnegative(indices)
    rewrite: |
      # A size of 0 has no index, but is no divisor either.
      places = Mod(indices, Max($sizes, 1))
      $again
    examples:
      - given: (float[2,3] x, int64[2,1] i) => (float[2,1] y) { y = GatherElements<axis=1>(x, i) }
        becomes: GatherElements(x, Mod(i, 3), axis=1)
      - given: (float[3,2] x) => (float[1] y) <int64[1,2] i = {-1, 0}> { y = GatherND(x, i) }
        becomes: GatherND(x, _)
      - given: (float[3,2] x) => (float[1] y) <int64[1,2] i = {2, 0}> { y = GatherND(x, i) }
        unchanged: true

  - id: mnn-remainder-of-magnitudes
    why: MNN gives a remainder of floats the sign of the divisor.
    # A zero may change its sign.
    fidelity: rounding
    opset: ">=10"
    match: y = Mod(a, b, fmod=1)
    where: not supported(y) and is_usual_float(y) and (may_be_negative(a) or may_be_negative(b))
    rewrite: Mod(Abs(a), Abs(b), fmod=1) * Sign(a)
    examples:
      - given: (float[5] a, float[5] b) => (float[5] y) { y = Mod<fmod=1>(a, b) }
        becomes: Mod(Abs(a), Abs(b), fmod=1) * Sign(a)
      - given: (float[5] b) => (float[5] y) <float a = {3}> { m = Abs(b)  y = Mod<fmod=1>(a, m) }
        unchanged: true
      - given: (int32[5] a) => (int32[5] y) <int32 b = {3}> { y = Mod<fmod=1>(a, b) }
        unchanged: true

  - id: mnn-where-broadcast
    why: MNN broadcasts the last operand of a Where only if it has to broadcast the one before.
    opset: ">=9"
    match: unevenly_broadcast(c, a, b)
    rewrite: Where(c, a, Expand(b, Shape(a)))
    examples:
      - given: (bool[N,3] c, float[N,3] a, float[3] b) => (float[N,3] y) { y = Where(c, a, b) }
        becomes: Where(c, a, Expand(b, Shape(a)))
      - given: (bool[N,3] c, float[3] a, float[N,3] b) => (float[N,3] y) { y = Where(c, a, b) }
        unchanged: true

  - id: mnn-bools-as-bytes
    why: MNN misreads bools in `int32_data`. A constant that is computed anew is in `raw_data`.
    once: true
    for: [{Op: Broadcasting}, {Op: Moving}]
    match: $Op(*xs, **attrs)
    where: any(holds_bools(x) for x in xs)
    rewrite: $Op(*[fold(Not(Not(x))) if holds_bools(x) else x for x in xs], **attrs)
    examples:
      - given: (bool[3] x) => (bool[3] y) <bool[3] c = {1, 0, 1}> { y = And(x, c) }
        becomes: And(x, _)
      - given: (bool[3] x, bool[3] c) => (bool[3] y) { y = And(x, c) }
        unchanged: true

  - id: mnn-lstm-outputs
    why: MNN's converter crashes on an LSTM that does not list all three outputs.
    priority: 3
    match: y, h?, c? = LSTM(*operands, **attrs)
    where: not supported(y) and (h is none or c is none)
    rewrite: |
      states, last_h, last_c = LSTM(*operands, **attrs)
      y, h, c = [states, h and last_h, c and last_c]
    examples:
      - given: |
          (float[2,1,1] x, float[1,4,1] w) => (float[2,1,1,1] y) { y = LSTM<hidden_size=1>(x, w, w) }
        becomes: y, h, c = LSTM(x, w, w, **_)
      - given: |
          (float[2,1,1] x, float[1,4,1] w) => (float[2,1,1,1] y) { y, h, c = LSTM<hidden_size=1>(x, w, w) }
        unchanged: true

  - id: mnn-weight-scales
    why: MNN reads a scale for each channel of a Conv's weights, even where there is only one.
    opset: ">=13"
    priority: 4
    match: y = Conv(x, scaled_as_one(weights, scale, zero), b?, **attrs)
    rewrite: |
      scales, zeros = [v and Expand(v, weights.shape[:1]) for v in [scale, zero]]
      Conv(x, DequantizeLinear(weights, scales, zeros, axis=0), b, **attrs)
    shared: true
    examples:
      - given: |
          (float[1,1,3] x) => (float[1,2,3] y) <int8[2,1,1] q = {3, -5}, float s = {0.1}> {
            w = DequantizeLinear(q, s)  y = Conv(x, w)
          }
        becomes: Conv(x, DequantizeLinear(_, _, axis=0))
      - given: |
          (float[1,1,3] x) => (float[1,2,3] y) <int8[2,1,1] q = {3, -5}, float[2] s = {0.1, 0.2}> {
            w = DequantizeLinear<axis=0>(q, s)  y = Conv(x, w)
          }
        unchanged: true
