# A Gemm on its way to a Conv, or to rank 4.
version: 1
use: builtin:definitions.yaml

functions:
  scaled(x, factor): x if factor == 1 else x * factor

rules:
  - id: dla-gemm-as-matmul
    why: A Gemm has rank 2, and a MatMul any.
    fidelity: rounding
    match: Gemm(a, b, c?, alpha=alpha, beta=beta, transA=flips_a, transB=flips_b)
    where: is_usual_float(a) and not is_quantized(b)
    rewrite: |
      left = Transpose(a) if flips_a else a
      right = Transpose(b) if flips_b else b
      product = MatMul(left, scaled(right, alpha)) if const(b) else scaled(MatMul(left, right), alpha)
      product if c is none or beta == 0 else product + scaled(c, beta)
    examples:
      - given: |
          (float[1,3] x) => (float[3,2] y) <float[2,1] w = {1, 2}, float[1] c = {3}> {
            y = Gemm<alpha=2.0, beta=0.5, transA=1, transB=1>(x, w, c)
          }
        becomes: MatMul(Transpose(x), [[2, 4]]) + 1.5
      - given: (double[2,2] a, double[2,2] b) => (double[2,2] y) { y = Gemm(a, b) }
        unchanged: true
