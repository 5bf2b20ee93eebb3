# Arithmetic on sizes. Most of it goes without rules: `fold-constants` writes out the sizes that are
# fixed, and `share-shapes` computes each of the others once.
version: 1
use: builtin:definitions.yaml

ops:
  Measuring: [Shape, Size]
  Elementwise: [Unary]
  Picking: [Gather, Slice, Where]

functions:
  # The scale that takes a size to another, if float32 holds it exactly. tract takes no fraction of
  # an open size.
  exact_scale(old, new): >
    new / old if static(old, new) and new * 1024 % old == 0
    else [k for k in range(1, 65) if provable(new == old * k)][0]

rules:
  - id: shape-of-elementwise
    why: The input has the same shape, and the op may then have no reader left.
    match: |
      y = Unary(x, *_, **_)
      Measuring(y, **attrs)
    # From each link of a chain, one would walk up all of it. `share-shapes` goes there at once.
    where: use_count(y) == 1 or x is not Elementwise(*_, **_)
    rewrite: Measuring(x, **attrs)
    shared: true
    examples:
      - given: (float[N] x) => (int64[1] y) { c = Cast<to=6>(x)  y = Shape(c) }
        becomes: Shape(x)
      - given: (float[N] x) => (int64[2] y) { n = NonZero(x)  y = Shape(n) }
        unchanged: true

  - id: gather-as-vector
    why: With a vector for an index, the Gather keeps the axis by itself.
    match: Unsqueeze(Gather(x, i, axis=a), axes=[a])
    where:
      - const(i) and i.rank == 0 and a >= 0
      # ncnn would drop the axis all the same. Its converter works sizes out by itself.
      - not keep_idioms or (x.rank == 1 and is_integer(x.dtype))
    rewrite: Gather(x, Unsqueeze(i, axes=[0]), axis=a)
    examples:
      - given: |
          (float[N,M] x) => (int64[1] y) <int64 i = {1}, int64[1] a = {0}> {
            s = Shape(x)
            m = Gather(s, i)
            y = Unsqueeze(m, a)
          }
        becomes: Gather(Shape(x), [1])
      - given: |
          (float[2,3] x) => (float[3,1] y) <int64 i = {1}, int64[1] a = {1}> {
            g = Gather(x, i)
            y = Unsqueeze(g, a)
          }
        unchanged: true
      - why: The axis stays.
        set: {keep_idioms: false}
        given: |
          (float[3,3] x) => (float[3,1] y) <int64 i = {2}, int64[1] a = {1}> {
            g = Gather<axis=1>(x, i)  y = Unsqueeze(g, a)
          }
        becomes: Gather(x, [2], axis=1)

  - id: shape-range
    why: A Shape can give a range of the sizes by itself.
    opset: ">=15"
    match: |
      y = (Gather(Shape(x), indices=[first])
           | Slice(Shape(x), starts=[first], ends=[_], axes=[0], steps=[1]))
    let:
      start: max(first + x.rank, 0) if first < 0 else first
    where: static(start, y.shape)
    rewrite: Shape(x, start=start, end=start + y.shape[0])
    examples:
      - given: (float[N,M] x) => (int64[1] y) <int64[1] i = {-1}> { s = Shape(x)  y = Gather(s, i) }
        becomes: Shape(x, start=1, end=2)
      - given: (float[N,M] x) => (int64 y) <int64 i = {-1}> { s = Shape(x)  y = Gather(s, i) }
        unchanged: true

  - id: pick-from-sizes
    why: What is picked from a list of sizes can be listed directly.
    match: y = Picking(*before, Concat(*pieces, axis=0), *after, **_)
    let:
      sizes: "[piece.value for piece in pieces]"
    where:
      - y.dtype == int64 and y.rank == 1 and not static(y.value) and const(*before, *after)
      - all(static(size) or any(provable([size] == each) for each in sizes) for size in y.value)
    rewrite: |
      Concat(*[[size] if static(size) else [p for p in pieces if provable(p.value == [size])][0]
               for size in y.value], axis=0)
    shared: true
    examples:
      - why: This is how PyTorch writes the -1 of an `expand`.
        given: |
          (float[N] x) => (int64[2] y)
          <int64[1] keep = {-1}, bool[2] is_kept = {0, 1}, int64[2] ones = {1, 1}> {
            n = Shape(x)
            s = Concat<axis=0>(n, keep)
            y = Where(is_kept, ones, s)
          }
        becomes: y = Concat(Shape(x), [1], axis=0)
      - given: |
          (int64[1] a, int64[1] b) => (int64[2] y) <bool[2] c = {0, 1}, int64[2] ones = {1, 1}> {
            s = Concat<axis=0>(a, b)
            y = Where(c, ones, s)
          }
        unchanged: true

  - id: resize-sizes-as-scales
    why: Each size is a fixed multiple of the input's, so none has to be computed.
    match: |
      y = Resize(x, _?, _?, sizes, coordinate_transformation_mode=mapping, axes=_,
                 keep_aspect_ratio_policy="stretch", **attrs)
    let:
      scales: "[exact_scale(old, new) for old, new in zip(x.shape, y.shape)]"
    where:
      - not const(sizes) and sizes.shape[0] > 0 and mapping != "tf_crop_and_resize"
      - all(scale > 0 for scale in scales)
    rewrite: Resize(x, scales=scales, coordinate_transformation_mode=mapping, **attrs)
    examples:
      - given: |
          (float[N,1,H,4] x) => (float[N,1,?,6] y) <int64[3] times = {1, 1, 3}, int64[1] w = {6}> {
            front = Shape<end=3>(x)
            longer = Mul(front, times)
            s = Concat<axis=0>(longer, w)
            y = Resize<mode="linear">(x, , , s)
          }
        becomes: Resize(x, scales=[1, 1, 3, 1.5], mode="linear")
      - why: Where M is odd, the scale is less than a half.
        given: |
          (float[N,M] x) => (float[N,?] y) <int64[2] by = {1, 2}> {
            whole = Shape(x)
            s = Div(whole, by)
            y = Resize(x, , , s)
          }
        unchanged: true

  - id: pick-from-list
    why: Each pick is a constant or a whole piece, even if its value is not known.
    match: Gather(Concat(*pieces, axis=0), indices=picks)
    let:
      items: >
        [item for piece in pieces for item in
         ([tensor([n], int64) for n in piece.value] if const(piece) else [piece])]
    where:
      - pieces[0].dtype == int64 and pieces[0].rank == 1 and 0 < len(picks) <= 64
      - all(piece.shape == [1] or (const(piece) and piece.shape[0] <= 64) for piece in pieces)
      - all(-len(items) <= i < len(items) for i in picks) and not const(*pieces)
    rewrite: Concat(*[items[i] for i in picks], axis=0)
    examples:
      - given: |
          (int64[1] a) => (int64[3] y) <int64[2] c = {5, 6}, int64[3] i = {2, 0, -2}> {
            s = Concat<axis=0>(a, c)
            y = Gather(s, i)
          }
        becomes: y = Concat([6], a, [5], axis=0)
      - given: |
          (int64[2] a) => (int64[2] y) <int64[1] c = {5}, int64[2] i = {2, 0}> {
            s = Concat<axis=0>(a, c)
            y = Gather(s, i)
          }
        unchanged: true

  - id: reorder-sizes
    why: >
      A list is laid out in rows, reversed and transposed only to change its order. This is how
      PyTorch writes the amounts of a `pad`.
    match: |
      table = Reshape(x, _, **_)
      turned = Slice?(table, starts=[-1], ends=[_], axes=[0], steps=[-1])
      y = Reshape(Transpose(turned, perm=[1, 0]), _, **_)
    let:
      rows: range(table.shape[0]) if turned == table else reversed(range(table.shape[0]))
      width: table.shape[1]
    where:
      - x.dtype == int64 and x.rank == y.rank == 1 and 0 < x.shape[0] <= 64
      - static(table.shape) and turned.shape == table.shape
    rewrite: Gather(x, [row * width + column for column in range(width) for row in rows])
    examples:
      - given: |
          (int64[4] x) => (int64[4] y)
          <int64[2] s = {-1, 2}, int64[1] last = {-1}, int64[1] e = {-9}, int64[1] a = {0}> {
            r = Reshape(x, s)
            v = Slice(r, last, e, a, last)
            t = Transpose(v)
            y = Reshape(t, last)
          }
        becomes: Gather(x, [2, 0, 3, 1])
      - given: |
          (int64[4] x) => (int64[2] y)
          <int64[2] s = {-1, 2}, int64[1] last = {-1}, int64[1] a = {0}> {
            r = Reshape(x, s)
            v = Slice(r, last, a, a, last)
            t = Transpose(v)
            y = Reshape(t, last)
          }
        unchanged: true
