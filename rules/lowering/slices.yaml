# Splits, constant Gathers and elaborate Slices, from Slices of one axis with a step of 1.
version: 1
use: builtin:lowering/steps.yaml

functions:
  cut(x, axis, start, end): Slice(x, starts=[start], ends=[end], axes=[axis])
  most_runs(): 256

rules:
  - id: split-as-constant-slices
    why: Each part is a Slice.
    match: "*parts = Split(x, split=sizes, axis=a, **_)"
    where: not supported(*parts) and static(sizes) and sum(sizes) == x.shape[a]
    rewrite: parts = [cut(x, a, end - size, end) for size, end in zip(sizes, cumsum(sizes))]
    examples:
      - given: |
          (float[N,5] x) => (float[N,2] a, float[N,3] b) <int64[2] s = {2, 3}> {
            a, b = Split<axis=1>(x, s)
          }
        becomes: b = Slice(x, [2], [5], [1])
      - opset: 9
        given: (float[4] x) => (float[2] a, float[2] b) { a, b = Split(x) }
        becomes: b = Slice(x, starts=[2], ends=[4])
      - given: (float[N] x) => (float[?] a, float[?] b) { a, b = Split<num_outputs=2>(x) }
        unchanged: true

  - id: slice-axis-by-axis
    why: The axes can be cut one at a time.
    priority: -1
    match: y = Slice(x, starts=s, ends=e, axes=a, steps=t)
    where: not supported(y) and len(a) > 1 and static(s, e)
    rewrite: |
      result = x
      for start, end, axis, step in zip(s, e, a, t):
        result = Slice(result, starts=[start], ends=[end], axes=[axis], steps=[step])
      result
    examples:
      - given: |
          (float[N,4] x) => (float[?,2] y) <int64[2] s = {1, 0}, int64[2] e = {3, 2}> {
            y = Slice(x, s, e)
          }
        becomes: Slice(Slice(x, [1], [3], [0], [1]), [0], [2], [1], [1])
      - given: |
          (float[4] x) => (float[2] y) <int64[1] s = {1}, int64[1] e = {3}> {
            y = Slice(x, s, e)
          }
        unchanged: true

  - id: slice-bounds-inside
    why: At a known size, a bound need not count from the back, nor lie beyond the end.
    priority: -1
    match: y = Slice(x, starts=[start], ends=[end], axes=[a], steps=[1])
    let:
      size: x.shape[a]
      first: min(max(start + size if start < 0 else start, 0), size)
    where:
      - not supported(y) and static(size, start, end, y.shape[a])
      - start != first or end != first + y.shape[a]
    rewrite: cut(x, a, first, first + y.shape[a])
    examples:
      - given: |
          (float[5] x) => (float[2] y) <int64[1] s = {-2}, int64[1] e = {99}> { y = Slice(x, s, e) }
        becomes: Slice(x, [3], [5], [0])
      - given: |
          (float[N] x) => (float[?] y) <int64[1] s = {-2}, int64[1] e = {99}> { y = Slice(x, s, e) }
        unchanged: true

  - id: stepped-slice-as-gather
    why: The rows that a step visits can be listed, along any axis and at any rank.
    priority: -1
    match: y = Slice(x, starts=[start], ends=[_], axes=[a], steps=[step])
    let:
      size: x.shape[a]
      first: min(max(start + size if start < 0 else start, 0), size - 1)
      count: y.shape[a]
    where: not supported(y) and step != 1 and static(size, first, count) and 0 < count <= 65536
    rewrite: Gather(x, tensor([first + i * step for i in range(count)], int64), axis=a)
    examples:
      - given: |
          (float[N,3] x) => (float[N,3] y) <int64[1] back = {-1}, int64[1] e = {-9}> {
            y = Slice(x, back, e, back, back)
          }
        becomes: Gather(x, [2, 1, 0], axis=1)
      - given: |
          (float[N] x) => (float[?] y) <int64[1] back = {-1}, int64[1] e = {-9}> {
            y = Slice(x, back, e, back, back)
          }
        unchanged: true

  - id: gather-row-as-slice
    why: One row is a Slice, without its axis.
    match: y = Gather(x, row, axis=a)
    where: not supported(y) and const(row) and row.rank == 0 and a >= 0
    rewrite: |
      Squeeze(cut(x, a, row.value, last_end() if row.value == -1 else row.value + 1), axes=[a])
    examples:
      - given: (float[2,N] x) => (float[2] y) <int64 i = {-1}> { y = Gather<axis=1>(x, i) }
        becomes: Squeeze(Slice(x, starts=[-1], ends=_, axes=[1]), axes=[1])
      - given: (float[2,3] x, int64 i) => (float[3] y) { y = Gather(x, i) }
        unchanged: true

  - id: gather-as-many-slices
    why: Each run of neighbours among the indices is a Slice, along any axis and for any type.
    priority: -1
    match: y = Gather(x, indices, axis=a)
    let:
      size: x.shape[a]
      rows: "[i % size if i < 0 else i for i in elements(indices)]"
      breaks: "[i for i in range(1, len(rows)) if rows[i] != rows[i - 1] + 1]"
    where:
      - not supported(y) and const(indices) and not const(x) and indices.rank > 0 and a >= 0
      - 0 < prod(indices.shape) <= 65536 and static(rows) and len(breaks) < most_runs()
      - not provable(max(rows) >= size) and not has_zero(y.shape)
    rewrite: |
      runs = [cut(x, a, rows[first], rows[after - 1] + 1)
              for first, after in zip([0] + breaks, breaks + [len(rows)])]
      joined = runs[0] if len(runs) == 1 else Concat(*runs, axis=a)
      joined if indices.rank == 1 else Reshape(joined, shape=y.shape)
    examples:
      - given: (int64[4,N] x) => (int64[3,N] y) <int64[3] i = {-2, 3, 0}> { y = Gather(x, i) }
        becomes: Concat(Slice(x, [2], [4], [0]), Slice(x, [0], [1], [0]), axis=0)
      - given: (float[3] x) => (float[2,2] y) <int64[2,2] i = {0, 1, 1, 2}> { y = Gather(x, i) }
        becomes: Reshape(Concat(_, _, axis=0), [2, 2])
      - given: (float[4] x, int64[3] i) => (float[3] y) { y = Gather(x, i) }
        unchanged: true
