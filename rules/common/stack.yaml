# Tensors that are taken apart row by row or window by window, only to be stacked again.
version: 1
use: builtin:definitions.yaml

patterns:
  # x with an axis of size 1 more or less, or in another place, if the rule's guards say so.
  piece(x, y): y = Reshaping?(x, *_, **_)
  window(x, axis, start, perm, cut):
    match: |
      cut = Slice(x, starts=[start], ends=[_], axes=[axis], steps=[1])
      Transpose?(cut, perm=perm)
  # A row, which has lost its axis unless the index is a vector.
  row(x, axis, index):
    match: Gather(x, index, axis=axis)
    where: const(index) and index.shape in [[], [1]]

functions:
  are_same(items): all(item == items[0] for item in items)
  inserted(items, place, item): items[:place] + [item] + items[place:]
  permuted(x, perm): x if perm == range(len(perm)) else Transpose(x, perm=perm)
  # The rows of x along one axis, stacked along another.
  restacked(x, axis, place): >
    permuted(x, inserted([i for i in range(x.rank) if i != axis], place, axis))
  # The same for `count` windows, each of which is transposed by `perm`.
  windows_of(x, axis, count, perm, place): |
    grouped = Reshape(x, shape=with_sizes(x.shape, axis, [count, x.shape[axis] // count]))
    permuted(grouped, inserted([i + 1 if i >= axis else i for i in perm], place, axis))

rules:
  - id: stack-of-rows
    why: Rows that are evenly spaced are a Slice, or the whole.
    match: Concat(*piece(row(xs, axes, indices), pieces), axis=place)
    let:
      x: xs[0]
      axis: axes[0]
      size: x.shape[axis]
      rows: "[i + size if i < 0 else i for i in [number(index) for index in indices]]"
      step: rows[1] - rows[0]
    where:
      - len(xs) >= 2 and are_same(xs) and are_same(axes) and min(axis, place) >= 0
      - static(rows) and step > 0 and rows == range(rows[0], rows[-1] + 1, step)
      - all(v.shape == inserted(with_sizes(x.shape, axis, []), place, 1) for v in pieces)
      # The lists of sizes are left to `share-shapes`.
      - x.rank > 1 or x.dtype != int64
    rewrite: |
      taken = (x if provable(len(rows) == size)
               else Slice(x, starts=rows[:1], ends=[rows[-1] + 1], axes=[axis], steps=[step]))
      restacked(taken, axis, place)
    shared: true
    examples:
      - given: |
          (float[N,2,3] x) => (float[N,3,2] y) <int64 i = {0}, int64 j = {-1}, int64[1] a = {2}> {
            g = Gather<axis=1>(x, i)  u = Unsqueeze(g, a)
            h = Gather<axis=1>(x, j)  v = Unsqueeze(h, a)
            y = Concat<axis=2>(u, v)
          }
        becomes: Transpose(x, perm=[0, 2, 1])
      - given: |
          (float[4,N] x) => (float[2,N] y) <int64[1] i = {1}, int64[1] j = {3}> {
            g = Gather(x, i)
            h = Gather(x, j)
            y = Concat<axis=0>(g, h)
          }
        becomes: Slice(x, starts=[1], ends=[4], axes=[0], steps=[2])
      - given: |
          (float[2,N] x) => (float[2,N] y) <int64[1] i = {1}, int64[1] j = {0}> {
            g = Gather(x, i)
            h = Gather(x, j)
            y = Concat<axis=0>(g, h)
          }
        unchanged: true

  - id: stack-of-parts
    why: All the parts of a Split are stacked in order, which only regroups the axes.
    match: |
      first, *others = Split(x, axis=axis, split=sizes, **_)
      Concat(piece(first, head), *piece(parts, tail), axis=place)
    let:
      pieces: "[head] + tail"
      keeps_axis: pieces[0].rank > x.rank
      shape: inserted(with_sizes(x.shape, axis, sizes[:1] if keeps_axis else []), place, 1)
    where:
      - len(parts) > 0 and parts == others and min(axis, place) >= 0
      - static(sizes) and are_same(sizes) and not has_zero(x.shape)
      - (keeps_axis or sizes[0] == 1) and all(v.shape == shape for v in pieces)
    rewrite: >
      windows_of(x, axis, len(pieces), range(x.rank), place) if keeps_axis
      else restacked(x, axis, place)
    examples:
      - given: |
          (float[N,6] x) => (float[N,2,3] y) <int64[1] a = {1}> {
            p, q = Split<axis=1, num_outputs=2>(x)
            u = Unsqueeze(p, a)
            v = Unsqueeze(q, a)
            y = Concat<axis=1>(u, v)
          }
        becomes: y = Reshape(x, [0, 2, 3])
      - given: |
          (float[3,2] x) => (float[2,3] y) <int64[2] s = {1, 3}> {
            p, q = Split<axis=1, num_outputs=2>(x)
            u = Reshape(p, s)
            v = Reshape(q, s)
            y = Concat<axis=0>(u, v)
          }
        becomes: y = Transpose(x)
      - given: |
          (float[N,6] x) => (float[N,2,3] y) <int64[1] a = {1}> {
            p, q = Split<axis=1, num_outputs=2>(x)
            u = Unsqueeze(p, a)
            v = Unsqueeze(q, a)
            y = Concat<axis=1>(v, u)
          }
        unchanged: true

  - id: stack-of-windows
    why: Windows that lie end to end are stacked in order, which only regroups the axes.
    match: Concat(*piece(window(xs, axes, starts, perms, cuts), pieces), axis=place)
    let:
      x: xs[0]
      axis: axes[0]
      size: cuts[0].shape[axis]
      perm: perms[0] or range(x.rank)
      end: starts[0] + len(xs) * size
    where:
      - len(xs) >= 2 and are_same(xs) and are_same(axes) and are_same(perms)
      - not has_zero(x.shape)
      - min(axis, place, starts[0]) >= 0 and static(size) and size > 0 and end <= x.shape[axis]
      - starts == range(starts[0], end, size) and all(v.shape[axis] == size for v in cuts)
      - all(v.shape == inserted([cuts[0].shape[i] for i in perm], place, 1) for v in pieces)
    rewrite: windows_of(rows_of(x, axis, starts[0], end), axis, len(xs), perm, place)
    examples:
      - given: |
          (float[5,3] x) => (float[2,3,2] y)
          <int64[1] zero = {0}, int64[1] two = {2}, int64[1] four = {4}> {
            a = Slice(x, zero, two)  s = Transpose(a)  u = Unsqueeze(s, zero)
            b = Slice(x, two, four)  t = Transpose(b)  v = Unsqueeze(t, zero)
            y = Concat<axis=0>(u, v)
          }
        becomes: Transpose(Reshape(Slice(x, [0], [4], *_), [2, 2, 3]), perm=[0, 2, 1])
      - why: The windows overlap.
        given: |
          (float[5] x) => (float[2,2] y)
          <int64[1] zero = {0}, int64[1] one = {1}, int64[1] two = {2}, int64[1] three = {3}> {
            a = Slice(x, zero, two)  u = Unsqueeze(a, zero)
            b = Slice(x, one, three)  v = Unsqueeze(b, zero)
            y = Concat<axis=0>(u, v)
          }
        unchanged: true

  - id: gather-in-order
    why: The indices name every row once, in order, or window by window as `unfold` does.
    match: Gather(x, indices, axis=axis)
    let:
      count: x.shape[axis]
      is_in_order: elements(indices) == range(count)
      size: indices.shape[0]
    where:
      - const(indices) and not const(x) and axis >= 0 and indices.rank != 1
      - static(count) and prod(indices.shape) == count and not has_zero(x.shape)
      - is_in_order
        or (indices.rank == 2 and indices.value == [range(i, count, size) for i in range(size)])
    rewrite: >
      Reshape(x, shape=with_sizes(x.shape, axis, indices.shape)) if is_in_order
      else windows_of(x, axis, count // size, range(x.rank), axis + 1)
    examples:
      - given: |
          (float[N,4] x) => (float[N,2,1,2] y) <int64[2,1,2] i = {0, 1, 2, 3}> {
            y = Gather<axis=1>(x, i)
          }
        becomes: Reshape(x, [0, 2, 1, 2])
      - given: |
          (float[6] x) => (float[2,3] y) <int64[2,3] i = {0, 2, 4, 1, 3, 5}> { y = Gather(x, i) }
        becomes: Transpose(Reshape(x, [3, 2]))
      - given: (float[4] x) => (float[2,2] y) <int64[2,2] i = {0, 1, 1, 2}> { y = Gather(x, i) }
        unchanged: true

  - id: gathernd-in-order
    why: The indices name every element once, in order.
    match: y = GatherND(x, indices)
    let:
      grid: x.shape[:indices.shape[-1]]
      flat: elements(indices)
    where:
      - const(indices) and static(grid) and prod(indices.shape[:-1]) == prod(grid)
      - not has_zero(x.shape)
      - all(flat[axis::len(grid)] == laid_along(range(size), grid, axis)
            for axis, size in enumerate(grid))
    rewrite: Reshape(x, shape=y.shape)
    examples:
      - given: |
          (bool[2,2] x) => (bool[2,1,2] y) <int64[2,1,2,2] i = {0, 0, 0, 1, 1, 0, 1, 1}> {
            y = GatherND(x, i)
          }
        becomes: Reshape(x, [2, 1, 2])
      - given: |
          (bool[2,2] x) => (bool[2,1,2] y) <int64[2,1,2,2] i = {0, 0, 1, 0, 0, 1, 1, 1}> {
            y = GatherND(x, i)
          }
        unchanged: true

  - id: split-axis-between-transposes
    why: The Reshape only cuts one axis in two, which it can do before both Transposes.
    match: |
      t = Transpose(x, perm=p)
      r = Reshape(t, _, **_)
      Transpose(r, perm=q)
    let:
      cut: first_difference(t.shape, r.shape)
      shape: with_sizes(x.shape, p[cut], r.shape[cut:cut + 2])
      moved: "[axis + 1 if axis > p[cut] else axis for axis in p]"
    where:
      - r.rank == t.rank + 1 and r.shape[cut + 2:] == t.shape[cut + 1:]
      - prod(r.shape[cut:cut + 2]) == t.shape[cut] and reshape_target(x, shape) != none
      - may_skip_reader(x)
    rewrite: |
      perm = inserted(moved, cut + 1, p[cut] + 1)
      permuted(Reshape(x, shape=shape), [perm[axis] for axis in q])
    examples:
      - given: |
          (float[6,4] x) => (float[2,4,3] y) <int64[3] s = {4, 2, 3}> {
            t = Transpose(x)
            r = Reshape(t, s)
            y = Transpose<perm=[1,0,2]>(r)
          }
        becomes: y = Transpose(Reshape(x, [2, 3, 4]), perm=[0, 2, 1])
      - given: |
          (float[6,4] x) => (float[4,2,3] y) <int64[3] s = {2, 4, 3}> {
            t = Transpose(x)
            r = Reshape(t, s)
            y = Transpose<perm=[1,0,2]>(r)
          }
        unchanged: true
