# Steps that would add a Transpose, give it more to move, or take an op from where runtimes look for
# it. They are taken only between Transposes, where `transpose-chain` is sure to have the last word.
version: 1
use: [builtin:definitions.yaml, builtin:common/quantization.yaml]

ops:
  AlongAxis: [Softmax, LogSoftmax]
  Merging: [Broadcasting, Concat, PRelu]
  Stretching: [Resize, Pad]

patterns:
  # What the rules of this file and of transpose-sinking.yaml take a Transpose past, at any rank.
  passable():
    match: |
      (Unary(*_, **_) | AlongAxis(_, **_) | CumSum(_, axis=_, **_) | Reduce(_, axes=_, **_)
       | Slice(_, starts=_, ends=_, axes=_, steps=_) | part_of(_) | Tile(_, _) | Gather(_, _, **_)
       | Quantizing(x, *_, **_) | Pad(_, pads=_, constant_value=_))
    where: x is none or not const(x)
  merged():
    match: y = Merging(*operands, **_)
    where:
      - all(can_follow(v, range(y.rank)) or (not const(v) and v.rank == y.rank) for v in operands)
      # `scale-before-transpose` moves this one the other way.
      - y is not Scale(projected(), _)
  # A PRelu with a slope for each channel. OpenCV and ncnn take any slopes for those.
  by_channels():
    match: y = PRelu(_, slope)
    where: prod(slope.shape) == padded(slope.shape, y.rank)[1] > 1

functions:
  # What an operand would have to be before a Transpose, to broadcast as it does after it.
  untransposed(c, perm): >
    c if prod(c.shape) == 1
    else Transpose(Reshape(c, shape=padded(c.shape, len(perm))), perm=inverse(perm))
  can_follow(c, perm): >
    c.rank == 0
    or (const(c) and c.rank <= len(perm) and (use_count(c) == 1 or prod(c.shape) <= 4096))
  # Most runtimes resize, and pad with anything but a constant, only the axes after the channels.
  is_spatial(x, y, perm): >
    y.rank == len(perm) and all(provable(x.shape[i] == y.shape[i]) for i in inverse(perm)[:2])

  # Whether t, a Transpose by `perm`, can move on until it meets other Transposes on every path.
  cancels(t, perm): |
    values = region(t, "Transpose")
    all(v is (Transpose(_, perm=perm) | passable())
        or (v.rank == len(perm) and v is merged() and (v is not by_channels() or perm[1] == 1))
        or (v is Stretching(*_, **_)
            and any(v is Stretching(x, *_, **_) and is_spatial(x, v, perm) for x in values))
        for v in values)
  # True wherever `cancels` is, and still after any of its steps.
  may_cancel(t): >
    provable(all(v is (Transpose(_, **_) | passable() | Merging(*_, **_) | Stretching(*_, **_))
                 for v in region(t, "Transpose")))

rules:
  - id: cumsum-between-transposes
    why: The CumSum can take the same axis where it was.
    match: |
      t = Transpose(x, perm=p)
      CumSum(t, axis=a, **attrs)
    where: cancels(t, p)
    rewrite: Transpose(CumSum(x, axis=p[a], **attrs), perm=p)
    shared: true
    examples:
      - given: |
          (float[2,3] x) => (float[2,3] y) <int64 a = {-1}> {
            t = Transpose(x)
            s = CumSum<reverse=1>(t, a)
            y = Transpose(s)
          }
        becomes: CumSum(x, axis=0, reverse=1)
      - given: |
          (float[2,3] x) => (float[3,2] y) <int64 a = {1}> { t = Transpose(x)  y = CumSum(t, a) }
        unchanged: true

  - id: split-between-transposes
    why: The Split can cut the same axis where it was.
    match: |
      t = Transpose(x, perm=p)
      *parts = Split(t, axis=a, split=sizes, **_)
    where: are_few(parts) and cancels(t, p)
    rewrite: |
      *moved = Split(x, axis=p[a], split=sizes)
      parts = [Transpose(part, perm=p) for part in moved]
    shared: true
    examples:
      - given: |
          (float[4,3] x) => (float[2,3] y) {
            t = Transpose(x)
            a, b = Split<axis=1, num_outputs=2>(t)
            p = Mul(a, b)
            y = Transpose(p)
          }
        becomes: _, _ = Split(x, [2, 2], axis=0)
      - why: There would be two Transposes in place of one.
        given: |
          (float[4,3] x) => (float[3,2] a, float[3,2] b) {
            t = Transpose(x)
            a, b = Split<axis=1, num_outputs=2>(t)
          }
        unchanged: true

  - id: gather-between-transposes
    why: The Gather can take the same axis where it was.
    match: |
      t = Transpose(x, perm=p)
      Gather(t, indices, axis=a)
    let:
      moved: "[axis if axis < p[a] else axis + indices.rank - 1 for axis in p]"
      perm: moved[:a] + range(p[a], p[a] + indices.rank) + moved[a + 1:]
    where:
      - a >= 0 and cancels(t, p)
      # OpenVINO folds a new order of channels into the next Conv the wrong way round.
      - not (keep_idioms and p[a] == 1 and x.rank > 2 and provable(indices.shape == [x.shape[1]]))
    rewrite: |
      result = Gather(x, indices, axis=p[a])
      result if perm == range(len(perm)) else Transpose(result, perm=perm)
    shared: true
    examples:
      - given: |
          (float[2,3,4] x) => (float[2,4] y) <int64 i = {-1}> {
            t = Transpose<perm=[1,2,0]>(x)
            g = Gather(t, i)
            y = Transpose(g)
          }
        becomes: Transpose(Transpose(Gather(x, -1, axis=1)))
      - given: |
          (float[2,3] x) => (float[2,1,2] y) <int64[1,2] i = {2, 0}> {
            t = Transpose(x)
            g = Gather(t, i)
            y = Transpose<perm=[2,0,1]>(g)
          }
        becomes: Transpose(Gather(x, _, axis=1), perm=[1, 2, 0])
      - given: |
          (float[2,3] x) => (float[2,2] y) <int64[2] i = {2, 0}> {
            t = Transpose(x)
            y = Gather(t, i)
          }
        unchanged: true

  - id: tile-between-transposes
    why: The Tile can repeat the same axes where they were.
    match: |
      t = Transpose(x, perm=p)
      Tile(t, repeats)
    where: cancels(t, p)
    rewrite: Transpose(Tile(x, Gather(repeats, inverse(p))), perm=p)
    shared: true
    examples:
      - given: |
          (float[1,2,3] x) => (float[3,2,6] y) <int64[3] r = {1, 2, 3}> {
            t = Transpose<perm=[1,2,0]>(x)
            e = Tile(t, r)
            y = Transpose<perm=[2,0,1]>(e)
          }
        becomes: Tile(x, [3, 1, 2])
      - given: |
          (float[2,3] x) => (float[3,4] y) <int64[2] r = {1, 2}> {
            t = Transpose(x)
            y = Tile(t, r)
          }
        unchanged: true

  - id: resize-between-transposes
    why: The Resize can scale the same axes where they were.
    fidelity: rounding
    match: |
      t = Transpose(x, perm=p)
      y = (Resize(t, roi=_, scales=scales, axes=a, coordinate_transformation_mode=how, **attrs)
           | Resize(t, _?, none, sizes, axes=a, coordinate_transformation_mode=how, **attrs))
    let:
      axes: "[p[i] for i in a or range(len(p))]"
      order: "[index(axes, axis) for axis in sorted(axes)]"
    where:
      - how != "tf_crop_and_resize" and is_spatial(t, y, p) and cancels(t, p)
      - sizes is not none or all(scale == 1 or axis >= 2 for scale, axis in zip(scales, axes))
      # A blend of integers is truncated, so its last bit shows.
      - is_float(x.dtype) or y is Resize(*_, mode="nearest", **_)
    rewrite: |
      named = sorted(axes) if len(axes) < len(p) else none
      result = (Resize(x, scales=[scales[i] for i in order], axes=named,
                       coordinate_transformation_mode=how, **attrs) if sizes is none
                else Resize(x, none, none, Gather(sizes, order), axes=named,
                            coordinate_transformation_mode=how, **attrs))
      Transpose(result, perm=p)
    shared: true
    examples:
      - given: |
          (float[N,2,2,3] x) => (float[N,2,4,9] y) <float[4] s = {1, 2, 3, 1}> {
            t = Transpose<perm=[0,2,3,1]>(x)
            r = Resize<mode="linear">(t, , s)
            y = Transpose<perm=[0,3,1,2]>(r)
          }
        becomes: Resize(x, scales=[1, 1, 2, 3], mode="linear")
      - given: |
          (float[1,2,2,3] x) => (float[1,2,5,4] y) <int64[2] s = {4, 5}> {
            t = Transpose<perm=[0,2,3,1]>(x)
            r = Resize<axes=[2,1]>(t, , , s)
            y = Transpose<perm=[0,3,1,2]>(r)
          }
        becomes: Resize(x, sizes=[5, 4], axes=[2, 3])
      - given: |
          (uint8[1,2,2,3] x) => (uint8[1,2,4,9] y) <float[4] s = {1, 2, 3, 1}> {
            t = Transpose<perm=[0,2,3,1]>(x)
            r = Resize<mode="linear">(t, , s)
            y = Transpose<perm=[0,3,1,2]>(r)
          }
        unchanged: true
      - why: Few runtimes resize an image whose channels are last.
        given: |
          (float[N,2,3,2] x) => (float[N,4,6,2] y) <float[4] s = {1, 1, 2, 2}> {
            t = Transpose<perm=[0,3,1,2]>(x)
            r = Resize(t, , s)
            y = Transpose<perm=[0,2,3,1]>(r)
          }
        unchanged: true

  - id: prelu-between-transposes
    why: The slopes can be transposed instead.
    match: |
      t = Transpose(x, perm=p)
      PRelu(t, Transpose(slope, perm=p) | c)
    where: (c is none or can_follow(c, p)) and cancels(t, p)
    rewrite: Transpose(PRelu(x, slope or untransposed(c, p)), perm=p)
    shared: true
    examples:
      - given: |
          (float[1,2,3] x) => (float[1,2,3] y) <float[2] c = {0.5, 0.25}> {
            t = Transpose<perm=[0,2,1]>(x)
            r = PRelu(t, c)
            y = Transpose<perm=[0,2,1]>(r)
          }
        becomes: PRelu(x, [[[0.5], [0.25]]])
      - why: The slopes lie along the channels, and would no longer.
        given: |
          (float[1,3,2] x) => (float[1,3,2] y) <float[2,1] c = {0.5, 0.25}> {
            t = Transpose<perm=[0,2,1]>(x)
            r = PRelu(t, c)
            y = Transpose<perm=[0,2,1]>(r)
          }
        unchanged: true

  - id: quantize-between-transposes
    why: The scales can lie along the same axes where they were.
    match: |
      t = Transpose(x, perm=p)
      Quantizing(t, scale, zero?, axis=a, **attrs)
    where: len(p) > 1 and (scale.rank <= 1 or const(scale, zero)) and cancels(t, p)
    rewrite: |
      back = inverse(p)
      Transpose(Quantizing(x, for_transposed(scale, back), for_transposed(zero, back),
                           axis=axis_for_transposed(scale, a, back), **attrs), perm=p)
    shared: true
    examples:
      - given: |
          (float[1,2,3] x) => (float[1,2,3] y) <float[2] s = {0.5, 0.25}> {
            t = Transpose<perm=[2,0,1]>(x)
            q = QuantizeLinear<axis=2>(t, s)
            d = DequantizeLinear<axis=2>(q, s)
            y = Transpose<perm=[1,2,0]>(d)
          }
        becomes: DequantizeLinear(QuantizeLinear(x, _, axis=1), _, axis=1)
      - why: The Transpose would come between the product and its DequantizeLinear.
        given: |
          (float[2,3] x, float[2,2] w) => (float[3,2] y) <float s = {0.5}> {
            t = Transpose(x)
            q = QuantizeLinear(t, s)
            d = DequantizeLinear(q, s)
            y = MatMul(d, w)
          }
        unchanged: true

  - id: shape-of-transpose
    why: The Transpose is left only to be measured.
    match: Shape(Transpose(x, perm=p), start=first, end=last)
    where: 0 <= first < last
    rewrite: Gather(Shape(x), p[first:last])
    examples:
      - given: (float[N,M] x) => (int64[2] y) { t = Transpose(x)  y = Shape(t) }
        becomes: Gather(Shape(x), [1, 0])
      - given: (float[N,M] x) => (int64[2] y, float[M,N] t) { t = Transpose(x)  y = Shape(t) }
        unchanged: true
