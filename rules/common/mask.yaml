# Attention masks. Exporters build them from grids of positions, and add them in every layer.
version: 1
use: builtin:definitions.yaml

patterns:
  # 0, 1, 2 and so on along one axis. The other axes have size 1.
  positions(): Unsqueeze(Range(0, _, 1), axes=_)
  coordinate(steps): Unsqueeze(Expand(steps, _), axes=[-1])
  # Each element adds nothing or drowns the rest, so the order of a sum does not show.
  all_or_nothing():
    match: Where(_, 0, fill) | Where(_, fill, 0)
    where: const(fill) and prod(fill.shape) == 1 and number(fill) <= -1e30

functions:
  long_axis(steps): "[axis for axis, size in enumerate(steps.shape) if not provable(size == 1)][0]"
  # Whether the two count off the first rows and all the columns of the matrix, in that order.
  covers(rows, columns, matrix): >
    rows.rank == columns.rank and long_axis(rows) < long_axis(columns)
    and matrix.rank == 2 and columns.shape[long_axis(columns)] == matrix.shape[1]
    and (prod(rows.shape) == matrix.shape[0]
         or (from_inputs(rows.shape, columns.shape) and not has_zero(rows.shape + columns.shape)))
  # The number of rows is often read from another input, whose batch is not known to be the same.
  as_laid_out(matrix, y, rows, columns): |
    long_axes = [long_axis(rows), long_axis(columns)]
    (Unsqueeze(matrix, axes=[axis for axis in range(y.rank) if axis not in long_axes])
     if provable(prod(rows.shape) == matrix.shape[0])
     else Reshape(rows_of(matrix, 0, 0, prod(rows.shape)), shape=y.shape))

rules:
  - id: positions-are-nonnegative
    why: A count from 0 is never below it.
    match: y = GreaterOrEqual(positions(), 0)
    where: from_inputs(y.shape)
    rewrite: Expand(tensor(true, bool), y.shape)
    shared: true
    examples:
      - given: |
          (float[N] x) => (bool[N,1] y) <int64 zero = {0}, int64 one = {1}, int64[1] a = {1}> {
            n = Size(x)
            r = Range(zero, n, one)
            u = Unsqueeze(r, a)
            y = GreaterOrEqual(u, zero)
          }
        becomes: Expand(true, _)
      - given: |
          (float[N] x) => (bool[N,1] y) <int64 zero = {0}, int64 one = {1}, int64[1] a = {1}> {
            n = Size(x)
            r = Range(zero, n, one)
            u = Unsqueeze(r, a)
            y = Greater(u, zero)
          }
        unchanged: true

  - id: gather-whole-matrix
    why: The indices name every element of the flattened matrix, in order.
    match: |
      rows = positions()
      columns = positions()
      flat = reshaped(matrix)
      y = Gather(flat, rows * width + columns, axis=0)
    where:
      - covers(rows, columns, matrix) and flat.shape[0] == prod(matrix.shape)
      - all(size == 1 for size in flat.shape[1:])
      - width.value == matrix.shape[1] or width.value == [matrix.shape[1]]
    rewrite: as_laid_out(matrix, y, rows, columns)
    shared: true
    examples:
      - given: |
          (float[B,S] m) => (float[B,1,S,1] y)
          <int64 zero = {0}, int64 one = {1}, int64[2] last = {1, 2}, int64[2] first = {0, 1}> {
            shape = Shape(m)
            b = Gather(shape, zero)
            s = Gather(shape, one)
            bs = Range(zero, b, one)
            ss = Range(zero, s, one)
            rows = Unsqueeze(bs, last)
            columns = Unsqueeze(ss, first)
            starts = Mul(rows, s)
            i = Add(starts, columns)
            flat = Flatten<axis=2>(m)
            y = Gather(flat, i)
          }
        becomes: Unsqueeze(m, axes=[1, 3])
      - given: |
          (float[B,S] m, float[N] ids) => (float[N,S,1] y)
          <int64 zero = {0}, int64 one = {1}, int64[1] last = {1}, int64[1] first = {0}> {
            shape = Shape(m)
            n = Size(ids)
            s = Gather(shape, one)
            ns = Range(zero, n, one)
            ss = Range(zero, s, one)
            rows = Unsqueeze(ns, last)
            columns = Unsqueeze(ss, first)
            starts = Mul(rows, s)
            i = Add(starts, columns)
            flat = Flatten<axis=2>(m)
            y = Gather(flat, i)
          }
        becomes: y = Reshape(Slice(m, *_), _, **_)
      - why: The rows are one element apart, so they overlap.
        given: |
          (float[B,S] m) => (float[B,S,1] y)
          <int64 zero = {0}, int64 one = {1}, int64[1] last = {1}, int64[1] first = {0}> {
            shape = Shape(m)
            b = Gather(shape, zero)
            s = Gather(shape, one)
            bs = Range(zero, b, one)
            ss = Range(zero, s, one)
            rows = Unsqueeze(bs, last)
            columns = Unsqueeze(ss, first)
            starts = Mul(rows, one)
            i = Add(starts, columns)
            flat = Flatten<axis=2>(m)
            y = Gather(flat, i)
          }
        unchanged: true

  - id: gathernd-whole-matrix
    why: The pairs of indices name every element of the matrix, in order.
    match: |
      rows = positions()
      columns = positions()
      y = GatherND(matrix, Concat(coordinate(rows), coordinate(columns), axis=-1))
    where: covers(rows, columns, matrix) and y.shape == broadcast(rows, columns) and y.rank > 2
    rewrite: as_laid_out(matrix, y, rows, columns)
    shared: true
    examples:
      - given: |
          (float[B,S] m, float[B,1,S] like) => (float[B,1,S] y)
          <int64 zero = {0}, int64 one = {1}, int64[2] last = {1, 2}, int64[2] first = {0, 1},
           int64[1] end = {-1}> {
            shape = Shape(m)
            b = Gather(shape, zero)
            s = Gather(shape, one)
            bs = Range(zero, b, one)
            ss = Range(zero, s, one)
            rows = Unsqueeze(bs, last)
            columns = Unsqueeze(ss, first)
            whole = Shape(like)
            i = Expand(rows, whole)
            j = Expand(columns, whole)
            ii = Unsqueeze(i, end)
            jj = Unsqueeze(j, end)
            pairs = Concat<axis=-1>(ii, jj)
            y = GatherND(m, pairs)
          }
        becomes: Unsqueeze(m, axes=[1])
      - why: The pairs name column and row, so this transposes.
        given: |
          (float[S,S] m, float[S,1,S] like) => (float[S,1,S] y)
          <int64 zero = {0}, int64 one = {1}, int64[2] last = {1, 2}, int64[2] first = {0, 1},
           int64[1] end = {-1}> {
            shape = Shape(m)
            s = Gather(shape, one)
            ss = Range(zero, s, one)
            rows = Unsqueeze(ss, last)
            columns = Unsqueeze(ss, first)
            whole = Shape(like)
            i = Expand(rows, whole)
            j = Expand(columns, whole)
            ii = Unsqueeze(i, end)
            jj = Unsqueeze(j, end)
            pairs = Concat<axis=-1>(jj, ii)
            y = GatherND(m, pairs)
          }
        unchanged: true

  - id: masks-added-once
    why: Every layer adds the same two masks to its scores, so `cse` can keep one sum of the two.
    fidelity: rounding
    match: Softmax(scores + bias + mask, **attrs)
    where:
      - is_wide(scores) and use_count(scores) == 1
      - use_count(bias) > 1 and use_count(mask) > 1 and mask is all_or_nothing()
    rewrite: Softmax(scores + (bias + mask), **attrs)
    examples:
      - given: |
          (float[2,3] s, float[2,3] t, float[3] bias, bool[2,1] shown) =>
          (float[2,3] y, float[2,3] z) <float zero = {0}, float fill = {-3e38}> {
            mask = Where(shown, zero, fill)
            s1 = Add(s, bias)
            s2 = Add(s1, mask)
            y = Softmax(s2)
            t1 = Add(t, bias)
            t2 = Add(t1, mask)
            z = Softmax(t2)
          }
        becomes: z = Softmax(t + (bias + Where(shown, _, _)))
      - why: A mask of -1e9 would round the bias and the scores one by one.
        given: |
          (float[2,3] s, float[2,3] t, float[3] bias, float[2,1] mask) =>
          (float[2,3] y, float[2,3] z) {
            s1 = Add(s, bias)  s2 = Add(s1, mask)  y = Softmax(s2)
            t1 = Add(t, bias)  t2 = Add(t1, mask)  z = Softmax(t2)
          }
        unchanged: true
      - given: |
          (float[2,3] s, float[3] bias, float[2,1] mask) => (float[2,3] y) {
            s1 = Add(s, bias)
            s2 = Add(s1, mask)
            y = Softmax(s2)
          }
        unchanged: true
