# Layers with weights that older opsets lack, from Gemm, MatMul and Conv.
version: 1
use: builtin:lowering/steps.yaml

rules:
  - id: gemm-of-rows
    why: Before opset 29 a Gemm takes only a matrix, so the rows are laid out as one.
    fidelity: rounding
    opset: ">=29"
    priority: -1
    match: y = Gemm(a, b, c?, transA=flips_a, transB=flips_b, **attrs)
    let:
      inner: b.shape[1 if flips_b else 0]
      outer: b.shape[0 if flips_b else 1]
    where: not supported(y) and not provable(a.rank == 2) and static(b.shape) and min(b.shape) > 0
    rewrite: |
      left = Transpose(a, perm=swapping(a.rank - 2, a.rank)) if flips_a and a.rank > 1 else a
      shape = Concat(Slice(Shape(left), [0], [-1]), [outer], axis=0)
      bias = c if c is none or provable(c.rank <= 1) else Reshape(Expand(c, shape), [-1, outer])
      product = Gemm(Reshape(left, [-1, inner]), b, bias, transB=flips_b, **attrs)
      Reshape(product, shape, allowzero=1)
    examples:
      - given: |
          (double[N,3,2] a, double[3,4] b, double[2,1] c) => (double[N,2,4] y) {
            y = Gemm<transA=1, beta=2.0>(a, b, c)
          }
        becomes: Reshape(Gemm(Reshape(_, [-1, 3]), b, _, beta=2), _, **_)
      - given: (double[2,2] a, double[2,2] b) => (double[2,2] y) { y = Gemm(a, b) }
        unchanged: true

  - id: grouped-matmul-as-matmul
    why: Each row picks from its products with all groups. Picking weights would copy them per row.
    fidelity: rounding
    opset: ">=29"
    match: y = GroupedMatMul(x, w, groups, b?, transB=flips)
    where: not supported(y)
    rewrite: |
      products = MatMul(x, Transpose(w, perm=[0, 2, 1]) if flips else w)
      picked = GatherND(Transpose(products, perm=[1, 0, 2]),
                        Unsqueeze(as_type(groups, int64), axes=[2]), batch_dims=1)
      picked + Gather(b, groups) if b else picked
    examples:
      - given: |
          (float[2,3] x, float[3,4,3] w, float[3,4] b) => (float[2,2,4] y)
          <int32[2,2] i = {2, 0, 1, 2}> { y = GroupedMatMul<transB=1>(x, w, i, b) }
        becomes: GatherND(Transpose(MatMul(x, _), **_), _, batch_dims=1) + Gather(b, _)
      - given: (float[2,2] x) => (float[2,2] y) { y = MatMul(x, x) }
        unchanged: true

  - id: causal-conv-as-conv
    why: It is a depthwise Conv of the state and the input, whose end is the next state.
    fidelity: rounding
    opset: ">=27"
    match: y, state = CausalConvWithState(x, w, b?, past?, activation=activation, dilation=gap)
    let:
      kept: (w.shape[2] - 1) * gap
    where: not supported(y) and static(w.shape) and not has_zero(x.shape)
    rewrite: |
      whole = Concat(past, x, axis=2) if past else Pad(x, [0, 0, kept, 0, 0, 0])
      sums = Conv(whole, w, b, group=w.shape[0], dilations=[gap])
      state = Slice(whole, [-kept], [last_end() if kept > 0 else 0], [2])
      y = sums if activation == "none" else sums * Sigmoid(sums)
    examples:
      - opset: 29
        given: |
          (float[1,2,L] x, float[2,1,3] w, float[1,2,4] p) => (float[1,2,L] y, float[1,2,4] s) {
            y, s = CausalConvWithState<activation="silu", dilation=2>(x, w, , p)
          }
        becomes: Sigmoid(Conv(Concat(p, x, axis=2), w, group=2, dilations=[2]))
      - given: |
          (float[1,2,3] x, float[2,1,K] w) => (float[1,2,3] y, float[1,2,?] s) {
            y, s = CausalConvWithState(x, w)
          }
        unchanged: true
