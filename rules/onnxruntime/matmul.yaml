# Products of two computed tensors. Constant weights have taken in their scale and their Transpose.
version: 1
use: builtin:definitions.yaml

patterns:
  flipped(x):
    match: Transpose(x, perm=p)
    where: x.rank >= 2 and p == swapping(x.rank - 2, x.rank)
  # The runtime makes one op of these and the bias after them, which no rule should take away.
  integer_product(): Cast(MatMulInteger(*_), **_) * _

functions:
  # Release 1.26 leaves the result unwritten where it is a sum of no terms.
  has_terms(inner_size): inner_size > 0

rules:
  - id: ort-fused-matmul
    why: The op reads either matrix transposed.
    fidelity: rounding
    match: MatMul(flipped(flipped_a) | a, flipped(flipped_b) | b)
    let:
      operands: "[flipped_a or a, flipped_b or b]"
    where:
      - a is none or b is none
      - all(x.dtype == float32 and x.rank >= 2 for x in operands)
      - not any(const(x) or is_quantized(x) for x in operands)
      - has_terms(flipped_a.shape[-2] if flipped_a else a.shape[-1])
    rewrite: com.microsoft.FusedMatMul(*operands, transA=0 if a else 1, transB=0 if b else 1)
    imports: {com.microsoft: 1}
    examples:
      - given: |
          (float[N,2,3] a, float[N,4,3] b) => (float[N,2,4] y) {
            t = Transpose<perm=[0,2,1]>(b)
            y = MatMul(a, t)
          }
        becomes: com.microsoft.FusedMatMul(a, b, transA=0, transB=1)
      - given: |
          (float[2,2,3] a, float[3,2,4] b) => (float[2,2,4] y) {
            t = Transpose<perm=[1,0,2]>(b)
            y = MatMul(a, t)
          }
        unchanged: true

  - id: ort-fused-matmul-scale
    why: The op can apply the scale.
    fidelity: rounding
    match: |
      product = com.microsoft.FusedMatMul(a, b, transA=flip_a, transB=flip_b) | MatMul(a, b)
      y = Scale(product, c)
    let:
      alpha: 1.0 * number(c) if made_by(y) == "Mul" else 1 / number(c)
    where:
      - is_scalar(c, product) and 1e-9 < abs(alpha) < 1e9
      - all(x.dtype == float32 and x.rank >= 2 for x in [a, b])
      - not any(const(x) or is_quantized(x) for x in [a, b])
      - has_terms(a.shape[-2 if flip_a else -1]) and not is_thresholded(y)
    rewrite: com.microsoft.FusedMatMul(a, b, transA=flip_a, transB=flip_b, alpha=alpha)
    imports: {com.microsoft: 1}
    examples:
      - given: |
          (float[N,2,3] a, float[3,4] b) => (float[N,2,4] y) <float c = {4}> {
            p = MatMul(a, b)
            y = Div(p, c)
          }
        becomes: com.microsoft.FusedMatMul(a, b, alpha=0.25)
      - given: |
          (float[N,2,3] a, float[3,4] b) => (float[N,2,4] y) <float c = {4}> {
            p = MatMul(a, b)
            y = Div(c, p)
          }
        unchanged: true
      - why: With so large a factor, a term of the sum may overflow.
        given: |
          (float[2,2] a, float[2,2] b) => (float[2,2] y) <float c = {1e-20}> {
            p = MatMul(a, b)  y = Div(p, c)
          }
        unchanged: true
