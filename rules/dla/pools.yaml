# Pools whose windows are wider than the DLA's 8.
version: 1
use: ["builtin:dla/adapters.yaml", "builtin:lowering/indexing.yaml"]

ops:
  Pool: [AveragePool, MaxPool]

functions:
  # The mean of whole numbers may be whole, and a mean of rounded means just less.
  can_regroup(y): made_by(y) == "MaxPool" or not is_thresholded(y)
  # A stride is idle where there is only one window.
  steps(y, kernel, strides): >
    [k if provable(count == 1) else stride
     for count, k, stride in zip(y.shape[2:], kernel, strides)]
  # The widest tile that both the window and its step are made of, if it has to be cut.
  tile(k, step): 1 if k <= 8 else max([n for n in range(1, 9) if k % n == 0 and step % n == 0])
  # How many elements of each window lie in the data, and not in the padding.
  coverage(size, count, k, stride, front): >
    [min(i * stride - front + k, size) - max(i * stride - front, 0) for i in range(count)]
  # From opset 19, ONNX Runtime 1.24 counts no more padding at the bottom than there is on the left.
  is_undisputed(pads, counts_padding): not counts_padding or pads[2] <= pads[1]
  # A row for each window, with its weights for all the elements of the axis.
  window_weights(size, count, k, stride, front, counts_padding): >
    [[0] * max(i * stride - front, 0) + [1 / (k if counts_padding else n)] * n
     + [0] * max(size - (i * stride - front + k), 0)
     for i, n in enumerate(coverage(size, count, k, stride, front))]

rules:
  - id: dla-pool-in-tiles
    why: The windows are made of whole tiles, which can be pooled first.
    fidelity: rounding
    match: y = Pool(x, kernel_shape=kernel, strides=strides, count_include_pad=_)
    let:
      tiles: "[tile(k, step) for k, step in zip(kernel, steps(y, kernel, strides))]"
    where: is_image(x) and max(tiles) > 1 and can_regroup(y)
    rewrite: |
      Pool(Pool(x, kernel_shape=tiles, strides=tiles),
           kernel_shape=[k // n for k, n in zip(kernel, tiles)],
           strides=[size // n - k // n + 1 if provable(count == 1) else stride // n
                    for size, count, k, stride, n
                    in zip(x.shape[2:], y.shape[2:], kernel, strides, tiles)])
    examples:
      - why: A column is left over, and a stride of 1 would make a second window of it.
        given: |
          (float[1,1,14,4] x) => (float[1,1,1,1] y) {
            y = AveragePool<kernel_shape=[14,3], strides=[2,2]>(x)
          }
        becomes: AveragePool(AveragePool(x, **_), kernel_shape=[2, 3], strides=[1, 2])
      - given: (float[1,1,14,3] x) => (float[1,1,1,1] y) { y = AveragePool<kernel_shape=[14,3]>(x) }
        becomes: >
          AveragePool(AveragePool(x, kernel_shape=[7, 1], strides=[7, 1]), kernel_shape=[2, 3])
      - why: The windows overlap.
        given: (float[1,1,15,1] x) => (float[1,1,2,1] y) { y = MaxPool<kernel_shape=[14,1]>(x) }
        unchanged: true

  - id: dla-pool-in-padded-tiles
    why: A window over a whole axis is made of tiles once the first is padded.
    fidelity: rounding
    match: y = Pool(x, kernel_shape=kernel, strides=strides, count_include_pad=_)
    let:
      axis: "[i for i in [0, 1] if kernel[i] > 8 and provable(kernel[i] == x.shape[2 + i])][0]"
      tiles: with_size([1, 1], axis, 8)
      count: (kernel[axis] + 7) // 8
      averages: made_by(y) == "AveragePool"
    where: is_image(x) and static(axis) and can_regroup(y)
    rewrite: |
      tiled = Pool(x, kernel_shape=tiles, strides=tiles, count_include_pad=1 if averages else none,
                   pads=with_size([0, 0, 0, 0], axis, 8 * count - kernel[axis]))
      pooled = Pool(tiled, kernel_shape=with_size(kernel, axis, count),
                    strides=with_size(strides, axis, 1))
      pooled * (8 * count / kernel[axis]) if averages else pooled
    examples:
      - given: (float[1,2,11,1] x) => (float[1,2,1,1] y) { y = AveragePool<kernel_shape=[11,1]>(x) }
        becomes: >
          AveragePool(AveragePool(x, pads=[5, 0, 0, 0], **_), kernel_shape=[2, 1]) * ~(16 / 11)
      - given: (float[1,2,1,11] x) => (float[1,2,1,1] y) { y = MaxPool<kernel_shape=[1,11]>(x) }
        becomes: MaxPool(MaxPool(x, pads=[0, 5, 0, 0], **_), kernel_shape=[1, 2])
      - given: (float[1,1,12,1] x) => (float[1,1,2,1] y) { y = MaxPool<kernel_shape=[11,1]>(x) }
        unchanged: true

  - id: dla-max-pool-overlapping
    why: The largest of a window is the largest of the narrower windows that it covers.
    match: MaxPool(x, kernel_shape=kernel, strides=strides, pads=p)
    let:
      first: "[8 if k > 8 else 1 for k in kernel]"
      early: "[min(pad, k - 1) for pad, k in zip(p, first + first)]"
    where:
      - is_image(x) and 8 < max(kernel) <= 256
      - all(x.shape[2 + i] + p[i] + p[2 + i] >= kernel[i] for i in [0, 1])
    rewrite: |
      MaxPool(MaxPool(x, kernel_shape=first, pads=early), strides=strides,
              kernel_shape=[k - n + 1 for k, n in zip(kernel, first)],
              pads=[pad - done for pad, done in zip(p, early)])
    examples:
      - given: |
          (float[1,1,9,9] x) => (float[1,1,9,9] y) {
            y = MaxPool<kernel_shape=[9,9], pads=[4,4,4,4]>(x)
          }
        becomes: MaxPool(MaxPool(x, kernel_shape=[8, 8], pads=[4, 4, 4, 4]), kernel_shape=[2, 2])
      - given: (float[1,1,9,9] x) => (float[1,1,2,2] y) { y = MaxPool<kernel_shape=[8,8]>(x) }
        unchanged: true

  - id: dla-average-pool-as-conv
    why: A Conv of each channel by itself, down and then across, has windows of up to 32.
    fidelity: rounding
    match: >
      y = AveragePool(x, kernel_shape=kernel, strides=strides, pads=p, count_include_pad=counts)
    let:
      depth: x.shape[1]
    where:
      - is_image(x) and static(x.shape[1:]) and depth <= max_size
      - prod(y.shape[2:]) <= 2 ** 20 and can_regroup(y)
      - 8 < max(kernel) <= 32 and min(y.shape[2:]) > 0 and is_undisputed(p, counts == 1)
    rewrite: |
      down = Conv(x, filled([depth, 1, kernel[0], 1], 1 / kernel[0], x.dtype), group=depth,
                  strides=[strides[0], 1], pads=[p[0], 0, p[2], 0])
      mean = Conv(down, filled([depth, 1, 1, kernel[1]], 1 / kernel[1], x.dtype), group=depth,
                  strides=[1, strides[1]], pads=[0, p[1], 0, p[3]])
      covered = [coverage(x.shape[2 + i], y.shape[2 + i], kernel[i], strides[i], p[i])
                 for i in [0, 1]]
      (mean if counts == 1 or max(p) == 0
       else mean * [[[[prod(kernel) / (rows * columns) for columns in covered[1]]
                      for rows in covered[0]]]])
    examples:
      - why: The padding does not count, so the edges are scaled up.
        given: |
          (float[1,2,9,2] x) => (float[1,2,9,2] y) {
            y = AveragePool<kernel_shape=[9,1], pads=[4,0,4,0]>(x)
          }
        becomes: Conv(Conv(x, _, group=2, pads=[4, 0, 4, 0]), _, group=2) * _
      - given: (float[1,1,34,1] x) => (float[1,1,2,1] y) { y = AveragePool<kernel_shape=[33,1]>(x) }
        unchanged: true
      - why: The runtime and the specification count this padding differently.
        given: |
          (float[1,1,1,1] x) => (float[1,1,1,1] y) {
            y = AveragePool<kernel_shape=[9,1], pads=[4,0,4,0], count_include_pad=1>(x)
          }
        unchanged: true

  - id: dla-average-pool-as-matrix
    why: Along one axis, windows of any width are the rows of a matrix.
    fidelity: finite
    match: >
      y = AveragePool(x, kernel_shape=kernel, strides=strides, pads=p, count_include_pad=counts)
    let:
      axes: "[i for i in [0, 1] if kernel[i] > 1 or strides[i] > 1]"
    where:
      - is_image(x) and max(kernel) > 32 and static(x.shape[2:], y.shape[2:])
      - are_below(p, kernel + kernel) and is_undisputed(p, counts == 1) and can_regroup(y)
      - all(is_affordable(y.shape[2 + i], x.shape[2 + i]) for i in axes)
      - all(x.shape[2 + i] + p[i] + p[2 + i] >= kernel[i] for i in axes)
    rewrite: |
      mean = x
      for i in axes:
        rows = window_weights(x.shape[2 + i], y.shape[2 + i], kernel[i], strides[i], p[i],
                              counts == 1)
        mean = mixed(mean, to_channels(2 + i), tensor(rows, x.dtype))
      mean
    examples:
      - given: |
          (float[1,1,34,2] x) => (float[1,1,3,1] y) {
            y = AveragePool<kernel_shape=[33,2], strides=[2,1], pads=[3,0,1,0]>(x)
          }
        becomes: Transpose(Conv(_, [[[[0.5]], [[0.5]]]]), perm=[0, 3, 2, 1])
      - given: (float[1,1,H,1] x) => (float[1,1,?,1] y) { y = AveragePool<kernel_shape=[33,1]>(x) }
        unchanged: true
