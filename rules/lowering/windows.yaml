# Convolutions and pools whose border is a Pad of its own, and simpler forms of a Resize.
version: 1
use: ["builtin:lowering/sampling.yaml", "builtin:lowering/clamp.yaml"]

ops:
  Pool: [AveragePool, MaxPool]

functions:
  # The padding at the back with which rounding down gives the windows of y.
  reaching(x, y, kernel, strides, fronts): >
    [max((count - 1) * stride + k - size - front, 0)
     for size, count, k, stride, front in zip(x.shape[2:], y.shape[2:], kernel, strides, fronts)]

rules:
  - id: conv-border-as-pad
    why: The zeros around the input can be a Pad of their own.
    fidelity: rounding
    opset: ">=11"
    priority: -2
    match: y = Conv(x, w, b?, pads=p, auto_pad="NOTSET", **attrs)
    where: not supported(y) and const(w, b) and max(p) > 0 and min(p) >= 0
    rewrite: Conv(Pad(x, around_image(p), mode="constant"), w, b, **attrs)
    examples:
      - given: |
          (float[1,1,4] x) => (float[1,1,5] y) <float[1,1,2] w = {1, 2}> { y = Conv<pads=[2,0]>(x, w) }
        becomes: Conv(Pad(x, pads=[0, 0, 2, 0, 0, 0]), _)
      - given: (float[1,1,4] x) => (float[1,1,3] y) <float[1,1,2] w = {1, 2}> { y = Conv(x, w) }
        unchanged: true

  - id: pool-border-as-pad
    why: >
      The border can be a Pad: of the lowest number for a maximum, and of zeros for a mean, which is
      then scaled by how much of each window counts.
    fidelity: rounding
    opset: ">=11"
    match: |
      y = Pool(x, kernel_shape=kernel, strides=strides, pads=p, ceil_mode=rounds_up,
               auto_pad="NOTSET", count_include_pad=counts, storage_order=_)
    let:
      fronts: p[:len(kernel)]
      pads: fronts + reaching(x, y, kernel, strides, fronts)
    where:
      - not supported(y) and x.dtype == float32 and (max(p) > 0 or rounds_up == 1)
      - static(x.shape[2:], y.shape[2:]) and min(x.shape[2:] + y.shape[2:]) > 0
      # No window may lie in the padding alone.
      - all(pad < k for pad, k in zip(pads + p, kernel * 4))
    rewrite: |
      is_max = made_by(y) == "MaxPool"
      framed = Pad(x, around_image(pads), -largest(x.dtype) if is_max else none, mode="constant")
      pooled = Pool(framed if max(pads) > 0 else x, kernel_shape=kernel, strides=strides)
      ones = Expand(tensor(1, float32), [1, 1] + x.shape[2:])
      counted = Pad(ones, around_image(p), 1 if counts else 0)
      beyond = around_image([full - own for full, own in zip(pads, p)])
      shares = AveragePool(Pad(counted, beyond), kernel_shape=kernel, strides=strides)
      pooled if is_max or (counts and rounds_up == 0) or max(pads) == 0 else pooled / shares
    examples:
      - given: |
          (float[1,2,5] x) => (float[1,2,3] y) {
            y = MaxPool<kernel_shape=[2], strides=[2], ceil_mode=1>(x)
          }
        becomes: MaxPool(Pad(x, *_), kernel_shape=[2], strides=[2])
      - given: |
          (float[1,2,5,4] x) => (float[1,2,5,4] y) {
            y = AveragePool<kernel_shape=[3,3], pads=[1,1,1,1]>(x)
          }
        becomes: AveragePool(Pad(x, _), kernel_shape=[3, 3]) / _
      - given: |
          (float[1,2,6] x) => (float[1,2,4] y) {
            y = AveragePool<kernel_shape=[3], strides=[2], pads=[1,1], ceil_mode=1,
                            count_include_pad=1>(x)
          }
        becomes: AveragePool(Pad(x, _), kernel_shape=[3], strides=[2]) / _
      - given: (float[1,2,5] x) => (float[1,2,4] y) { y = MaxPool<kernel_shape=[2]>(x) }
        unchanged: true

  - id: nearest-as-asymmetric
    why: At whole scales, the pixel nearest to a centre is the one that rounding down gives.
    opset: ">=11"
    match: |
      y = Resize(x, _?, scales?, sizes?, mode="nearest", coordinate_transformation_mode=mapping,
                 nearest_mode=rounding, cubic_coeff_a=_)
    where:
      - not supported(y) and mapping in ["half_pixel", "pytorch_half_pixel"]
      - rounding in ["round_prefer_floor", "round_prefer_ceil"]
      - >
        all(0 < new and new % old == 0 for old, new in zip(x.shape, sizes.value)) if sizes
        else all(scale >= 1 and scale % 1 == 0 for scale in scales.value)
    rewrite: |
      Resize(x, tensor([], float32), tensor([], float32) if sizes else scales, sizes, mode="nearest",
             coordinate_transformation_mode="asymmetric", nearest_mode="floor")
    examples:
      - given: (float[1,N] x) => (float[1,?] y) <float[2] s = {1, 3}> { y = Resize(x, , s) }
        becomes: Resize(x, *_, coordinate_transformation_mode="asymmetric", nearest_mode="floor")
      - given: (float[1,4] x) => (float[1,6] y) <float[2] s = {1, 1.5}> { y = Resize(x, , s) }
        unchanged: true

  - id: resize-1d-as-2d
    why: A line is an image of one row.
    fidelity: rounding
    opset: ">=13"
    match: |
      y = Resize(x, _?, scales?, sizes?, mode=mode, coordinate_transformation_mode=mapping,
                 nearest_mode=rounding, cubic_coeff_a=_)
    where:
      - not supported(y) and x.rank == 3 and mode != "cubic" and mapping != "tf_crop_and_resize"
      - sizes.value[:2] == x.shape[:2] if sizes else scales.value[:2] == [1, 1]
    rewrite: |
      given = sizes or scales
      wanted = Concat(Slice(given, [0], [2]), tensor([1], given.dtype), Slice(given, [2], [3]), axis=0)
      Squeeze(Resize(Unsqueeze(x, axes=[2]), none, none if sizes else wanted, sizes and wanted,
                     mode=mode, coordinate_transformation_mode=mapping, nearest_mode=rounding),
              axes=[2])
    examples:
      - given: |
          (float[1,2,3] x) => (float[1,2,6] y) <float[3] s = {1, 1, 2}> {
            y = Resize<mode="linear">(x, , s)
          }
        becomes: Squeeze(Resize(Unsqueeze(x, axes=[2]), *_, **_), axes=[2])
      - given: (float[1,2,3] x) => (float[1,4,3] y) <float[3] s = {1, 2, 1}> { y = Resize(x, , s) }
        unchanged: true

  - id: stepped-slice-as-reshape
    why: With the rows in groups as long as the step, the first of each group is a plain Slice.
    match: y = Slice(x, starts=[start], ends=[_], axes=[a], steps=[step])
    let:
      size: x.shape[a]
      first: max(start + size, 0) if start < 0 else start
      length: y.shape[a] * step
      # The groups start earlier if they would end beyond the input.
      early: min(max(first + length - size, 0), first)
      missing: first - early + length - size
    where: not supported(y) and step > 1 and static(x.shape, y.shape, first) and prod(y.shape) > 0
    rewrite: |
      rows = rows_of(x, a, first - early, min(first - early + length, size))
      whole = Concat(rows, rows_of(x, a, 0, missing), axis=a) if missing > 0 else rows
      groups = Reshape(whole, shape=[1, prod(y.shape[:a + 1]), step, prod(y.shape[a + 1:])])
      (rows_of(x, a, first, first + 1) if y.shape[a] == 1
       else Reshape(rows_of(groups, 2, early, early + 1), shape=y.shape))
    examples:
      - given: |
          (float[2,6] x) => (float[2,3] y) <int64[1] one = {1}, int64[1] e = {9}, int64[1] t = {2}> {
            y = Slice(x, one, e, one, t)
          }
        becomes: Slice(Reshape(x, shape=[1, 6, 2, 1]), starts=[1], ends=[2], axes=[2])
      - given: |
          (float[7] x) => (float[3] y) <int64[1] zero = {0}, int64[1] e = {9}, int64[1] t = {3}> {
            y = Slice(x, zero, e, zero, t)
          }
        becomes: Concat(x, _, axis=0)
      - given: (float[7] x) => (float[3] y) <int64[1] s = {0}, int64[1] e = {3}> { y = Slice(x, s, e) }
        unchanged: true

  - id: instance-norm-1d-as-2d
    why: A line is an image of one column.
    fidelity: rounding
    priority: 1
    match: y = InstanceNormalization(x, scale, bias, **attrs)
    where: not supported(y) and x.rank == 3 and const(scale, bias)
    rewrite: Squeeze(InstanceNormalization(Unsqueeze(x, axes=[3]), scale, bias, **attrs), axes=[3])
    examples:
      - given: |
          (float[1,1,9] x) => (float[1,1,9] y) <float[1] s = {2}> { y = InstanceNormalization(x, s, s) }
        becomes: InstanceNormalization(Unsqueeze(x, axes=[3]), _, _)
      - given: (float[1,1,9] x, float[1] s) => (float[1,1,9] y) { y = InstanceNormalization(x, s, s) }
        unchanged: true

  - id: volume-pool-as-image-pool
    why: Two of the three axes can be one.
    fidelity: rounding
    for: [{Op: GlobalAveragePool}, {Op: GlobalMaxPool}]
    match: y = $Op(x)
    where: not supported(y) and x.rank == 5 and static(x.shape[1:]) and min(x.shape[1:]) > 0
    rewrite: Unsqueeze($Op(Reshape(x, shape=x.shape[:3] + [prod(x.shape[3:])])), axes=[4])
    examples:
      - given: (float[N,2,2,3,4] x) => (float[N,2,1,1,1] y) { y = GlobalAveragePool(x) }
        becomes: Unsqueeze(GlobalAveragePool(Reshape(x, _)), axes=[4])
      - given: (float[N,2,3,4] x) => (float[N,2,1,1] y) { y = GlobalAveragePool(x) }
        unchanged: true

  - id: pool-3d-as-2d
    why: A window of a volume is one of each slice, and then one along the slices.
    fidelity: rounding
    priority: -1
    match: |
      y = Pool(x, kernel_shape=kernel, strides=strides, pads=p, count_include_pad=counts, storage_order=_)
    where:
      - not supported(y) and x.rank == 5 and is_wide(x) and static(x.shape[1:], y.shape[1:])
      - min(x.shape[1:] + y.shape[1:]) > 0 and all(0 <= pad < k for pad, k in zip(p, kernel * 2))
    rewrite: |
      channels, depth, height, width = x.shape[1:]
      slices = Pool(Reshape(x, tensor([0, channels * depth, height, width], int64)), kernel_shape=kernel[1:],
                    strides=strides[1:], pads=p[1:3] + p[4:], count_include_pad=counts)
      pooled = Pool(Reshape(slices, tensor([0, channels, depth, prod(y.shape[3:])], int64)),
                    kernel_shape=[kernel[0], 1], strides=[strides[0], 1], pads=[p[0], 0, p[3], 0],
                    count_include_pad=counts)
      Reshape(pooled, tensor([0] + y.shape[1:], int64))
    examples:
      - given: |
          (float[N,2,4,3,5] x) => (float[N,2,2,3,2] y) {
            y = AveragePool<kernel_shape=[3,2,2], strides=[2,1,2], pads=[1,0,0,0,1,0]>(x)
          }
        becomes: AveragePool(Reshape(AveragePool(_, kernel_shape=[2, 2], **_), _), kernel_shape=[3, 1], **_)
      - given: (float[1,1,2,2,2] x) => (float[1,1,1,1,1] y) { y = MaxPool<kernel_shape=[2,2,2]>(x) }
        becomes: MaxPool(Reshape(MaxPool(_, **_), _), kernel_shape=[2, 1])
      - given: (float[1,1,2,2] x) => (float[1,1,1,1] y) { y = MaxPool<kernel_shape=[2,2]>(x) }
        unchanged: true
