# What the constant weights of a MatMul or a Gemm can take in, from either side.
version: 1
use: builtin:definitions.yaml

patterns:
  # x times a constant matrix, and perhaps plus a constant row.
  linear(x, w, b):
    match: |
      product = MatMul(x, w)
      product + b | product
    where: scalable(w) and w.rank == 2 and (b is none or along(b, 1, 0, w.shape[1]))

functions:
  # Whether c is a constant that varies only along the last axis of x, and does not widen it.
  is_row_for(c, x, size): along(c, c.rank, c.rank - 1, size) and (c.rank <= 1 or c.rank <= x.rank)
  as_row(c): Reshape(c, shape=[-1])
  as_column(c): Reshape(c, shape=[-1, 1])
  linear(x, w, b): MatMul(x, w) + b if b else MatMul(x, w)

rules:
  - id: matmul-scale
    why: A factor for each column can go into the weights and the bias.
    fidelity: rounding
    match: y = Scale(linear(x, w, b), c)
    where:
      - is_row_for(c, x, w.shape[1]) and can_distribute(b, c, y) and can_round_anew(y, w)
      - can_magnify(w, c, y)
    rewrite: linear(x, Scale(w, as_row(c)), b and Scale(b, as_row(c)))
    examples:
      - given: |
          (float[N,3,1] x) => (float[N,3,2] y) <float[1,2] w = {1, 2}, float[2] b = {3, 4}> {
            p = MatMul(x, w)
            s = Add(p, b)
            y = Mul(s, b)
          }
        becomes: MatMul(x, [[3, 8]]) + [9, 16]
      - why: The factors are for the rows.
        given: |
          (float[2,1] x) => (float[2,2] y) <float[1,2] w = {1, 2}, float[2,1] c = {3, 4}> {
            p = MatMul(x, w)
            y = Mul(p, c)
          }
        unchanged: true
      - why: The weights take a difference, which is exact only as they are.
        given: |
          (float[N,2] x) => (float[N,1] y) <float[2,1] w = {1, -1}, float c = {3e-7}> {
            p = MatMul(x, w)
            y = Div(p, c)
          }
        unchanged: true

  - id: gemm-scale
    why: A factor for each column can go into the weights and the bias.
    fidelity: rounding
    match: y = Scale(Gemm(x, w, b?, transB=tb, beta=beta, **attrs), c)
    where:
      - abs(beta) <= 4 and can_magnify(w, c, y)
      - scalable(w) and (b is none or (foldable(b) and b.rank <= 1))
      - is_row_for(c, x, w.shape[0 if tb else 1])
      - can_distribute(b, c, y) and can_round_anew(y, w)
    rewrite: |
      weights = Scale(w, as_column(c) if tb else as_row(c))
      Gemm(x, weights, b and Scale(b, as_row(c)), transB=tb, beta=beta, **attrs)
    examples:
      - given: |
          (float[N,1] x) => (float[N,2] y) <float[2,1] w = {1, 2}, float[2] b = {3, 4}> {
            g = Gemm<transB=1, beta=2.0>(x, w, b)
            y = Mul(g, b)
          }
        becomes: Gemm(x, [[3], [8]], [9, 16], transB=1, beta=2)
      - given: |
          (float[N,1] x, float[2] b) => (float[N,2] y) <float[1,2] w = {1, 2}, float c = {3}> {
            g = Gemm(x, w, b)
            y = Mul(g, c)
          }
        unchanged: true

  - id: gemm-shift
    why: A term for each column can go into the bias.
    fidelity: rounding
    match: |
      product = Gemm(x, w, b, beta=beta, **attrs)
      y = Shift(product, c)
    where:
      - foldable(b) and b.rank <= 1 and is_row_for(c, product, product.shape[-1])
      - abs(beta) <= 4 and can_add(b, c, y) and not is_quantized(w)
    rewrite: Gemm(x, w, Shift(b * beta, as_row(c)), **attrs)
    examples:
      - given: |
          (float[N,1] x, float[1,2] w) => (float[N,2] y) <float[2] b = {3, 4}> {
            g = Gemm<beta=2.0>(x, w, b)
            y = Add(g, b)
          }
        becomes: Gemm(x, w, [9, 12])
      - why: The terms have the size of another axis, and widen the last.
        opset: 29
        given: |
          (float[N,2,1] x, float[1,1] w) => (float[N,2,2] y)
          <float[1] b = {3}, float[2] c = {1, 2}> { g = Gemm(x, w, b)  y = Add(g, c) }
        unchanged: true
      - why: The terms widen the one column to two.
        given: |
          (float[N,2] x, float[2,1] w) => (float[N,2] y) <float[1] b = {3}, float[2] c = {1, 2}> {
            g = Gemm(x, w, b)
            y = Add(g, c)
          }
        unchanged: true
      - why: With beta, the bias is large.
        given: |
          (float[N,1] x, float[1,2] w) => (float[N,2] y) <float[2] b = {3, 4}> {
            g = Gemm<beta=1e6>(x, w, b)
            y = Add(g, b)
          }
        unchanged: true
      - why: The bias is there to round the product.
        given: |
          (float[2,2] x, float[2,1] w) => (float[2,1] y) <float[1] b = {12582912}> {
            p = Gemm(x, w, b)  y = Sub(p, b)
          }
        unchanged: true

  - id: gemm-batchnorm
    why: At inference a BatchNormalization is a scale and a shift of each column.
    fidelity: rounding
    match: |
      y = batchnorm(Gemm(x, w, b?, transB=tb, beta=beta, **attrs), scale, shift, mean, var, eps)
    where:
      - x.rank == 2 and scalable(w) and (b is none or along(b, 2, 1, scale.shape[0]))
      - abs(beta) <= 4 and can_normalize(y, w, b, mean, var, eps)
    rewrite: |
      factors = gain(scale, var, eps)
      bias = normalized(b and as_row(b) * beta, factors, shift, mean)
      Gemm(x, w * (as_column(factors) if tb else factors), bias, transB=tb, **attrs)
    examples:
      - given: |
          (float[N,1] x) => (float[N,2] y) <float[2,1] w = {1, 2}, float[2] p = {3, 4}> {
            g = Gemm<transB=1, alpha=2.0, beta=3.0>(x, w, p)
            y = BatchNormalization(g, p, p, p, p)
          }
        becomes: y = Gemm(x, _, _, transB=1, alpha=2)
      - given: |
          (float[N,1] x, float[1,2] w) => (float[N,2] y) <float[2] p = {3, 4}> {
            g = Gemm(x, w)
            y = BatchNormalization(g, p, p, p, p)
          }
        unchanged: true
      - why: The channels are the product's rows.
        opset: 29
        given: |
          (float[N,2,1] x) => (float[N,2,2] y) <float[1,2] w = {1, 2}, float[2] p = {3, 4}> {
            g = Gemm(x, w)  y = BatchNormalization(g, p, p, p, p)
          }
        unchanged: true
      - why: So large a factor of the bias may cancel the mean.
        given: |
          (float[2,1] x) => (float[2,1] y) <float[1,1] w = {2}, float[1] p = {1}> {
            g = Gemm<beta=1e7>(x, w, p)  y = BatchNormalization(g, p, p, p, p)
          }
        unchanged: true

  - id: matmul-batchnorm
    why: Where its channels are the product's columns, a BatchNormalization scales and shifts those.
    fidelity: rounding
    match: y = batchnorm(Transpose?(linear(x, w, b), perm=p), scale, shift, mean, var, eps)
    where:
      - x.rank >= 2 and (p[1] if p is not none else 1) == x.rank - 1
      - can_normalize(y, w, b, mean, var, eps)
    rewrite: |
      factors = gain(scale, var, eps)
      result = linear(x, w * factors, normalized(b, factors, shift, mean))
      result if p is none else Transpose(result, perm=p)
    examples:
      - given: |
          (float[N,3,1] x) => (float[N,2,3] y) <float[1,2] w = {1, 2}, float[2] p = {3, 4}> {
            m = MatMul(x, w)
            t = Transpose<perm=[0,2,1]>(m)
            y = BatchNormalization(t, p, p, p, p)
          }
        becomes: y = Transpose(MatMul(x, _) + _, perm=[0, 2, 1])
      - why: The channels are the product's rows.
        given: |
          (float[N,2,1] x) => (float[N,2,2] y) <float[1,2] w = {1, 2}, float[2] p = {3, 4}> {
            m = MatMul(x, w)
            y = BatchNormalization(m, p, p, p, p)
          }
        unchanged: true

  - id: scale-into-matmul
    why: A factor for each column of the input can go into the rows of the weights.
    fidelity: rounding
    match: |
      scaled = Scale(x, c)
      y = MatMul(scaled, w) | Gemm(scaled, w, b?, transA=0, transB=tb, **attrs)
    where:
      - scalable(w) and w.rank == 2
      - is_row_for(c, x, w.shape[1 if tb else 0]) and within(c, x)
      - can_scale_weights(scaled, c) and can_round_anew(y, w)
    rewrite: |
      weights = Scale(w, as_row(c) if tb else as_column(c))
      MatMul(x, weights) if tb is none else Gemm(x, weights, b, transB=tb, **attrs)
    examples:
      - given: |
          (float[N,2] x) => (float[N,1] y) <float[2,1] w = {1, 2}, float[2] c = {3, 4}> {
            s = Mul(c, x)
            y = MatMul(s, w)
          }
        becomes: MatMul(x, [[3], [8]])
      - why: The input is read transposed, so the factors are for the result's rows.
        given: |
          (float[2,2] x) => (float[2,1] y) <float[2,1] w = {1, 2}, float[2] c = {3, 4}> {
            s = Mul(c, x)
            y = Gemm<transA=1>(s, w)
          }
        unchanged: true
      - why: The factors are a normalization's, which a runtime does in one kernel.
        given: |
          (float[N,2] x, float[N,1] v) => (float[N,1] y)
          <float[2,1] w = {1, 2}, float[2] c = {3, 4}> {
            r = Sqrt(v)
            n = Div(x, r)
            s = Mul(c, n)
            y = MatMul(s, w)
          }
        unchanged: true
      - why: A last digit may decide the step.
        given: |
          (float[2,2] x) => (float[2,1] y) <float c = {0.1}, float[2,1] w = {10, 30}> {
            s = Mul(x, c)  p = MatMul(s, w)  y = Floor(p)
          }
        unchanged: true

  - id: shift-into-matmul
    why: A term for each column of the input adds the same to every row of the product.
    fidelity: rounding
    match: |
      shifted = Shift(x, c)
      y = MatMul(shifted, w) + b | Gemm(shifted, w, b, transB=tb)
    where:
      - const(w) and w.rank == 2 and is_wide(w) and foldable(b) and b.rank <= 1
      - is_row_for(c, x, w.shape[1 if tb else 0]) and within(c, x) and is_modest(c)
      - shifted is not fused_by_runtimes() and can_pass_weights(c, w) and not is_sensitive(y)
    rewrite: |
      bias = Shift(b, MatMul(w, spread(c, w.shape[1])) if tb else MatMul(spread(c, w.shape[0]), w))
      linear(x, w, bias) if tb is none else Gemm(x, w, bias, transB=tb)
    examples:
      - given: |
          (float[N,2] x) => (float[N,1] y)
          <float[1,2] w = {1, 2}, float[2] c = {3, 4}, float b = {1}> {
            s = Sub(x, c)
            y = Gemm<transB=1>(s, w, b)
          }
        becomes: Gemm(x, _, [-10], transB=1)
      - why: Without a bias to add to, no node would go.
        given: |
          (float[N,2] x) => (float[N,1] y) <float[2,1] w = {1, 2}, float[2] c = {3, 4}> {
            s = Add(x, c)
            y = MatMul(s, w)
          }
        unchanged: true
      - why: A last digit may decide the step.
        given: |
          (float[2,2] x) => (float[2,1] y)
          <float c = {0.1}, float[2,1] w = {1, 9}, float[1] b = {1}> {
            s = Add(x, c)  p = Gemm(s, w, b)  y = Floor(p)
          }
        unchanged: true

  - id: matmul-chain
    why: Two constant matrices in a row are one, where that is no more work.
    fidelity: rounding
    match: y = MatMul(linear(x, w, b), next)
    where:
      - scalable(next) and next.rank == 2
      - w.shape[0] * next.shape[1] <= prod(w.shape) + prod(next.shape)
      - can_chain(w, b, next, y)
    rewrite: linear(x, MatMul(w, next), b and MatMul(spread(b, w.shape[1]), next))
    examples:
      - given: |
          (float[N,1] x) => (float[N,1] y) <float[1,2] w = {1, 2}, float[2,1] v = {3, 4}> {
            p = MatMul(x, w)
            y = MatMul(p, v)
          }
        becomes: MatMul(x, [[11]])
      - why: The two are a low-rank factorization, and their product is larger.
        given: |
          (float[N,3] x) => (float[N,3] y) <float[3,1] w = {1, 2, 3}, float[1,3] v = {3, 4, 5}> {
            p = MatMul(x, w)
            y = MatMul(p, v)
          }
        unchanged: true
      - why: The second layer takes the difference of two large terms.
        given: |
          (float[3,2] x) => (float[3,1] y)
          <float[2,2] w = {1, 2, 3, 4}, float[2] b = {1e7, 9999999}, float[2,1] v = {1, -1}> {
            p = MatMul(x, w)  s = Add(p, b)  y = MatMul(s, v)
          }
        unchanged: true

  - id: matmul-before-slice
    why: The rows of a constant table can be multiplied now, whichever of them a run takes.
    fidelity: rounding
    match: MatMul(Slice(table, starts, ends, axes=a), w)
    where:
      - scalable(table) and const(w) and w.rank == 2 and w.shape[1] <= w.shape[0]
      - table.rank - 1 not in a
    rewrite: Slice(MatMul(table, w), starts, ends, axes=a)
    examples:
      - given: |
          (int64[1] n) => (float[?,1] y)
          <float[2,2] t = {1, 2, 3, 4}, float[2,1] w = {1, 10}, int64[1] zero = {0}> {
            rows = Slice(t, zero, n, zero)
            y = MatMul(rows, w)
          }
        becomes: Slice([[21], [43]], _, n, axes=[0])
      - given: |
          (int64[1] n) => (float[2,1] y)
          <float[2,2] t = {1, 2, 3, 4}, float[1,1] w = {10}, int64[1] one = {1}> {
            end = Add(n, one)
            columns = Slice(t, n, end, one)
            y = MatMul(columns, w)
          }
        unchanged: true
