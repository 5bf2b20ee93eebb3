# A constant factor moves up, step by step, to weights that can take it in: the 1 / sqrt(d) of
# attention ends in the weights of the queries. It sets out only where `projected()` sees the way.
version: 1
use: builtin:definitions.yaml

patterns:
  trained_projection():
    match: projected_by(w)
    where: is_trained(w)

functions:
  is_factor(c, x): const(c) and within(c, x) and prod(c.shape) <= 65536

rules:
  - id: scale-before-matmul
    why: A factor of a product can be a factor of one operand.
    fidelity: rounding
    match: |
      product = MatMul(a, b)
      y = Scale(product, c)
    where:
      - is_scalar(c, product) and 1e-9 < abs(number(c)) < 1e9
      - (a is projected() or b is projected()) and not const(b)
      - a is trained_projection() or b is trained_projection() or not is_thresholded(y)
    rewrite: |
      factor = Reshape(c, shape=[])
      MatMul(Scale(a, factor), b) if a is projected() else MatMul(a, Scale(b, factor))
    examples:
      - given: |
          (float[2,1] x, float[2,3] k) => (float[2,3] y) <float[1,2] w = {1, 2}, float c = {4}> {
            q = MatMul(x, w)
            p = MatMul(q, k)
            y = Div(p, c)
          }
        becomes: MatMul(MatMul(x, _) / 4, k)
      - given: |
          (float[2,2] q, float[2,3] k) => (float[2,3] y) <float c = {4}> {
            p = MatMul(q, k)
            y = Div(p, c)
          }
        unchanged: true
      - why: The right factor has the weights.
        given: |
          (float[2,2] a, float[2,2] x) => (float[2,2] y)
          <float[2,2] w = {1, 2, 3, 4}, float c = {4}> {
            b = MatMul(x, w)  p = MatMul(a, b)  y = Div(p, c)
          }
        becomes: MatMul(a, MatMul(x, _) / 4)

  - id: scale-before-transpose
    why: The factors can be transposed instead.
    match: |
      t = Transpose(x, perm=p)
      Scale(t, c)
    where: t is projected() and is_factor(c, t)
    rewrite: |
      factors = Transpose(Reshape(c, shape=padded(c.shape, len(p))), perm=inverse(p))
      Transpose(Scale(x, factors), perm=p)
    examples:
      - given: |
          (float[3,1] x) => (float[2,3] y) <float[1,2] w = {1, 2}, float[2,1] c = {3, 4}> {
            p = MatMul(x, w)
            t = Transpose(p)
            y = Mul(t, c)
          }
        becomes: Transpose(MatMul(x, _) * [[3, 4]])
      - given: (float[3,2] x) => (float[2,3] y) <float c = {3}> { t = Transpose(x)  y = Mul(t, c) }
        unchanged: true

  - id: scale-before-reshape
    why: Where the last axis was cut into heads, the factors can be joined into one row instead.
    match: |
      heads = Reshape(x, *target, **attrs)
      Scale(heads, c)
    let:
      tail: heads.shape[x.rank - 1:]
      front: padded(c.shape, heads.rank)[:x.rank - 1]
    where:
      - heads is projected() and is_factor(c, heads)
      - prod(c.shape) == 1 or (static(tail) and prod(tail) == x.shape[-1] and prod(front) == 1)
    rewrite: |
      row = c if prod(c.shape) == 1 else c * Reshape(tensor([1] * prod(tail), c.dtype), shape=tail)
      Reshape(Scale(x, Reshape(row, shape=[-1])), *target, **attrs)
    examples:
      - given: |
          (float[N,1] x) => (float[N,2,2] y)
          <float[1,4] w = {1, 2, 3, 4}, int64[3] s = {0, 2, 2}, float[2,1] c = {3, 4}> {
            p = MatMul(x, w)
            r = Reshape(p, s)
            y = Mul(r, c)
          }
        becomes: Reshape(MatMul(x, _) * [3, 3, 4, 4], _)
      - why: The factors are for the rows.
        given: |
          (float[2,1] x) => (float[2,2,2] y)
          <float[1,4] w = {1, 2, 3, 4}, int64[3] s = {0, 2, 2}, float[2,1,1] c = {3, 4}> {
            p = MatMul(x, w)
            r = Reshape(p, s)
            y = Mul(r, c)
          }
        unchanged: true
      - why: The factor raises the rank.
        given: |
          (float[2,2] x) => (float[1,2,1,2] y)
          <float[2,2] w = {1, 2, 3, 4}, int64[3] s = {2, 1, 2}, float[1,1,1,1] c = {4}> {
            p = MatMul(x, w)  h = Reshape(p, s)  y = Mul(h, c)
          }
        unchanged: true

  - id: scale-before-split
    why: The other parts get a factor of 1.
    match: |
      *before, part, *after = Split(x, axis=a, split=sizes, **_)
      y = Scale(part, c)
    let:
      factors: >
        [number(c) if i == len(before) else 1 for i, size in enumerate(sizes) for _ in range(size)]
    where: part is projected() and is_scalar(c, part) and static(sizes) and sum(sizes) <= 65536
    rewrite: |
      column = Reshape(tensor(factors, c.dtype), shape=[-1] + [1] * (x.rank - 1 - a))
      *parts = Split(Scale(x, column), axis=a, split=sizes)
      before = parts[:len(before)]
      y = parts[len(before)]
      after = parts[len(before) + 1:]
    examples:
      - given: |
          (float[N,1] x) => (float[N,1] a, float[N,2] y)
          <float[1,3] w = {1, 2, 3}, int64[2] s = {1, 2}, float c = {4}> {
            p = MatMul(x, w)
            a, b = Split<axis=1>(p, s)
            y = Mul(b, c)
          }
        becomes: a, y = Split(MatMul(x, _) * [1, 4, 4], _, axis=1)
      - given: |
          (float[N,3] x) => (float[N,1] a, float[N,2] y) <int64[2] s = {1, 2}, float c = {4}> {
            a, b = Split<axis=1>(x, s)
            y = Mul(b, c)
          }
        unchanged: true
