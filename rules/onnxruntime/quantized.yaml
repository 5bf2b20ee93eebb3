# Products with weights of 4 bits.
version: 1
use: ["builtin:definitions.yaml", "builtin:onnxruntime/release.yaml"]

functions:
  # The runtime moves no numbers of 4 bits. Its op counts from 0, so a signed one gets 8 more.
  as_bytes(c): |
    bytes = Cast(Cast(c, to=int8), to=uint8)
    BitwiseXor(BitwiseAnd(bytes, 15), 8) if c.dtype == int4 else bytes
  # [rows, blocks], from one element for each block, for each row, or for all.
  as_rows(c, is_flipped, sizes): >
    (c if is_flipped else Transpose(c)) if c.rank == 2 else Expand(Reshape(c, [-1, 1]), sizes)
  # Two neighbours in each byte, after filling the rows up to an even `width`.
  packed(rows, length, width): |
    whole = Pad(rows, [0, 0, 0, width - length]) if width > length else rows
    low, high = [Slice(whole, [first], [width], [1], [2]) for first in [0, 1]]
    BitwiseOr(low, BitShift(high, 4, direction="LEFT"))

rules:
  - id: ort-matmul-4-bits
    why: The op reads the weights as they are stored, and never makes a float matrix of them.
    fidelity: rounding
    opset: ">=21"
    match: |
      weights = DequantizeLinear(w, scale, zero?, axis=axis, block_size=stated)
      MatMul(x, Transpose?(weights, perm=p)) | Gemm(x, weights, bias?, transB=flip)
    let:
      is_flipped: p is not none or (flip is not none and flip != 0)
      inner_axis: 1 if is_flipped else 0
      inner: w.shape[inner_axis]
      outer: w.shape[1 - inner_axis]
      size: stated or 32
      blocks: (inner + size - 1) // size
    where:
      - runs_from("1.20") and w.dtype in [int4, uint4] and w.rank == 2 and const(w, scale, zero)
      - is_usual_float(x) and x.dtype == scale.dtype and x.rank >= 2 and not is_quantized(x)
      - min(w.shape) > 0 and (p is none or p == [1, 0]) and size in [16, 32, 64, 128, 256]
      - >
        axis == inner_axis and scale.rank == 2 if stated else
        scale.rank <= 1 and (prod(scale.shape) == 1 or axis != inner_axis)
    rewrite: |
      sizes = [outer, blocks]
      rows = packed(as_rows(as_bytes(w), is_flipped, sizes), inner, blocks * size)
      # Without zero points the op takes the middle, which is the 0 of signed weights.
      zeros = as_bytes(zero) if zero else tensor(0, uint8) if w.dtype == uint4 else none
      product = com.microsoft.MatMulNBits(
          x, fold(Reshape(rows, sizes + [size // 2])),
          fold(Reshape(as_rows(scale, is_flipped, sizes), [-1])),
          zeros and fold(Reshape(packed(as_rows(zeros, is_flipped, sizes), blocks,
                                        blocks + blocks % 2), [-1])),
          K=inner, N=outer, bits=4, block_size=size)
      product + bias if bias else product
    imports: {com.microsoft: 1}
    examples:
      - given: |
          (float[N,3] x) => (float[N,2] y)
          <int4[3,2] w = {-113, 33, 126}, float[1,2] scale = {0.5, 2}> {
            d = DequantizeLinear<axis=0, block_size=16>(w, scale)  y = MatMul(x, d)
          }
        becomes: com.microsoft.MatMulNBits(x, _, [0.5, 2], K=3, N=2, bits=4, block_size=16)
      - why: Each row has a scale and a zero point.
        given: |
          (float[N,3] x, float[2] b) => (float[N,2] y)
          <uint4[2,3] w = {143, 33, 126}, float[2] scale = {0.5, 2}, uint4[2] zero = {83}> {
            d = DequantizeLinear<axis=0>(w, scale, zero)  y = Gemm<transB=1>(x, d, b)
          }
        becomes: com.microsoft.MatMulNBits(x, _, _, [3, 5], K=3, N=2, **_) + b
      - why: Each term of a sum has a scale of its own.
        given: |
          (float[N,3] x) => (float[N,2] y)
          <int4[3,2] w = {-113, 33, 126}, float[3] scale = {0.5, 2, 1}> {
            d = DequantizeLinear<axis=0>(w, scale)  y = MatMul(x, d)
          }
        unchanged: true

  - id: ort-matmul-4-bits-in-int8
    why: The op is faster if it may round its other operand to 8 bits.
    fidelity: lossy
    tolerance: 0.02
    match: com.microsoft.MatMulNBits(*inputs, accuracy_level=level, **attrs)
    where: level is none
    rewrite: com.microsoft.MatMulNBits(*inputs, accuracy_level=4, **attrs)
    examples:
      - given: |
          <ir_version: 10, opset_import: ["" : 21, "com.microsoft" : 1]>
          g (float[N,2] x) => (float[N,1] y)
          <uint8[1,1,8] w = {252, 0, 0, 0, 0, 0, 0, 0}, float[1] scale = {0.5}> {
            y = com.microsoft.MatMulNBits<K=2, N=1, bits=4, block_size=16>(x, w, scale)
          }
        becomes: com.microsoft.MatMulNBits(x, _, _, accuracy_level=4, **_)
      - why: The model has asked for float32.
        given: |
          <ir_version: 10, opset_import: ["" : 21, "com.microsoft" : 1]>
          g (float[N,2] x) => (float[N,1] y)
          <uint8[1,1,8] w = {252, 0, 0, 0, 0, 0, 0, 0}, float[1] scale = {0.5}> {
            y = com.microsoft.MatMulNBits<K=2, N=1, bits=4, block_size=16, accuracy_level=1>(
              x, w, scale)
          }
        unchanged: true
