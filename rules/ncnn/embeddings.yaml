# The one form of a Gather that pnnx takes for an embedding: a matrix, a matrix of fed indices, and
# no attribute.
version: 1
use: builtin:ncnn/masks.yaml

rules:
  - id: embedding-of-matrices
    why: The rows of the table can be flat, and the indices in one row.
    priority: 1
    match: y = Gather(table, ids, axis=a)
    where:
      - not supported(y) and const(table) and ids is fed() and is_full(y) and is_full(table)
      - a == 0 or prod(table.shape[:a]) == 1
      - table.rank != 2 or ids.rank != 2 or has_attribute(y, "axis")
    rewrite: |
      matrix = table if table.rank == 2 and a == 0 else Reshape(table, shape=[table.shape[a], -1])
      rows = Gather(matrix, ids if ids.rank == 2 else Reshape(ids, shape=[1, -1]))
      rows if rows.shape == y.shape else Reshape(rows, shape=y.shape)
    examples:
      - given: (int64[3] i) => (float[3] y) <float[4] t = {1, 2, 3, 4}> { y = Gather(t, i) }
        becomes: Reshape(Gather(_, Reshape(i, _)), shape=[3])
      - given: (int64[1,3] i) => (float[1,3,1] y) <float[4,1] t = {1, 2, 3, 4}> { y = Gather(t, i) }
        unchanged: true

  - id: embedding-of-eight-rows
    why: pnnx tries the index 7. A table that is repeated gives the same from either end.
    match: y = Gather(table, ids)
    where: not supported(y) and const(table) and ids is fed() and table.rank == 2 and 0 < table.shape[0] < 8
    rewrite: Gather(Concat(*[table] * (7 // table.shape[0] + 1), axis=0), ids)
    examples:
      - given: (int64[1,3] i) => (float[1,3,1] y) <float[4,1] t = {1, 2, 3, 4}> { y = Gather(t, i) }
        becomes: Gather(Constant(value=_), i)
      - given: (float[4,1] t, int64[1,3] i) => (float[1,3,1] y) { y = Gather(t, i) }
        unchanged: true

  - id: embedding-as-matmul
    why: Computed indices pick their rows by a product with ones and zeros. The table is finite.
    fidelity: rounding
    opset: ">=11"
    match: y = Gather(table, ids)
    where:
      - not supported(y) and const(table) and table.dtype == float32 and is_full(y)
      - not const(ids) and ids is not fed() and largest_magnitude(table) < inf
      - prod(ids.shape) * table.shape[0] <= 2 ** 22
    rewrite: |
      size = table.shape[0]
      wanted = Reshape(Cast(ids, to=float32), shape=[1, -1, 1])
      # An index may count from the front or from the back.
      apart = Min(*[Abs(wanted - tensor(range(first, first + size), float32)) for first in [0, -size]])
      Reshape(MatMul(Relu(1 - apart), Reshape(table, shape=[size, -1])), shape=y.shape)
    examples:
      - given: |
          (int64[3] i) => (float[3,1] y) <float[4,1] t = {1, 2, 3, 4}> { n = Neg(i)  y = Gather(t, n) }
        becomes: MatMul(Relu(_), _)
      - given: |
          (int64[3] i) => (float[3,1] y) <float[4,1] t = {1, 2, 3, inf}> { n = Neg(i)  y = Gather(t, n) }
        unchanged: true

  - id: cast-as-table
    why: >
      A table turns integers into floats. This takes them to fit in 16 bits, and in ncnn not to be
      negative, as in a mask.
    fidelity: lossy
    opset: ">=11"
    priority: -1
    match: y = Cast(x, to=float32, **_)
    where: not supported(y) and is_input(x) and x.dtype in [int32, int64] and is_full(x)
    rewrite: looked_up(tensor(range(2 ** 15) + range(-2 ** 15, 0), float32), x)
    examples:
      - given: (int64[2,3] x) => (float[2,3] y) { y = Cast<to=1>(x) }
        becomes: Gather(_, Reshape(x, _))
      - given: (int64[N,3] x) => (float[N,3] y) { y = Cast<to=1>(x) }
        unchanged: true
