# Operands that older opsets lack, or take only as constants.
version: 1
use: builtin:lowering/steps.yaml

ops:
  Idle: [ReduceSum, ReduceMean, ReduceMax, ReduceMin, ReduceProd]
  ArgExtreme: [ArgMax, ArgMin]

functions:
  # As `for_all_axes`, for a tensor that has so many rows of an item for each of these axes.
  spread_over(items, rows, axes, rank, others): |
    count = len(axes)
    Gather(Concat(items, others, axis=0),
           [row * count + index(axes, axis) if axis in axes else rows * count + row
            for row in range(rows) for axis in range(rank)])

rules:
  - id: shape-range-as-slice
    why: It is a part of the whole shape.
    opset: ">=15"
    match: y = Shape(x, start=first, end=last)
    where: not supported(y) and (first != 0 or provable(last != x.rank))
    rewrite: Slice(Shape(x), starts=[first], ends=[last if static(last) else 2 ** 31], axes=[0])
    examples:
      - given: (float[N,M,3] x) => (int64[2] y) { y = Shape<start=1>(x) }
        becomes: Slice(Shape(x), [1], [3], [0])
      - given: (float[N,M,3] x) => (int64[3] y) { y = Shape(x) }
        unchanged: true

  - id: reshape-without-allowzero
    why: >
      Where the target has a 0, the input is empty, and it can first get a 0 on every axis for the
      target to copy.
    opset: ">=14"
    match: y = Reshape(x, target, allowzero=1)
    let:
      rank: target.shape[0]
      # Beside a -1, allowzero forbids a 0.
      is_alike: >
        any(provable(size == -1) for size in target.value)
        or all(provable(size != 0) or provable(size == x.shape[axis])
               for axis, size in enumerate(target.value))
    where: not supported(y) and static(rank) and (const(target) or not has_zero(x.shape))
    rewrite: |
      Reshape(x if provable(is_alike) else
              Slice(Reshape(x, shape=[1] * (rank - 1) + [-1]), [0] * rank, Expand(Size(x), [rank])),
              target)
    examples:
      - given: |
          (float[3,0] x) => (float[0,3] y) <int64[2] s = {0, 3}> { y = Reshape<allowzero=1>(x, s) }
        becomes: Reshape(Slice(Reshape(x, [1, -1]), *_), [0, 3])
      - given: |
          (float[N,M] x, float[M,N] like) => (float[M,N] y) {
            s = Shape(like)  y = Reshape<allowzero=1>(x, s)
          }
        becomes: Reshape(Slice(*_), Shape(like))
      - given: (float[N,M] x) => (float[N,M] y) { s = Shape(x)  y = Reshape<allowzero=1>(x, s) }
        becomes: Reshape(x, Shape(x))
      - given: (float[2,3] x) => (float[6] y) <int64[1] s = {6}> { y = Reshape(x, s) }
        unchanged: true

  - id: split-as-slices
    why: Each part ends where the sizes so far add up to.
    opset: ">=13"
    match: "*parts = Split(x, sizes?, axis=a, **_)"
    let:
      count: len(parts)
    where:
      - not supported(*parts) and (not const(sizes) or (sizes is none and not static(x.shape[a])))
    rewrite: |
      ends = (CumSum(sizes, 0) if sizes
              else (size_of(x, a) + (count - 1)) / count * range(1, count + 1))
      bounds = [[0]] + [Gather(ends, [i]) for i in range(count)]
      parts = [Slice(x, bounds[i], bounds[i + 1], [a]) for i in range(count)]
    examples:
      - given: (float[N] x) => (float[?] a, float[?] b) { a, b = Split<num_outputs=2>(x) }
        becomes: b = Slice(x, Gather(ends, [0]), Gather(ends, [1]), [0])
      - given: |
          (float[N] p, float[M] q) => (float[N] a, float[M] b) {
            x = Concat<axis=0>(p, q)  n = Shape(p)  m = Shape(q)  s = Concat<axis=0>(n, m)
            a, b = Split(x, s)
          }
        becomes: a = Slice(_, [0], Gather(CumSum(_, 0), [0]), [0])
      - given: (float[4] x) => (float[2] a, float[2] b) { a, b = Split<num_outputs=2>(x) }
        unchanged: true

  - id: pad-every-axis
    why: The other axes are padded with nothing.
    opset: ">=18"
    priority: 1
    match: y = Pad(x, pads, fill?, axes=named, mode=mode)
    where: not supported(y) and named != range(x.rank)
    rewrite: Pad(x, spread_over(pads, 2, named, x.rank, [0, 0]), fill, mode=mode)
    examples:
      - given: |
          (float[N,2] x) => (float[N,5] y) <int64[2] p = {1, 2}, int64[1] a = {-1}> {
            y = Pad(x, p, , a)
          }
        becomes: Pad(x, [0, 1, 0, 2])
      - given: (float[2] x) => (float[5] y) <int64[2] p = {1, 2}> { y = Pad(x, p) }
        unchanged: true

  - id: pad-wrap-as-gather
    why: The places go round, as remainders do.
    opset: ">=19"
    priority: 1
    match: y = Pad(x, pads=p, constant_value=_, mode="wrap")
    where:
      - not supported(y) and min(p) >= 0 and len(p) == 2 * x.rank
      # ONNX Runtime does not go round twice.
      - not any(provable(size == 0 or pad > size) for pad, size in zip(p, x.shape * 2))
    rewrite: |
      result = x
      for axis in [axis for axis in range(x.rank) if p[axis::x.rank] != [0, 0]]:
        size = size_of(x, axis)
        result = Gather(result, Mod(Range(-p[axis], size + p[x.rank + axis], 1), size), axis=axis)
      result
    examples:
      - given: |
          (float[N,3] x) => (float[N,6] y) <int64[4] p = {0, 1, 0, 2}> {
            y = Pad<mode="wrap">(x, p)
          }
        becomes: Gather(x, [2, 0, 1, 2, 0, 1], axis=1)
      - given: (float[3] x) => (float[3] y) <int64[2] p = {1, -1}> { y = Pad<mode="wrap">(x, p) }
        unchanged: true

  - id: pad-bool-as-float32
    why: A float32 holds both values.
    opset: ">=13"
    match: y = Pad(x, pads, fill?, axes?, mode=mode)
    where: not supported(y) and x.dtype == bool
    rewrite: |
      Cast(Pad(Cast(x, to=float32), pads, fill and Cast(fill, to=float32), axes, mode=mode),
           to=bool)
    examples:
      - given: (bool[2] x) => (bool[5] y) <int64[2] p = {1, 2}, bool f = {1}> { y = Pad(x, p, f) }
        becomes: Cast(Pad(Cast(x, to=float32), _, 1), to=bool)
      - given: (float[2] x) => (float[5] y) <int64[2] p = {1, 2}> { y = Pad(x, p) }
        unchanged: true

  - id: center-crop-pad-as-pad
    why: Half the difference goes on each side, and a negative pad cuts.
    opset: ">=18"
    match: y = CenterCropPad(x, wanted, axes=named)
    where: not supported(y) and static(named) and not provable(min(wanted.value) < 0)
    rewrite: |
      total = as_type(wanted, int64) - Gather(Shape(x), named)
      Pad(x, Concat(total / 2, total - total / 2, axis=0), axes=named)
    examples:
      - given: (float[5,2] x) => (float[2,5] y) <int64[2] s = {2, 5}> { y = CenterCropPad(x, s) }
        becomes: Pad(x, Concat(_, _, axis=0), axes=[0, 1])
      - given: (float[2] x) => (float[5] y) <int64[2] p = {1, 2}> { y = Pad(x, p) }
        unchanged: true

  - id: resize-every-axis
    why: The other axes keep their sizes.
    opset: ">=18"
    match: |
      y = Resize(x, roi?, scales?, sizes?, axes=named, keep_aspect_ratio_policy="stretch", **attrs)
    let:
      places: >
        [index(named, axis) if axis in named else len(named) + axis for axis in range(x.rank)]
    where: not supported(y) and named != range(x.rank)
    rewrite: |
      Resize(x, spread_over(roi, 2, named, x.rank, [0, 1]) if roi and roi.shape != [0] else none,
             none if sizes else spread_over(scales, 1, named, x.rank, [1]),
             Gather(Concat(sizes, Shape(x), axis=0), places) if sizes else none, **attrs)
    examples:
      - given: |
          (float[N,1,2,3] x) => (float[N,1,4,9] y) <float[2] s = {3, 2}> {
            y = Resize<axes=[3,2]>(x, , s)
          }
        becomes: Resize(x, scales=[1, 1, 2, 3])
      - given: |
          (float[N,1,2,3] x) => (float[N,1,5,4] y) <int64[2] s = {5, 4}> {
            y = Resize<axes=[2,3], mode="linear">(x, , , s)
          }
        becomes: Resize(x, none, none, Gather(_, [2, 3, 0, 1]), mode="linear")
      - given: (float[2,3] x) => (float[4,9] y) <float[2] s = {2, 3}> { y = Resize(x, , s) }
        unchanged: true

  - id: reduce-over-no-axes
    why: One element is its own sum, mean, product and extreme.
    opset: ">=13"
    match: y = Idle(x, axes=[], noop_with_empty_axes=1, keepdims=_)
    where: not supported(y)
    rewrite: x
    examples:
      - given: (float[3] x) => (float[3] y) { s = ReduceSum<noop_with_empty_axes=1>(x)  y = Neg(s) }
        becomes: Neg(x)
      - given: (float[3] x) => (float[1] y) { y = ReduceSum(x) }
        unchanged: true

  - id: last-index-as-first
    why: The last is the first from the other end.
    opset: ">=12"
    match: y = ArgExtreme(x, axis=a, keepdims=keep, select_last_index=1)
    where: not supported(y) and not provable(prod(x.shape) == 0)
    rewrite: |
      backward = Slice(x, starts=[-1], ends=[-2 ** 62], axes=[a], steps=[-1])
      (size_of(x, a) - 1) - ArgExtreme(backward, axis=a, keepdims=keep)
    examples:
      - given: (int32[N,9] x) => (int64[N,1] y) { y = ArgMax<axis=1, select_last_index=1>(x) }
        becomes: 8 - ArgMax(Slice(x, *_), axis=1)
      - given: (int32[N,9] x) => (int64[N,1] y) { y = ArgMax<axis=1>(x) }
        unchanged: true
