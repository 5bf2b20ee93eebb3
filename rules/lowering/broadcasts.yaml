# Operands of another rank than the result's, and vectors, for a target that lines their axes up
# in its own way.
version: 1
use: builtin:lowering/steps.yaml

ops:
  Normalizing: [Softmax, LogSoftmax]

functions:
  lacks_axes(x, rank): not const(x) and x.rank < rank
  with_rank(x, rank): unsqueezed(x, range(rank - x.rank)) if lacks_axes(x, rank) else x
  as_row(x): Unsqueeze(x, axes=[0])

rules:
  - id: operands-of-one-rank
    why: An axis that an operand lacks is one of size 1.
    for:
      - {op: "Broadcasting(*xs, **attrs)", again: "Broadcasting(*ranked, **attrs)", least: 0}
      - {op: MatMul(*xs), again: MatMul(*ranked), least: 2}
    fidelity: rounding
    match: y = $op
    where:
      - not supported(y) and min([x.rank for x in xs]) >= $least
      - any(lacks_axes(x, y.rank) for x in xs)
    rewrite: |
      ranked = [with_rank(x, y.rank) for x in xs]
      $again
    examples:
      - given: (float[N,3] a, float[3] b) => (float[N,3] y) { y = Sub(a, b) }
        becomes: a - Unsqueeze(b, axes=[0])
      - given: (float[2,2,3] a, float[3,4] b) => (float[2,2,4] y) { y = MatMul(a, b) }
        becomes: MatMul(a, Unsqueeze(b, axes=[0]))
      - given: (float[N,2] a) => (float[N,2] y) <float[2] b = {1, 2}> { y = Sub(a, b) }
        unchanged: true

  - id: expand-of-one-rank
    why: An axis that the input lacks is one of size 1, and one that the shape lacks is kept.
    match: y = Expand(x, shape)
    where:
      - not supported(y) and const(shape) and not const(x) and min(x.rank, shape.shape[0]) < y.rank
    rewrite: Expand(with_rank(x, y.rank), tensor(padded(shape.value, y.rank), int64))
    examples:
      - given: (float[3] x) => (float[2,3] y) <int64[2] s = {2, 1}> { y = Expand(x, s) }
        becomes: Expand(Unsqueeze(x, axes=[0]), _)
      - given: (float[2,1] x) => (float[2,3] y) <int64[1] s = {3}> { y = Expand(x, s) }
        becomes: Expand(x, [1, 3])
      - given: (float[2,1] x) => (float[2,3] y) <int64[2] s = {2, 3}> { y = Expand(x, s) }
        unchanged: true

  - id: matmul-of-matrices
    why: A vector is a row on the left, and a column on the right.
    fidelity: rounding
    match: y = MatMul(a, b)
    where: not supported(y) and min(a.rank, b.rank) == 1
    rewrite: |
      product = MatMul(as_row(a) if a.rank == 1 else a, Unsqueeze(b, axes=[1]) if b.rank == 1 else b)
      rank = max(a.rank, b.rank, 2)
      Squeeze(product, axes=[axis for axis, v in zip([rank - 2, rank - 1], [a, b]) if v.rank == 1])
    examples:
      - given: (float[3] a, float[2,3,4] b) => (float[2,4] y) { y = MatMul(a, b) }
        becomes: Squeeze(MatMul(Unsqueeze(a, axes=[0]), b), axes=[1])
      - given: (float[3] a, float[3] b) => (float y) { y = MatMul(a, b) }
        becomes: Squeeze(MatMul(_, _), axes=[0, 1])
      - given: (float[2,3] a, float[3,4] b) => (float[2,4] y) { y = MatMul(a, b) }
        unchanged: true

  - id: matmul-of-whole-stack
    why: A constant stack of matrices can be broadcast now.
    fidelity: rounding
    priority: -1
    match: y = MatMul(a, b)
    let:
      shape: y.shape[:-2] + b.shape[-2:]
    where:
      - not supported(y) and const(b) and a.rank > 1 and static(shape)
      - prod(b.shape[-2:]) < prod(b.shape) < prod(shape) <= 65536
    rewrite: MatMul(a, Expand(b, shape))
    examples:
      - given: |
          (float[3,2,1,1] a) => (float[3,2,1,1] y) <float[2,1,1] b = {2, 3}> { y = MatMul(a, b) }
        becomes: MatMul(a, Constant(value=_))
      - given: (float[3,2,1] a) => (float[3,2,1] y) <float[1,1] b = {2}> { y = MatMul(a, b) }
        unchanged: true

  - id: vector-as-row
    why: A vector is a matrix of one row.
    fidelity: rounding
    opset: ">=13"
    priority: -1
    for:
      - op: Broadcasting(x, *others, **attrs)
        again: Broadcasting(*[with_rank(v, 2) for v in [x] + others], **attrs)
        is_vector: y.rank == 1 and not const(x, *others)
      - op: Concat(x, *others, axis=0)
        again: Concat(*[as_row(v) for v in [x] + others], axis=1)
        is_vector: y.rank == 1
      - {op: "Normalizing(x, axis=0)", again: "Normalizing(as_row(x), axis=1)", is_vector: x.rank == 1}
      - op: CumSum(x, axis=_, **attrs)
        again: CumSum(as_row(x), 1, **attrs)
        is_vector: x.rank == 1
      - op: Gather(x, indices, axis=0)
        again: Gather(as_row(x), indices, axis=1)
        is_vector: x.rank == 1
    match: y = $op
    where: not supported(y) and $is_vector
    rewrite: Squeeze($again, axes=[0])
    examples:
      - given: (float[3] x) => (float[3] y) <float c = {2}> { y = Sub(x, c) }
        becomes: Squeeze(Unsqueeze(x, axes=[0]) - 2, axes=[0])
      - given: (float[3] x) => (float[6] y) { y = Concat<axis=0>(x, x) }
        becomes: Concat(_, _, axis=1)
      - given: (float[3] x) => (float[3] y) { y = Softmax(x) }
        becomes: Softmax(_, axis=1)
      - given: (float[3] x) => (float[3] y) <int64 a = {0}> { y = CumSum(x, a) }
        becomes: CumSum(_, 1)
      - given: (float[3] x) => (float[1,2] y) <int64[1,2] i = {2, 0}> { y = Gather(x, i) }
        becomes: Gather(_, _, axis=1)
      - given: (float[2,3] x) => (float[2,3] y) { y = Softmax(x) }
        unchanged: true

  - id: indices-as-row
    why: A vector of indices is a matrix of one row.
    priority: -1
    # `gather-by-vector` does the opposite.
    once: true
    match: y = Gather(x, indices, axis=a)
    where: not supported(y) and indices.rank == 1 and not const(indices) and a >= 0
    rewrite: Squeeze(Gather(x, as_row(indices), axis=a), axes=[a])
    examples:
      - given: (float[2,9] x, int64[3] i) => (float[2,3] y) { y = Gather<axis=1>(x, i) }
        becomes: Squeeze(Gather(x, Unsqueeze(i, axes=[0]), axis=1), axes=[1])
      - given: (float[2,9] x) => (float[2,1] y) <int64[1] i = {3}> { y = Gather<axis=1>(x, i) }
        unchanged: true
