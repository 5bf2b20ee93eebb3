# QuantizeLinear and DequantizeLinear stay where a backend looks for them: each next to its reader.
version: 1
use: builtin:definitions.yaml

ops:
  Quantizing: [QuantizeLinear, DequantizeLinear]

functions:
  # A scale or a zero point, and its axis, for data that is transposed by `perm`. One for each
  # block has the data's rank, and one for each row only moves to another axis.
  for_transposed(parameter, perm): >
    Transpose(parameter, perm=perm) if parameter is not none and parameter.rank > 1 else parameter
  axis_for_transposed(scale, axis, perm): >
    none if scale.shape in [[], [1]] else index(perm, (axis + len(perm)) % len(perm))
  # A weight that others read would be stored twice.
  is_own(w): const(w) and (use_count(w) == 1 or prod(w.shape) <= 4096)

rules:
  - id: requantize-noop
    why: The same scale and zero point give the integers back.
    match: |
      real = DequantizeLinear(q, scale, zero?, axis=a, block_size=block)
      y = QuantizeLinear(real, again, zero_again?, axis=b, block_size=block, saturate=_,
                         output_dtype=_)
    where:
      - y.dtype == q.dtype and q.dtype in [int4, uint4, int8, uint8, int16, uint16]
      - const(scale, again, zero, zero_again)
      - real.dtype == scale.dtype == again.dtype == float32
      - is_moderate(scale) and 0 not in elements(scale)
      - scale.shape == again.shape and elements(scale) == elements(again)
      - a == b or scale.shape in [[], [1]]
      - zero == zero_again or all(e == 0 for z in [zero, zero_again] if z for e in elements(z))
    rewrite: q
    examples:
      - given: |
          (uint8[N] q) => (float[N] y) <float s = {0.1}, uint8 z = {128}> {
            d = DequantizeLinear(q, s, z)
            again = QuantizeLinear(d, s, z)
            y = DequantizeLinear(again, s, z)
          }
        becomes: y = DequantizeLinear(q, _, _)
      - given: |
          (uint8[N] q) => (uint8[N] y) <float s = {0.1}, uint8 z = {128}, uint8 other = {100}> {
            d = DequantizeLinear(q, s, z)
            y = QuantizeLinear(d, s, other)
          }
        unchanged: true
      - given: |
          (uint8[2,2] q) => (float[2,2] y) <float[2] s = {0.1, 0.2}> {
            d = DequantizeLinear<axis=0>(q, s)
            again = QuantizeLinear<axis=1>(d, s)
            y = DequantizeLinear(again, s)
          }
        unchanged: true
      - why: Each of the two readers has a pair of its own.
        given: |
          (uint8[N] q) => (float[N] y, float[N] z) <float s = {0.1}> {
            d = DequantizeLinear(q, s)
            a = QuantizeLinear(d, s)  y = DequantizeLinear(a, s)
            b = QuantizeLinear(d, s)  z = DequantizeLinear(b, s)
          }
        unchanged: true

  - id: transpose-into-quantized-weight
    why: The weight can be transposed now, and a backend then finds the quantized product.
    match: |
      q = QuantizeLinear?(w, first_scale, first_zero?, axis=first_axis, **first_attrs)
      Transpose(DequantizeLinear(q, scale, zero?, axis=a, **attrs), perm=p)
    where: is_own(w) and const(scale, zero, first_scale, first_zero) and len(p) > 1
    rewrite: |
      moved = Transpose(w, perm=p)
      integers = (moved if first_scale is none
                  else QuantizeLinear(moved, for_transposed(first_scale, p),
                                      for_transposed(first_zero, p),
                                      axis=axis_for_transposed(first_scale, first_axis, p),
                                      **first_attrs))
      DequantizeLinear(integers, for_transposed(scale, p), for_transposed(zero, p),
                       axis=axis_for_transposed(scale, a, p), **attrs)
    examples:
      - given: |
          (float[N,1] x) => (float[N,2] y) <int8[2,1] q = {1, 2}, float[2] s = {0.5, 0.25}> {
            w = DequantizeLinear<axis=0>(q, s)
            t = Transpose(w)
            y = MatMul(x, t)
          }
        becomes: MatMul(x, DequantizeLinear([[1, 2]], _, axis=1))
      - given: |
          (float[N,4] x) => (float[N,1] y) <int4[1,4] q = {33, 67}, float[1,2] s = {0.5, 0.25}> {
            w = DequantizeLinear<axis=1, block_size=2>(q, s)
            t = Transpose(w)
            y = MatMul(x, t)
          }
        becomes: MatMul(x, DequantizeLinear(_, [[0.5], [0.25]], axis=0, block_size=2))
      - opset: 10
        given: |
          (float[N,1] x) => (float[N,2] y) <float[2,1] w = {1, 2}, float s = {0.5}> {
            q = QuantizeLinear(w, s)
            d = DequantizeLinear(q, s)
            t = Transpose(d)
            y = MatMul(x, t)
          }
        becomes: MatMul(x, DequantizeLinear(QuantizeLinear([[1, 2]], _), _))
      - given: |
          (int8[2,3] q) => (float[3,2] y) <float s = {0.5}> {
            w = DequantizeLinear(q, s)
            y = Transpose(w)
          }
        unchanged: true
