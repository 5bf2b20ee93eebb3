# Quantization that older opsets lack: by channel, by block, or of newer types. As arithmetic it
# computes the same, but a backend no longer sees that the model is quantized there.
version: 1
use: builtin:lowering/steps.yaml

patterns:
  # A quantized matrix that only products read. Importers dequantize it as they load the model.
  quantized_matrix():
    match: |
      y = DequantizeLinear(weights, *steps, axis=_)
      products = users(y, MatMul(_, y) | Gemm(_, y, _?, **_))
      y
    where:
      - const(weights, *steps) and weights.dtype in [int8, uint8] and y.dtype == float32
      - y.rank == 2 and len(products) == use_count(y)

functions:
  # A scale or a zero point, so that it broadcasts to x.
  spread_like(v, x, axis, block): >
    Gather(v, counting(size_of(x, axis), 0) / block, axis=axis) if block > 0
    else Reshape(v, shape=[-1] + [1] * (x.rank - 1 - axis)) if not provable(prod(v.shape) == 1)
    else Reshape(v, shape=[]) if v.rank > 0 else v
  # By way of a type that every opset has, which a constant then takes for good.
  as_float32(x): Cast(Cast(x, to=int8) if x.dtype in [int4, uint4, int2, uint2] else x, to=float32)
  limits(dtype): >
    [-128, 127] if dtype == int8 else [0, 255] if dtype == uint8
    else [-32768, 32767] if dtype == int16 else [0, 65535]

rules:
  - id: quantize-by-zero-point
    why: A zero point says what the result's type is, and only floats can saturate otherwise.
    opset: ">=19"
    match: y = QuantizeLinear(x, scale, zero?, output_dtype=dtype, saturate=saturates, axis=a)
    where:
      - not supported(y) and y.dtype in [int8, uint8] and static(scale.shape) and scale.rank <= 1
      - saturates == 0 or dtype in [int8, uint8]
    rewrite: QuantizeLinear(x, scale, zero or Expand(tensor(0, y.dtype), scale.shape), axis=a)
    examples:
      - given: |
          (float[9] x) => (int8[9] y) <float s = {0.1}> { y = QuantizeLinear<output_dtype=3>(x, s) }
        becomes: QuantizeLinear(x, _, 0)
      - given: (float[9] x) => (uint8[9] y) <float s = {0.1}> { y = QuantizeLinear(x, s) }
        unchanged: true

  - id: weights-quantized-now
    why: The integers of a constant can be stored, and the model is still quantized there.
    priority: 2
    match: y = QuantizeLinear(*operands, **_)
    where: not supported(y) and const(*operands)
    rewrite: fold(y)
    examples:
      - given: |
          (float[2] x) => (float[2] y) <float[2] w = {1, 2}, float s = {0.5}> {
            q = QuantizeLinear(w, s)  d = DequantizeLinear(q, s)  y = Mul(x, d)
          }
        becomes: DequantizeLinear([2, 4], _)
      - given: (float[9] x) => (uint8[9] y) <float s = {0.1}> { y = QuantizeLinear(x, s) }
        unchanged: true

  - id: quantize-written-out
    why: That is its definition.
    fidelity: rounding
    opset: ">=13"
    match: y = QuantizeLinear(x, scale, zero?, axis=a, block_size=block, output_dtype=_, saturate=_)
    where:
      - not supported(y) and y.dtype in [int8, uint8, int16, uint16]
      - x.dtype == scale.dtype == float32
    rewrite: |
      steps = Round(x / spread_like(scale, x, a, block))
      shifted = steps + spread_like(as_float32(zero), x, a, block) if zero else steps
      low, high = limits(y.dtype)
      clipped = Clip(shifted, min=low, max=high)
      # Of 0 / 0, ONNX Runtime makes the lowest number, and a Cast anything.
      Cast(clipped if provable(0 not in elements(scale))
           else Where(Greater(shifted, low), clipped, low), to=y.dtype)
    examples:
      - given: |
          (float[2,3] x) => (int8[2,3] y) <float[2] s = {0.5, 0.01}, int8[2] z = {1, -2}> {
            y = QuantizeLinear<axis=0>(x, s, z)
          }
        becomes: Cast(Clip(Round(x / _) + [[1], [-2]], min=-128, max=127), to=int8)
      - given: |
          (float[4] x) => (int4[4] y) <float s = {0.5}> {
            y = QuantizeLinear<output_dtype=22>(x, s)
          }
        unchanged: true

  - id: dequantize-written-out
    why: That is its definition.
    fidelity: rounding
    opset: ">=13"
    match: y = DequantizeLinear(x, scale, zero?, axis=a, block_size=block, output_dtype=_)
    where:
      - not supported(y) and is_integer(x.dtype) and is_usual_float(scale) and is_usual_float(y)
      - x.dtype != int32 or zero is none or all(each == 0 for each in elements(zero))
    rewrite: |
      shifted = (as_float32(x) - spread_like(as_float32(zero), x, a, block) if zero
                 else as_float32(x))
      as_type(shifted * spread_like(widened(scale), x, a, block), y.dtype)
    examples:
      - given: |
          (int8[2,3] x) => (float[2,3] y) <float[2,2] s = {1, 2, 3, 4}> {
            y = DequantizeLinear<block_size=2>(x, s)
          }
        becomes: Cast(x, to=float32) * [[1, 1, 2], [3, 3, 4]]
      - given: |
          (float[3] x) => (float[3] y) <float s = {2}> {
            q = Cast<to=17>(x)  y = DequantizeLinear(q, s)
          }
        unchanged: true

  - id: quantization-pair-as-floats
    why: The integers between the two are whole numbers in a range, which floats hold too.
    fidelity: rounding
    opset: ">=13"
    priority: 1
    match: |
      q = QuantizeLinear(x, scale, zero?, axis=_)
      y = DequantizeLinear(q, scale, zero?, axis=_)
    where:
      - not supported(q, y) and q.dtype in [int8, uint8] and x.dtype == y.dtype == float32
      - is_scalar(scale, x) and number(scale) > 0 and const(zero)
    rewrite: |
      low, high = [end - (number(zero) if zero else 0) for end in limits(q.dtype)]
      y = Clip(Round(x / scale), min=low, max=high) * scale
    shared: true
    examples:
      - given: |
          (float[9] x) => (float[9] y) <float s = {0.01}, uint8 z = {100}> {
            q = QuantizeLinear(x, s, z)
            y = DequantizeLinear(q, s, z)
          }
        becomes: Clip(Round(x / _), min=-100, max=155) * _
      - given: |
          (float[9] x) => (float[9] y) <float s = {0.01}, float t = {0.02}> {
            q = QuantizeLinear(x, s)
            y = DequantizeLinear(q, t)
          }
        unchanged: true
