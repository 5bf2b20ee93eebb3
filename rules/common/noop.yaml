# Nodes that give back what they were given. Those of Casts and Reshapes are in their own files.
version: 1
use: builtin:definitions.yaml

ops:
  Variadic: [Concat, Sum, Mean, Max, Min]
  Selecting: [ReduceSum, ReduceMean, ReduceProd, ReduceMax, ReduceMin]
  Pool: [MaxPool, AveragePool]
  WithStatistics: [MaxPool, LayerNormalization, Dropout]

rules:
  - id: identity-noop
    why: It changes nothing.
    match: Identity(x)
    rewrite: x
    examples:
      - given: (float[2] x) => (float[2] y) { i = Identity(x)  y = Neg(i) }
        becomes: Neg(x)
      - why: The Neg takes over the output's name.
        given: (float[2] x) => (float[2] y) { n = Neg(x)  y = Identity(n) }
        becomes: y = Neg(x)
      - why: An input and an output each keep their name, so a node has to join them.
        given: (float[2] x) => (float[2] y) { y = Identity(x) }
        unchanged: true

  - id: dropout-noop
    why: A Dropout drops nothing at inference, or at a ratio of 0.
    match: Dropout(x, _?, training_mode=false, **_) | Dropout(x, 0, _, **_)
    rewrite: x
    examples:
      - given: (float[4] x) => (float[4] y) { d = Dropout(x)  y = Neg(d) }
        becomes: Neg(x)
      - opset: 10
        given: (float[4] x) => (float[4] y) { d = Dropout<ratio=0.3>(x)  y = Neg(d) }
        becomes: Neg(x)
      - given: |
          (float[4] x, bool training) => (float[4] y) <float ratio = {0.5}> {
            y = Dropout<seed=1>(x, ratio, training)
          }
        unchanged: true

  - id: dropout-mask
    why: At inference the mask keeps every element.
    opset: ">=12"
    match: y, mask = Dropout(x, _?, training_mode=false, **_)
    where: static(x.shape)
    rewrite: |
      mask = Expand(tensor(true, bool), x.shape)
      y = x
    examples:
      - given: (float[2] x) => (float[2] y, bool[2] m) { d, m = Dropout(x)  y = Neg(d) }
        becomes: Neg(x)
      - why: The mask's shape would have to be computed.
        given: (float[N] x) => (float[N] y, bool[N] m) { y, m = Dropout(x) }
        unchanged: true

  - id: unused-output
    why: Nothing reads the optional outputs, so the runtime need not compute them.
    match: y, *optional = WithStatistics(*inputs, **attrs)
    where: len(optional) > 0 and all(use_count(v) == 0 for v in optional)
    rewrite: y = WithStatistics(*inputs, **attrs)
    examples:
      - given: (float[1,1,4] x) => (float[1,1,3] y) { y, i = MaxPool<kernel_shape=[2]>(x) }
        becomes: MaxPool(x, kernel_shape=[2])
      - given: |
          (float[1,1,4] x) => (float[1,1,3] y, int64[1,1,3] i) {
            y, i = MaxPool<kernel_shape=[2]>(x)
          }
        unchanged: true

  - id: expand-noop
    why: The value has that shape already.
    match: y = Expand(x, _) | Tile(x, _)
    where: y.shape == x.shape
    rewrite: x
    examples:
      - given: |
          (float[N,3] x) => (float[N,3] y) <int64[2] s = {1, 3}> { e = Expand(x, s)  y = Neg(e) }
        becomes: Neg(x)
      - why: N may be 1.
        given: (float[N] x) => (float[3] y) <int64[1] s = {3}> { y = Expand(x, s) }
        unchanged: true

  - id: transpose-noop
    why: Every axis stays where it is.
    match: Transpose(x, perm=p)
    where: p == range(len(p))
    rewrite: x
    examples:
      - given: (float[2,2] x) => (float[2,2] y) { t = Transpose<perm=[0,1]>(x)  y = Neg(t) }
        becomes: Neg(x)
      - why: Without a permutation the axes are reversed.
        given: (float[2,2] x) => (float[2,2] y) { t = Transpose(x)  y = Neg(t) }
        unchanged: true

  - id: pad-noop
    why: Nothing is added and nothing is cut.
    match: Pad(x, *_, pads=p, **_)
    where: all(size == 0 for size in p)
    rewrite: x
    examples:
      - given: (float[3] x) => (float[3] y) <int64[2] p = {0, 0}> { e = Pad(x, p)  y = Neg(e) }
        becomes: Neg(x)
      - why: The shape stays, and the elements move.
        given: (float[3] x) => (float[3] y) <int64[2] p = {1, -1}> { e = Pad(x, p)  y = Neg(e) }
        unchanged: true

  - id: slice-noop
    why: It takes every element, in order.
    match: y = Slice(x, starts=starts, ends=ends, axes=_, steps=steps) | Slice(x, *_, steps=steps)
    let:
      is_open: all(s == 0 for s in starts) and all(e == 9223372036854775807 for e in ends)
    where: all(step == 1 for step in steps) and (is_open or y.shape == x.shape)
    rewrite: x
    examples:
      - given: |
          (float[N] x) => (float[N] y) <int64[1] zero = {0}> {
            n = Shape(x)
            s = Slice(x, zero, n)
            y = Neg(s)
          }
        becomes: Neg(x)
      - why: N may be more than 9.
        given: |
          (float[N] x) => (float[?] y) <int64[1] s = {0}, int64[1] e = {9}> { y = Slice(x, s, e) }
        unchanged: true
      - given: |
          (float[3] x) => (float[3] y) <int64[1] last = {-1}, int64[1] e = {-9}> {
            s = Slice(x, last, e, last, last)
            y = Neg(s)
          }
        unchanged: true

  - id: gather-noop
    why: It takes every element, in order.
    match: Gather(x, i, axis=a)
    where: const(i) and i.shape == [x.shape[a]] and i.value == range(x.shape[a])
    rewrite: x
    examples:
      - given: (float[2] x) => (float[2] y) <int64[2] i = {0, 1}> { g = Gather(x, i)  y = Neg(g) }
        becomes: Neg(x)
      - given: (float[2] x) => (float[2] y) <int64[2] i = {1, 0}> { g = Gather(x, i)  y = Neg(g) }
        unchanged: true

  - id: variadic-noop
    why: There is nothing to join it with.
    match: Variadic(x, **_)
    rewrite: x
    examples:
      - given: (float[2] x) => (float[2] y) { c = Concat<axis=0>(x)  y = Neg(c) }
        becomes: Neg(x)
      - given: (float[2] x) => (float[4] y) { y = Concat<axis=0>(x, x) }
        unchanged: true

  - id: split-noop
    why: The only part is the whole.
    match: Split(x, _?, **_)
    rewrite: x
    examples:
      - given: (float[2] x) => (float[2] y) { s = Split<num_outputs=1>(x)  y = Neg(s) }
        becomes: Neg(x)
      - given: (float[2] x) => (float[1] y) { s, unused = Split<num_outputs=2>(x)  y = Neg(s) }
        unchanged: true

  - id: concat-empty
    why: An input with nothing along the axis adds nothing.
    match: Concat(*xs, axis=a)
    let:
      kept: "[x for x in xs if not provable(x.shape[a] == 0)]"
    where: 0 < len(kept) < len(xs)
    rewrite: Concat(*kept, axis=a)
    examples:
      - given: (float[2] x, float[0] e, float[1] z) => (float[3] y) { y = Concat<axis=0>(x, e, z) }
        becomes: Concat(x, z, axis=0)
      - why: It is empty, but along another axis.
        given: (float[0,2] x, float[0,1] z) => (float[0,3] y) { y = Concat<axis=1>(x, z) }
        unchanged: true

  - id: reduce-noop
    why: There is only one element to choose from.
    match: Selecting(x, axes=a, keepdims=1, **_)
    # ONNX Runtime takes integers through doubles here.
    where: is_float(x.dtype) and all(x.shape[axis] == 1 for axis in a)
    rewrite: x
    examples:
      - given: |
          (float[N,1] x) => (float[N,1] y) <int64[1] a = {-1}> { r = ReduceMean(x, a)  y = Neg(r) }
        becomes: Neg(x)
      - why: Without axes it takes them all.
        given: (float[N,1] x) => (float[1,1] y) { y = ReduceMean(x) }
        unchanged: true

  - id: pool-noop
    why: Each window holds one element, and none is skipped.
    match: Pool(x, kernel_shape=kernel, strides=strides, pads=pads, **_)
    where: all(n == 1 for n in kernel + strides) and all(n == 0 for n in pads)
    rewrite: x
    examples:
      - given: |
          (float[1,1,4] x) => (float[1,1,4] y) { p = AveragePool<kernel_shape=[1]>(x)  y = Neg(p) }
        becomes: Neg(x)
      - given: |
          (float[1,1,4] x) => (float[1,1,2] y) { y = MaxPool<kernel_shape=[1], strides=[2]>(x) }
        unchanged: true

  - id: resize-noop
    why: At a scale of 1, each point is sampled where it lies.
    match: |
      y = (Resize(x, _?, scales=scales, coordinate_transformation_mode=mapping, **_)
           | Resize(x, _?, _?, sizes, coordinate_transformation_mode=mapping,
                    keep_aspect_ratio_policy="stretch", **_))
    where:
      - mapping not in ["tf_crop_and_resize", "tf_half_pixel_for_nn"]
      - all(s == 1 for s in scales) if sizes is none else sizes.shape[0] > 0 and y.shape == x.shape
    rewrite: x
    examples:
      - given: |
          (float[2,2] x) => (float[2,2] y) <float[2] s = {1, 1}> { r = Resize(x, , s)  y = Neg(r) }
        becomes: Neg(x)
      - given: |
          (float[N,M] x) => (float[N,M] y) {
            s = Shape(x)
            r = Resize<mode="linear", coordinate_transformation_mode="align_corners">(x, , , s)
            y = Neg(r)
          }
        becomes: Neg(x)
      - why: The shape stays, and the samples move.
        given: |
          (float[2,2] x) => (float[2,2] y) <float[2] s = {1, 1.25}> {
            y = Resize<mode="linear">(x, , s)
          }
        unchanged: true

  - id: scatter-everything
    why: Every row is overwritten, in order.
    match: ScatterND(data, Unsqueeze(Range(0, n, 1), axes=[1]) | rows, updates)
    let:
      count: data.shape[0]
    where:
      - updates.shape == data.shape
      - n.value == count or (const(rows) and rows.value == [[i] for i in range(count)])
    rewrite: updates
    shared: true
    examples:
      - given: |
          (float[2,3] d, float[2,3] u) => (float[2,3] y) <int64[2,1] i = {0, 1}> {
            s = ScatterND(d, i, u)
            y = Neg(s)
          }
        becomes: Neg(u)
      - given: |
          (float[N] d, float[N] u) => (float[N] y)
          <int64 zero = {0}, int64 one = {1}, int64[1] last = {-1}> {
            n = Size(d)
            r = Range(zero, n, one)
            i = Unsqueeze(r, last)
            s = ScatterND(d, i, u)
            y = Neg(s)
          }
        becomes: Neg(u)
      - given: |
          (float[2,3] d, float[2,3] u) => (float[2,3] y) <int64[2,1] i = {0, 1}> {
            y = ScatterND<reduction="add">(d, i, u)
          }
        unchanged: true

  - id: zero-state
    why: A recurrent layer starts from zeros by itself.
    match: "*outputs = Recurrent(x, w, r, b?, lengths?, h, c?, peepholes?, **attrs)"
    where: h is zeros() and (c is none or c is zeros())
    rewrite: outputs = Recurrent(x, w, r, b, lengths, none, none, peepholes, **attrs)
    examples:
      - given: |
          (float[3,N,1] x, float[1,3,1] w, float[1,3,1] r) => (float[1,N,1] last)
          <int64[1] one = {1}> {
            n = Shape<start=1, end=2>(x)
            s = Concat<axis=0>(one, n, one)
            h = ConstantOfShape(s)
            , last = GRU<hidden_size=1>(x, w, r, , , h)
          }
        becomes: _, last = GRU(x, w, r, hidden_size=1)
      - given: |
          (float[3,2,1] x, float[1,3,1] w, float[1,3,1] r) => (float[3,1,2,1] y)
          <float[1,1,1] zero = {0}, int64[3] times = {2, 1, 1}> {
            t = Tile(zero, times)
            h = Transpose<perm=[1,0,2]>(t)
            y = GRU<hidden_size=1>(x, w, r, , , h)
          }
        becomes: GRU(x, w, r, hidden_size=1)
      - given: |
          (float[3,1,1] x, float[1,4,1] w, float[1,4,1] r, float[1,1,1] c) => (float[3,1,1,1] y)
          <float[1,1,1] h = {0}> {
            y = LSTM<hidden_size=1>(x, w, r, , , h, c)
          }
        unchanged: true
