# Chains that only repeat or reorder the rows along one axis, each as one Gather.
version: 1
use: builtin:definitions.yaml

functions:
  # A Gather copies row by row, which is slow if the rows are short.
  has_long_rows(x, axis): prod([size if static(size) else 1 for size in x.shape[axis + 1:]]) >= 4

rules:
  - id: shuffle-as-gather
    why: A shuffle of channels is a fixed order of them.
    match: |
      groups = Reshape(x, _, **_)
      y = Reshape(Transpose(groups, perm=p), _, **_)
    let:
      axis: first_difference(p, range(len(p)))
      count: groups.shape[axis]
      size: groups.shape[axis + 1]
    where:
      - p == swapping(axis, len(p)) and static(count, size) and count * size <= 4096
      - x.shape == y.shape == groups.shape[:axis] + [count * size] + groups.shape[axis + 2:]
      - has_long_rows(x, axis) and not is_quantized(x)
    rewrite: Gather(x, [group * size + i for i in range(size) for group in range(count)], axis=axis)
    examples:
      - given: |
          (float[N,6,4] x) => (float[N,6,4] y) <int64[4] g = {0, 2, 3, 4}, int64[3] s = {0, 6, 4}> {
            r = Reshape(x, g)
            t = Transpose<perm=[0,2,1,3]>(r)
            y = Reshape(t, s)
          }
        becomes: Gather(x, [0, 3, 1, 4, 2, 5], axis=1)
      - given: |
          (float[N,6,4] x) => (float[N,6,4] y) <int64[4] g = {0, 2, 2, 6}, int64[3] s = {0, 6, 4}> {
            r = Reshape(x, g)
            t = Transpose<perm=[0,2,1,3]>(r)
            y = Reshape(t, s)
          }
        unchanged: true

  - id: roll-as-gather
    why: A roll along an axis of fixed size is a fixed order of its rows.
    match: |
      front, back = Split(x, axis=a, split=[cut, rest], **_)
      Concat(back, front, axis=a)
    where: static(cut, rest) and cut + rest <= 4096 and has_long_rows(x, a)
    rewrite: Gather(x, range(cut, cut + rest) + range(cut), axis=a)
    examples:
      - given: |
          (float[3,4] x) => (float[3,4] y) <int64[2] s = {1, 2}> {
            a, b = Split(x, s)
            y = Concat<axis=0>(b, a)
          }
        becomes: Gather(x, [1, 2, 0])
      - why: The rows are single elements.
        given: |
          (float[3] x) => (float[3] y) <int64[2] s = {1, 2}> {
            a, b = Split(x, s)
            y = Concat<axis=0>(b, a)
          }
        unchanged: true

  - id: repeat-as-gather
    why: Each row is repeated in its place, as the keys and values of grouped heads are.
    match: y = repeated(single, wide)
    let:
      axis: first_difference(single.shape, wide.shape) - 1
    where: single is reshaped(_) and y.shape[axis] <= 4096 and has_long_rows(y, axis)
    rewrite: |
      rows = [i // wide.shape[axis + 1] for i in range(y.shape[axis])]
      Gather(Squeeze(single, axes=[axis + 1]), rows, axis=axis)
    examples:
      - given: |
          (float[N,2,4] x) => (float[N,4,4] y)
          <int64[1] a = {2}, int64[4] e = {1, 2, 2, 4}, int64[3] s = {0, 4, 4}> {
            u = Unsqueeze(x, a)
            w = Expand(u, e)
            y = Reshape(w, s)
          }
        becomes: Gather(Squeeze(Unsqueeze(x, axes=[2]), axes=[2]), [0, 0, 1, 1], axis=1)
      - why: The whole is repeated, and not each row.
        given: |
          (float[N,2,4] x) => (float[N,4,4] y)
          <int64[1] a = {1}, int64[4] e = {1, 2, 2, 4}, int64[3] s = {0, 4, 4}> {
            u = Unsqueeze(x, a)
            w = Expand(u, e)
            y = Reshape(w, s)
          }
        unchanged: true
