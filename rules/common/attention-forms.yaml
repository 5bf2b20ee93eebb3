# Other ways to write an attention, turned into the one that the fused ops are matched by.
version: 1
use: builtin:common/attention-operands.yaml

rules:
  - id: attention-mask-last
    why: The scores and the mask can be scaled apart.
    fidelity: rounding
    match: |
      product = MatMul(_, _)
      scaled = Scale(product + mask, c)
      Softmax(scaled, axis=3)
    where:
      - fusion_requested() and product.rank == 4 and is_wide(product)
      # A larger factor would turn the lowest float into -inf.
      - is_scalar(c, product) and 2 ** -8 <= factor(scaled, c) <= 1
    rewrite: Softmax(Scale(product, c) + Scale(mask, c), axis=3)
    examples:
      - set: &requested {fuse_ops: true}
        given: |
          (float[1,2,3,3] q, float[3] mask) => (float[1,2,3,3] y) <float c = {4}> {
            p = MatMul(q, q)  m = Add(p, mask)  s = Div(m, c)  y = Softmax(s)
          }
        becomes: Softmax(MatMul(q, q) / 4 + mask / 4)
      - set: *requested
        given: |
          (float[1,2,3,3] q, float[3] mask) => (float[1,2,3,3] y) <float c = {4}> {
            p = MatMul(q, q)  m = Add(p, mask)  s = Mul(m, c)  y = Softmax(s)
          }
        unchanged: true

  - id: shape-of-scores
    why: The scores would have to stay beside a fused op, only to have their size read.
    match: |
      scores = logits(q, keys, times, over, mask, hidden, shown, fill)
      Shape(scores, start=start, end=end)
    where:
      - fusion_requested() and keys is read_from_cache()
      - scores.rank == 4 and scores.shape[:2] == q.shape[:2]
    rewrite: |
      sizes = Concat(Gather(Shape(q), [0, 1, 2]), Gather(Shape(keys), [3]), axis=0)
      for each in [mask, hidden, shown]:
        own = each and Concat([1] * (4 - each.rank), Shape(each), axis=0)
        sizes = Where(Equal(sizes, 1), own, sizes) if each else sizes
      Gather(sizes, range(start, 4 if end is none else end))
    shared: true
    examples:
      - set: *requested
        given: |
          (float[1,2,S,3] q, float[1,2,2,3] past, float[M,1] mask) =>
          (float[1,2,?,?] w, float[1,2,?,3] k, int64[1] y) {
            k = Concat<axis=2>(past, q)  keys = Transpose<perm=[0,1,3,2]>(k)
            p = MatMul(q, keys)  m = Add(p, mask)  w = Softmax(m)  y = Shape<start=2, end=3>(m)
          }
        becomes: y = Gather(Where(*_), [2])
      - set: *requested
        given: |
          (float[1,2,S,3] q, float[1,2,3,3] k, float[M,3] mask) => (float[1,2,?,3] w, int64[1] y) {
            p = MatMul(q, k)  m = Add(p, mask)  w = Softmax(m)  y = Shape<start=2, end=3>(m)
          }
        unchanged: true

  - id: attention-in-float32
    why: A fused op has one element type, and this mask may not fit into float16.
    fidelity: rounding
    opset: ">=23"
    match: mixed(q, keys, v, times, over, mask, zero)
    where: fusion_requested()
    rewrite: in_float32(q, keys, v, times, over, mask, zero)
    examples:
      - set: *requested
        given: |
          (float16[1,2,3,3] x, float[3] mask) => (float16[1,2,3,3] y) {
            p = MatMul(x, x)  s = Cast<to=1>(p)  m = Add(s, mask)  w = Softmax(m)
            h = Cast<to=10>(w)  y = MatMul(h, x)
          }
        becomes: Cast(MatMul(Softmax(MatMul(_, _) + mask), _), to=float16)
      - why: The mask is float16 too.
        set: *requested
        given: |
          (float16[1,2,3,3] x, float16[3] mask) => (float16[1,2,3,3] y) {
            p = MatMul(x, x)  m = Add(p, mask)  s = Cast<to=1>(m)  w = Softmax(s)
            h = Cast<to=10>(w)  y = MatMul(h, x)
          }
        unchanged: true

  - id: repeat-cached-heads
    why: Exporters repeat heads by a Reshape whose sizes are not known if there are no keys at all.
    match: |
      single = Unsqueeze(appended(_, _), axes=[2])
      wide = Expand(single, _) | Tile(single, _)
      y = Reshape(wide, target, **_)
    let:
      times: wide.shape[2]
      shape: "[single.shape[0], single.shape[1] * times] + single.shape[3:]"
    where:
      - fusion_requested() and y is not repeated(single, _) and static(times) and times > 1
      - wide.shape == with_sizes(single.shape, 2, [times]) and may_fuse([shape[0], shape[2]])
      - target.value in [shape, with_sizes(shape, 1, [-1])]
    rewrite: Reshape(Expand(single, [1, 1, times, 1, 1]), [0, shape[1], -1, shape[3]])
    shared: true
    examples:
      - set: *requested
        given: |
          (float[1,2,P,3] past, float[1,2,1,3] new) => (float[1,?,?,3] y)
          <int64[1] two = {2}, int64[5] twice = {1, 1, 2, 1, 1}, int64[2] front = {1, -1}> {
            c = Concat<axis=2>(past, new)  u = Unsqueeze(c, two)  t = Tile(u, twice)
            back = Shape<start=2>(c)  s = Concat<axis=0>(front, back)  y = Reshape(t, s)
          }
        becomes: Reshape(Expand(_, [1, 1, 2, 1, 1]), [0, 4, -1, 3])
      - why: The heads take turns.
        set: *requested
        given: |
          (float[1,2,P,3] past, float[1,2,1,3] new) => (float[1,?,?,3] y)
          <int64[1] two = {2}, int64[5] twice = {1, 2, 1, 1, 1}, int64[2] front = {1, -1}> {
            c = Concat<axis=2>(past, new)  u = Unsqueeze(c, two)  t = Tile(u, twice)
            back = Shape<start=2>(c)  s = Concat<axis=0>(front, back)  y = Reshape(t, s)
          }
        unchanged: true
