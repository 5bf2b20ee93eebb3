# Ops that pick or place elements, from a plain Gather on flattened data.
version: 1
use: builtin:lowering/steps.yaml

functions:
  from_front(indices, x, axis): |
    wide = as_type(indices, int64)
    (wide if is_nonnegative(indices) else Mod(wide, x.shape[axis]) if static(x.shape[axis])
     else Where(Less(wide, 0), wide + size_of(x, axis), wide))
  # The place in the flattened x of the element that each index of a GatherElements names.
  element_places(x, indices, a): |
    places = from_front(indices, x, a)
    total = none
    for axis in range(x.rank):
      own = places if axis == a else places_along(indices, axis)
      total = total * size_of(x, axis) + own if total else own
    total
  # The same for the tuples of a GatherND, with the axes that they index flattened into one.
  tuple_places(x, indices, batches): |
    columns = [Gather(indices, i, axis=indices.rank - 1) for i in range(indices.shape[-1])]
    total = none
    for axis in range(batches + len(columns)):
      own = (places_along(columns[0], axis) if axis < batches
             else from_front(columns[axis - batches], x, axis))
      total = total * size_of(x, axis) + own if total else own
    total
  # With its first axes as one.
  as_rows(x, count): >
    x if count == 1 else Unsqueeze(x, axes=[0]) if count == 0
    else Reshape(x, shape=[-1]) if count == x.rank
    else Reshape(x, shape=[prod(x.shape[:count])] + x.shape[count:])
  numbered(shape, first): Reshape(tensor(range(first, first + prod(shape)), int64), shape=shape)
  # For each of so many rows, its own number, or `count` more than that of the last update to it.
  sources(places, count): |
    rows = Unsqueeze(counting(count, 0), axes=[0])
    column = Reshape(places, shape=[-1, 1])
    claims = Cast(Equal(column, rows), to=int64) * (places_along(column, 0) + count)
    ReduceMax(Concat(rows, claims, axis=0), axes=[0], keepdims=0)

rules:
  - id: gather-elements-as-gather
    why: Each index, with its own place on the other axes, is one place in the flattened data.
    opset: ">=11"
    match: y = GatherElements(x, indices, axis=a)
    where: not supported(y) and x.rank == indices.rank and a >= 0 and not has_zero(x.shape)
    rewrite: Gather(as_rows(x, x.rank), element_places(x, indices, a))
    examples:
      - given: |
          (float[2,3] x) => (float[2,2] y) <int32[2,2] i = {2, 0, -1, 1}> {
            y = GatherElements<axis=1>(x, i)
          }
        becomes: Gather(Reshape(x, [-1]), [[2, 0], [5, 4]])
      - given: |
          (float[N,M] x) => (float[N,1] y) {
            i = ArgMax<axis=1>(x)  y = GatherElements<axis=1>(x, i)
          }
        becomes: Gather(Reshape(x, [-1]), _ * _ + ArgMax(x, axis=1))
      - given: (float[2,3] x) => (float[1,3] y) <int64[1] i = {1}> { y = Gather(x, i) }
        unchanged: true

  - id: gather-nd-as-gather
    why: Each tuple of indices is one row of the data, once the axes that they index are flattened.
    opset: ">=11"
    priority: -1
    match: y = GatherND(x, indices, batch_dims=batches)
    let:
      depth: indices.shape[-1]
    where:
      - not supported(y) and static(depth) and depth > 0 and 0 <= batches < indices.rank
      - not has_zero(x.shape)
      - batches + depth <= x.rank and x.shape[:batches] == indices.shape[:batches]
    rewrite: Gather(as_rows(x, batches + depth), tuple_places(x, indices, batches))
    examples:
      - given: |
          (float[2,3,4] x) => (float[2,4] y) <int64[2,2] i = {1, -1, 0, 1}> { y = GatherND(x, i) }
        becomes: Gather(Reshape(x, [6, 4]), [5, 1])
      - given: |
          (float[2,3] x) => (float[2] y) <int64[2,1] i = {2, -3}> {
            y = GatherND<batch_dims=1>(x, i)
          }
        becomes: Gather(Reshape(x, _), [2, 3])
      - given: (float[2,3] x, int64[1,K] i) => (float[1] y) { y = GatherND(x, i) }
        unchanged: true

  - id: scatter-as-constant-gather
    why: With the data and the updates end to end, constant indices say where each row comes from.
    opset: ">=11"
    for:
      - {Op: ScatterND, depth: "indices.shape[-1]", lead: "indices.shape[:-1]"}
      - {Op: ScatterElements, depth: data.rank, lead: indices.shape}
    match: y = $Op(data, indices, updates, reduction="none", **attrs)
    let:
      grid: data.shape[:$depth]
      lead: $lead
    where:
      - not supported(y) and const(indices) and static(grid) and len(grid) > 0
      - not has_zero(data.shape)
      - 0 < prod(grid) <= 262144 and 0 < prod(lead) <= 262144
    rewrite: |
      table = $Op(numbered(grid, 0), indices, numbered(lead, prod(grid)), **attrs)
      assert const(table)
      Gather(Concat(as_rows(data, len(grid)), as_rows(updates, len(lead)), axis=0), table)
    examples:
      - given: |
          (float[4,N] x, float[2,N] u) => (float[4,N] y) <int64[2,1] i = {-1, 1}> {
            y = ScatterND(x, i, u)
          }
        becomes: Gather(Concat(x, u, axis=0), [0, 5, 2, 4])
      - given: |
          (float[2,2] x, float[2,1] u) => (float[2,2] y) <int64[2,1] i = {1, 0}> {
            y = ScatterElements<axis=1>(x, i, u)
          }
        becomes: Gather(Concat(_, _, axis=0), [[0, 4], [5, 3]])
      - given: |
          (float[3] x, float[1] u) => (float[3] y) <int64[1,1] i = {2}> {
            y = ScatterND<reduction="add">(x, i, u)
          }
        unchanged: true

  - id: scatter-as-computed-gather
    why: Comparing each place with each index finds where each row comes from.
    opset: ">=12"
    priority: -1
    for:
      - Op: ScatterND
        operand: "**_"
        depth: indices.shape[-1]
        lead: indices.shape[:-1]
        places: tuple_places(data, indices, 0)
      - Op: ScatterElements
        operand: axis=a
        depth: data.rank
        lead: indices.shape
        places: element_places(data, indices, a)
    match: y = $Op(data, indices, updates, reduction="none", $operand)
    let:
      depth: $depth
      lead: $lead
    where:
      - not supported(y) and static(depth) and 0 < depth <= data.rank
      - not has_zero(data.shape + updates.shape)
      # The comparison has to fit in memory.
      - not provable(prod(data.shape[:depth]) * prod(lead) > 2 ** 26)
    rewrite: |
      rows = as_rows(data, depth)
      both = Concat(rows, as_rows(updates, len(lead)), axis=0)
      Reshape(Gather(both, sources($places, size_of(rows, 0))), shape=data.shape)
    examples:
      - given: |
          (float[4,2] x, float[1,2] u) => (float[4,2] y) {
            m = ReduceMax(u)  s = Sub(x, m)  t = ArgMax(s)  i = ReduceMin(t)  y = ScatterND(x, i, u)
          }
        becomes: Gather(Concat(x, u, axis=0), ReduceMax(_, axes=[0], keepdims=0))
      - given: |
          (float[N,3] x, float[N,1] u) => (float[N,3] y) {
            i = ArgMax<axis=1>(x)  y = ScatterElements<axis=1>(x, i, u)
          }
        becomes: Reshape(Gather(Concat(_, _, axis=0), _), _, **_)
      - given: |
          (float[3] x, float[1] u) => (float[3] y) <int64[1,1] i = {2}> {
            y = ScatterND<reduction="add">(x, i, u)
          }
        unchanged: true

  - id: gather-from-front
    why: At a known size, a constant index need not count from the back.
    opset: ">=10"
    priority: -1
    match: y = Gather(x, indices, axis=a)
    where:
      - not supported(y) and const(indices) and 0 < prod(indices.shape) <= 65536
      - static(x.shape[a]) and -x.shape[a] <= min(elements(indices)) < 0
    rewrite: Gather(x, Mod(indices, x.shape[a]), axis=a)
    examples:
      - given: (float[4] x) => (float[2] y) <int64[2] i = {-1, 1}> { y = Gather(x, i) }
        becomes: Gather(x, [3, 1])
      - given: (float[N] x) => (float[2] y) <int64[2] i = {-1, 1}> { y = Gather(x, i) }
        unchanged: true

  - id: gather-by-vector
    why: The indices can be in one row, and the result gets their shape afterwards.
    priority: -2
    match: y = Gather(x, indices, axis=a)
    where: not supported(y) and indices.rank != 1 and not has_zero(y.shape)
    rewrite: Reshape(Gather(x, Reshape(indices, shape=[-1]), axis=a), shape=y.shape)
    examples:
      - given: |
          (float[4,3] x, int64[2,2] j) => (float[2,2,3] y) <int64 n = {4}> {
            i = Mod(j, n)  y = Gather(x, i)
          }
        becomes: Reshape(Gather(x, Reshape(_, [-1])), [2, 2, 3])
      - given: (float[4] x) => (float[2] y) <int64[2] i = {3, 1}> { y = Gather(x, i) }
        unchanged: true

  - id: pad-as-gather
    why: The border is made of the input's own rows, whose places can be computed at any size.
    opset: ">=12"
    priority: -1
    match: y = Pad(x, pads=p, constant_value=_, mode=mode)
    where:
      - not supported(y) and mode in ["reflect", "edge"] and len(p) == 2 * x.rank
      - min(p) >= 0 and max(p) > 0 and not provable(prod(x.shape) == 0)
      # Runtimes differ on a border that is reflected more than once.
      - mode == "edge" or not any(provable(0 < pad >= size) for pad, size in zip(p, x.shape * 2))
    rewrite: |
      result = x
      for axis in [axis for axis in range(x.rank) if p[axis::x.rank] != [0, 0]]:
        last = size_of(x, axis) - 1
        places = Range(-p[axis], last + (p[x.rank + axis] + 1), 1)
        inside = Min(Max(places, 0), last) if mode == "edge" else last - Abs(last - Abs(places))
        result = Gather(result, inside, axis=axis)
      result
    examples:
      - given: |
          (float[N,3] x) => (float[N,6] y) <int64[4] p = {0, 1, 0, 2}> {
            y = Pad<mode="reflect">(x, p)
          }
        becomes: Gather(x, [1, 0, 1, 2, 1, 0], axis=1)
      - given: (float[N] x) => (float[?] y) <int64[2] p = {2, 1}> { y = Pad<mode="edge">(x, p) }
        becomes: Gather(x, Min(Max(Range(*_), 0), _))
      - given: (float[3] x) => (float[6] y) <int64[2] p = {2, 1}> { y = Pad(x, p) }
        unchanged: true

  - id: one-hot-as-gather
    why: Whether a place is the one that the index names picks one of the two values.
    opset: ">=11"
    match: y = OneHot(indices, depth, values, axis=a)
    let:
      count: number(depth)
      axis: a % y.rank
    where:
      - not supported(y) and is_integer(indices.dtype) and is_integer(depth.dtype)
      - static(count) and count > 0 and values.shape == [2]
    rewrite: |
      column = Unsqueeze(as_type(indices, int64), axes=[axis])
      places = counting(tensor(count, int64), y.rank - 1 - axis)
      Gather(values, Cast(Or(Equal(column, places), Equal(column, places - count)), to=int64))
    examples:
      - given: |
          (int64[5] i) => (float[5,3] y) <int64 n = {3}, float[2] v = {0, 1}> {
            y = OneHot(i, n, v)
          }
        becomes: Gather([0, 1], Cast(Or(Equal(_, [0, 1, 2]), _), to=int64))
      - given: |
          (float[5] i) => (float[5,3] y) <int64 n = {3}, float[2] v = {0, 1}> {
            y = OneHot(i, n, v)
          }
        unchanged: true
