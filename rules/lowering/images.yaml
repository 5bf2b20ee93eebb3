# Layers of one spatial axis as layers of two, and Resize from a Gather or a MatMul for each axis.
version: 1
use: ["builtin:lowering/indexing.yaml", "builtin:lowering/steps.yaml"]

ops:
  Pool: [AveragePool, MaxPool]

patterns:
  # A Resize that works on each axis by itself.
  resized(x, scales, sizes, mode, how, rounding, a, excludes): >
    Resize(x, _?, scales?, sizes?, mode=mode, coordinate_transformation_mode=how,
           nearest_mode=rounding, cubic_coeff_a=a, exclude_outside=excludes)

functions:
  as_image(x): Unsqueeze(x, axes=[2])
  changed_axes(x, scales, sizes): >
    [axis for axis in range(x.rank)
     if not provable(sizes.value[axis] == x.shape[axis] if sizes else scales.value[axis] == 1)]
  are_resizable(x, y, axes, how): >
    len(axes) > 0 and how in ["half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric"]
    and all(static(x.shape[axis], y.shape[axis]) and 0 < x.shape[axis] <= 512
            and y.shape[axis] > 0 and y.shape[axis] != x.shape[axis] for axis in axes)
  # What the Resize makes of each row of a constant, by its own arithmetic along that axis.
  resized_rows(rows, axis, y, scales, mode, how, rounding, a, excludes): >
    Resize(rows, tensor([], float32), tensor([1, scales.value[axis]] if scales else [], float32),
           none if scales else [rows.shape[0], y.shape[axis]], mode=mode, nearest_mode=rounding,
           coordinate_transformation_mode=how, cubic_coeff_a=a, exclude_outside=excludes)

rules:
  - id: conv-1d-as-2d
    why: A line is an image of one row.
    fidelity: rounding
    priority: -1
    for:
      - {Op: Conv, more: group=group, same: group=group}
      - Op: ConvTranspose
        more: group=group, output_padding=[extra]
        same: group=group, output_padding=[0, extra]
    match: |
      y = $Op(x, w, b?, strides=[stride], dilations=[gap], pads=[front, back], kernel_shape=_,
              $more)
    where: not supported(y) and not is_quantized(w)
    rewrite: |
      Squeeze($Op(as_image(x), as_image(w), b, strides=[1, stride], dilations=[1, gap],
                  pads=[0, front, 0, back], kernel_shape=[1, w.shape[2]], $same), axes=[2])
    examples:
      - given: (float[N,2,5] x, float[3,2,2] w) => (float[N,3,5] y) { y = Conv<pads=[1,0]>(x, w) }
        becomes: Squeeze(Conv(Unsqueeze(x, axes=[2]), _, pads=[0, 1, 0, 0]), axes=[2])
      - given: |
          (float[N,2,3] x, float[2,1,2] w) => (float[N,1,7] y) {
            y = ConvTranspose<strides=[2], output_padding=[1]>(x, w)
          }
        becomes: ConvTranspose(_, _, strides=[1, 2], output_padding=[0, 1])
      - given: (float[N,2,3,3] x, float[1,2,1,1] w) => (float[N,1,3,3] y) { y = Conv(x, w) }
        unchanged: true

  - id: pool-1d-as-2d
    why: A line is an image of one row.
    fidelity: rounding
    priority: -1
    match: |
      y = Pool(x, kernel_shape=[size], strides=[stride], dilations=[1], pads=[front, back],
               auto_pad="NOTSET", **attrs)
    where: not supported(y) and is_usual_float(x)
    rewrite: |
      Squeeze(Pool(as_image(x), kernel_shape=[1, size], strides=[1, stride],
                   pads=[0, front, 0, back], **attrs), axes=[2])
    examples:
      - given: |
          (float[N,2,6] x) => (float[N,2,3] y) {
            y = MaxPool<kernel_shape=[2], strides=[2]>(x)
          }
        becomes: MaxPool(Unsqueeze(x, axes=[2]), kernel_shape=[1, 2], strides=[1, 2])
      - given: (float[N,2,3,3] x) => (float[N,2,2,2] y) { y = MaxPool<kernel_shape=[2,2]>(x) }
        unchanged: true

  - id: resize-as-gathers
    why: Along each axis, a new pixel is a fixed one of the old.
    opset: ">=11"
    priority: -1
    match: y = resized(x, scales, sizes, "nearest", how, rounding, a, excludes)
    let:
      axes: changed_axes(x, scales, sizes)
    where: not supported(y) and not const(x) and are_resizable(x, y, axes, how)
    rewrite: |
      result = x
      for axis in axes:
        places = resized_rows(tensor([range(x.shape[axis])], float32), axis, y,
                              none if sizes else scales, "nearest", how, rounding, a, excludes)
        result = Gather(result, Cast(Squeeze(places, axes=[0]), to=int64), axis=axis)
      result
    examples:
      - given: |
          (float[N,1,2,3] x) => (float[N,1,4,2] y) <float[4] s = {1, 1, 2, 0.75}> {
            y = Resize(x, , s)
          }
        becomes: Gather(Gather(x, [0, 0, 1, 1], axis=2), _, axis=3)
      - given: (float[1,N] x) => (float[1,?] y) <float[2] s = {1, 2}> { y = Resize(x, , s) }
        unchanged: true

  - id: resize-as-matmuls
    why: Along each axis, a new pixel is a fixed sum of the old ones.
    fidelity: finite
    opset: ">=11"
    priority: -1
    match: y = resized(x, scales, sizes, mode, how, rounding, a, excludes)
    let:
      axes: changed_axes(x, scales, sizes)
    where:
      - not supported(y) and x.dtype == float32 and not const(x)
      - are_resizable(x, y, axes, how)
    rewrite: |
      result = x
      for axis in axes:
        matrix = resized_rows(identity(x.shape[axis], float32), axis, y,
                              none if sizes else scales, mode, how, rounding, a, excludes)
        result = along_axis(result, axis, matrix)
      result
    examples:
      - given: |
          (float[N,1,2,2] x) => (float[N,1,2,4] y) <float[4] s = {1, 1, 1, 2}> {
            y = Resize<mode="linear">(x, , s)
          }
        becomes: MatMul(x, [[1, 0.75, 0.25, 0], [0, 0.25, 0.75, 1]])
      - opset: 11
        given: |
          (float[1,2,4,3] x) => (float[1,2,3,5] y) <float[0] no = {}, int64[4] s = {1, 2, 3, 5}> {
            y = Resize<mode="cubic", coordinate_transformation_mode="align_corners">(x, no, no, s)
          }
        becomes: MatMul(Transpose(MatMul(_, _), **_), _)
      - given: |
          (float[1,N] x) => (float[1,?] y) <float[2] s = {1, 2}> {
            y = Resize<mode="linear">(x, , s)
          }
        unchanged: true
