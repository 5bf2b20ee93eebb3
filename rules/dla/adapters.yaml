# What is left between two layouts is at most one Transpose, which leaves the batch alone.
version: 1
use: builtin:definitions.yaml

functions:
  long_axes(shape): "[axis for axis, size in enumerate(shape) if not provable(size == 1)]"
  long_sizes(shape): "[shape[axis] for axis in long_axes(shape)]"
  moves_only_ones(x, y): x.rank == y.rank == 4 and long_sizes(x.shape) == long_sizes(y.shape)
  # The permutation that gives x the shape of y, with its long axes in this order.
  arranging(x, y, order): |
    ones = [axis for axis in range(4) if axis not in order]
    long = long_axes(y.shape)
    short = [axis for axis in range(4) if axis not in long]
    [order[index(long, axis)] if axis in long else ones[index(short, axis)] for axis in range(4)]

rules:
  - id: dla-reshape-into-transpose
    why: The Reshape, if any, only moves axes of size 1, which the Transpose can do. The first of them stays first.
    match: |
      before = Reshape?(x, _, **_)
      t = Transpose(before, perm=p)
      y = Reshape?(t, _, **_)
    let:
      order: "[long_axes(x.shape)[index(long_axes(before.shape), p[axis])] for axis in long_axes(t.shape)]"
      perm: arranging(x, y, order)
    where:
      - moves_only_ones(x, before) and moves_only_ones(t, y)
      - before != x or y != t or (p[0] != 0 and perm[0] == 0)
    rewrite: Transpose(x, perm=perm)
    shared: [before]
    examples:
      - given: |
          (float[1,2,3,1] x) => (float[1,3,1,2] y) <int64[4] s = {1, 1, 2, 3}> {
            r = Reshape(x, s)
            y = Transpose<perm=[0,3,1,2]>(r)
          }
        becomes: Transpose(x, perm=[0, 2, 3, 1])
      - given: (float[1,2,3,1] x) => (float[1,3,2,1] y) { y = Transpose(x) }
        becomes: Transpose(x, perm=[0, 2, 1, 3])
      - given: |
          (float[1,2,3,1] x) => (float[1,2,1,3] y) <int64[4] s = {1, 1, 3, 2}> {
            r = Reshape(x, s)
            y = Transpose<perm=[0,3,1,2]>(r)
          }
        unchanged: true
