# A Gemm on its way to a Conv, or to rank 4.
version: 1
use: builtin:lowering/written-out.yaml

rules:
  - id: dla-gemm-as-matmul
    why: The DLA runs a Gemm, but it has rank 2, and a MatMul any.
    fidelity: rounding
    match: y = Gemm(a, b, c?, alpha=alpha, beta=beta, transA=flips_a, transB=flips_b)
    where: is_usual_float(a) and not is_quantized(b) and (alpha == 1 or can_round_anew(y, b))
    rewrite: gemm_written_out(a, b, c, alpha, beta, flips_a, flips_b)
    examples:
      - given: |
          (float[1,3] x) => (float[3,2] y) <float[2,1] w = {1, 2}, float[1] c = {3}> {
            y = Gemm<alpha=2.0, beta=0.5, transA=1, transB=1>(x, w, c)
          }
        becomes: MatMul(Transpose(x), [[2, 4]]) + 1.5
      - given: (double[2,2] a, double[2,2] b) => (double[2,2] y) { y = Gemm(a, b) }
        unchanged: true
