# Ops that read an image at other places or in windows, which older opsets lack.
version: 1
use: builtin:lowering/steps.yaml

functions:
  # Keys' kernel, at a distance up to 1, and between 1 and 2.
  cubic_near(d, a): ((a + 2) * d - (a + 3)) * d * d + 1
  cubic_far(d, a): ((a * d - 5 * a) * d + 8 * a) * d - 4 * a

  # From between -1 and 1 to pixels.
  in_pixels(v, size, is_aligned): >
    (v + 1) / 2 * (size - 1) if is_aligned else ((v + 1) * size - 1) / 2
  # The pixels that a coordinate reads, each with its weight.
  taps(at, mode): |
    low = Floor(at)
    d = at - low
    ([[Round(at), none]] if mode == "nearest"
     else [[low, 1 - d], [low + 1, d]] if mode in ["linear", "bilinear"]
     else [[low - 1, cubic_far(d + 1, -0.75)], [low, cubic_near(d, -0.75)],
           [low + 1, cubic_near(1 - d, -0.75)], [low + 2, cubic_far(2 - d, -0.75)]])
  reflected(pixel, size, is_aligned): |
    period = Max(2 * size - 2, 1) if is_aligned else 2 * size
    turn = pixel - Floor(pixel / period) * period
    Min(turn, period - turn if is_aligned else period - 1 - turn)
  # Under "zeros", the image has a border of them.
  index_of(pixel, size, padding, is_aligned): >
    Cast(reflected(pixel, size, is_aligned) if padding == "reflection"
         else Min(Max(pixel, 0), size - 1) if padding == "border"
         else Min(Max(pixel + 1, 0), size + 1), to=int64)
  # So many coordinates between -1 and 1, with so many axes of size 1 after theirs. A single one
  # at an aligned corner is 1, as in ONNX Runtime.
  coordinates(count, trailing, dtype, is_aligned): |
    steps = Cast(counting(count, trailing), to=dtype)
    size = Cast(count, to=dtype)
    1 - 2 * (size - 1 - steps) / Max(size - 1, 1) if is_aligned else (2 * steps + 1) / size - 1

  # The matrix that resizes an axis from `size` to `new`, with a kernel as wide as a new pixel.
  smoothing(size, new, scale, mode, a, excludes): |
    width = max(1 / scale, 1)
    margin = 0 if excludes else 2 * (size // new + 2)
    pixels = counting(tensor(size + 2 * margin, int64), 0) - margin
    centres = (Cast(counting(tensor(new, int64), 1), to=float32) + 0.5) / scale
    d = Abs(Cast(pixels, to=float32) + 0.5 - centres) / width
    weights = (Relu(1 - d) if mode == "linear"
               else Where(Less(d, 1), cubic_near(d, a), Where(Less(d, 2), cubic_far(d, a), 0)))
    # What lies outside counts for the pixel at the edge.
    edges = Equal(Unsqueeze(Min(Max(pixels, 0), size - 1), axes=[1]),
                  counting(tensor(size, int64), 0))
    shares = weights / ReduceSum(weights, axes=[1])
    Transpose(shares if excludes else MatMul(shares, Cast(edges, to=float32)))

  # The sum of each window of each channel.
  window_sums(x, kernel, strides, gaps, pads): >
    Conv(x, Expand(tensor(1, x.dtype), [x.shape[1], 1] + kernel), group=x.shape[1], strides=strides,
         dilations=gaps, pads=pads)
  # The padding at the back with which rounding down gives as many windows as rounding up.
  rounded_up(pads, kernel, strides, gaps): >
    pads[:len(kernel)]
    + [min(back + stride, (k - 1) * gap + 1) - 1
       for back, stride, k, gap in zip(pads[len(kernel):], strides, kernel, gaps)]
  # A Conv refuses a window that is larger than its input, and a pool does not.
  has_windows(x, kernel, gaps, pads): >
    is_usual_float(x) and static(x.shape[1:]) and not provable(prod(x.shape) == 0)
    and all(size + front + back > (k - 1) * gap
            for size, front, back, k, gap in zip(x.shape[2:], pads[:len(kernel)],
                                                 pads[len(kernel):], kernel, gaps))
  around_image(pads): "[0, 0] + pads[:len(pads) // 2] + [0, 0] + pads[len(pads) // 2:]"

rules:
  - id: grid-sample-as-gathers
    why: Each result is a weighted sum of the pixels around its coordinates.
    fidelity: rounding
    opset: ">=16"
    match: y = GridSample(x, grid, mode=mode, padding_mode=padding, align_corners=is_aligned)
    let:
      count: x.rank - 2
    where:
      - not supported(y) and 1 <= count <= 3 and is_float(x.dtype)
      - not provable(prod(x.shape) == 0)
    rewrite: |
      wide = widened(x)
      framed = Pad(wide, around_image([1] * 2 * count)) if padding == "zeros" else wide
      image = Transpose(framed, perm=[0] + range(2, x.rank) + [1])
      # Each has the indices of one pixel, and the factors of its weight.
      corners = [[[], []]]
      for axis in range(count):
        size = Cast(size_of(x, 2 + axis), to=wide.dtype)
        at = in_pixels(as_type(Gather(grid, [count - 1 - axis], axis=-1), wide.dtype), size,
                       is_aligned)
        reads = [[index_of(pixel, size, padding, is_aligned), weight]
                 for pixel, weight in taps(at, mode)]
        corners = [[indices + [place], weights + ([weight] if weight else [])]
                   for indices, weights in corners for place, weight in reads]
      terms = []
      for indices, weights in corners:
        term = GatherND(image, Concat(*indices, axis=-1), batch_dims=1)
        for weight in weights:
          term = term * weight
        terms = terms + [term]
      total = Sum(*terms) if len(terms) > 1 else terms[0]
      as_type(Transpose(total, perm=[0, x.rank - 1] + range(1, x.rank - 1)), x.dtype)
    examples:
      - given: (float[2,2,3,4] x, float[2,3,2,2] g) => (float[2,2,3,2] y) { y = GridSample(x, g) }
        becomes: Transpose(Sum(GatherND(*_, batch_dims=1) * _ * _, _, _, _), perm=[0, 3, 1, 2])
      - given: (float[1,1,0,4] x, float[1,3,2,2] g) => (float[1,1,3,2] y) { y = GridSample(x, g) }
        unchanged: true

  - id: affine-grid-written-out
    why: That is its definition.
    fidelity: rounding
    opset: ">=20"
    match: y = AffineGrid(theta, size, align_corners=is_aligned)
    let:
      count: size.shape[0] - 2
    where:
      - not supported(y) and is_wide(theta) and count in [2, 3]
      - theta.shape[1:] == [count, count + 1] and not provable(theta.shape[0] != size.value[0])
    rewrite: |
      columns = [Unsqueeze(Gather(theta, i, axis=2), axes=range(1, count + 1))
                 for i in range(count + 1)]
      total = columns[count]
      for i in range(count):
        total = total + columns[i] * coordinates(Gather(size, count + 1 - i), i + 1, theta.dtype,
                                                 is_aligned)
      total
    examples:
      - given: |
          (float[2,2,3] t) => (float[2,3,4,2] y) <int64[4] s = {2, 1, 3, 4}> {
            y = AffineGrid(t, s)
          }
        becomes: _ + _ * [[-0.75], [-0.25], [0.25], [0.75]]
      - given: |
          (float16[2,2,3] t) => (float16[2,3,4,2] y) <int64[4] s = {2, 1, 3, 4}> {
            y = AffineGrid(t, s)
          }
        unchanged: true

  - id: resize-symmetric-as-half-pixel
    why: The two differ only where a new size has been rounded.
    fidelity: rounding
    opset: ">=19"
    match: |
      y = Resize(x, _?, scales?, sizes?, coordinate_transformation_mode="half_pixel_symmetric",
                 axes=named, keep_aspect_ratio_policy="stretch", **attrs)
    where:
      - not supported(y) and named == range(x.rank) and is_float(x.dtype)
      - >
        sizes is not none or all(scale % 1 == 0 or size * scale % 1 == 0
                                 for size, scale in zip(x.shape, scales.value))
    rewrite: Resize(x, none, none if sizes else scales, sizes, **attrs)
    examples:
      - given: |
          (float[N,4] x) => (float[N,6] y) <float[2] s = {1, 1.5}> {
            y = Resize<mode="linear", coordinate_transformation_mode="half_pixel_symmetric">(x, , s)
          }
        becomes: Resize(x, none, _, mode="linear")
      - given: |
          (float[N,3] x) => (float[N,4] y) <float[2] s = {1, 1.5}> {
            y = Resize<mode="linear", coordinate_transformation_mode="half_pixel_symmetric">(x, , s)
          }
        unchanged: true

  - id: antialias-as-matmuls
    why: Along each axis, a new pixel is a fixed sum of the old ones.
    fidelity: finite
    opset: ">=18"
    match: |
      y = Resize(x, _?, scales?, sizes?, antialias=1, mode=mode, cubic_coeff_a=a,
                 exclude_outside=excludes, coordinate_transformation_mode=how, nearest_mode=_)
    let:
      axes: >
        [axis for axis in range(x.rank)
         if not provable(sizes.value[axis] == x.shape[axis] if sizes else scales.value[axis] == 1)]
    where:
      - not supported(y) and x.dtype == float32 and mode in ["linear", "cubic"] and len(axes) > 0
      - >
        all(static(x.shape[axis], y.shape[axis]) and 0 < x.shape[axis] != y.shape[axis] > 0
            for axis in axes)
      - >
        how == "half_pixel" or (how == "pytorch_half_pixel"
                                and all(y.shape[axis] > 1 for axis in axes))
    rewrite: |
      result = x
      for axis in axes:
        scale = y.shape[axis] / x.shape[axis] if sizes else scales.value[axis]
        matrix = smoothing(x.shape[axis], y.shape[axis], scale, mode, a, excludes)
        result = along_axis(result, axis, matrix)
      result
    examples:
      - given: |
          (float[1,2,7,5] x) => (float[1,2,3,8] y) <int64[4] s = {1, 2, 3, 8}> {
            y = Resize<mode="cubic", antialias=1>(x, , , s)
          }
        becomes: MatMul(Transpose(MatMul(_, _), **_), _)
      - given: |
          (float[1,1,H,4] x) => (float[1,1,2,2] y) <int64[4] s = {1, 1, 2, 2}> {
            y = Resize<mode="linear", antialias=1>(x, , , s)
          }
        unchanged: true

  - id: col2im-as-gather
    why: Each pixel is the sum of one element for each place in the block, or of none.
    fidelity: rounding
    opset: ">=18"
    match: y = Col2Im(x, image_shape=image, block_shape=block, strides=s, dilations=d, pads=p)
    let:
      count: len(image)
      strides: s if provable(len(s) == count) else [1] * count
      gaps: d if provable(len(d) == count) else [1] * count
      pads: p if provable(len(p) == 2 * count) else [0] * 2 * count
      blocks: >
        [(image[i] + pads[i] + pads[count + i] - gaps[i] * (block[i] - 1) - 1) // strides[i] + 1
         for i in range(count)]
      length: prod(block) * prod(blocks)
    where:
      - not supported(y) and is_wide(x) and static(x.shape[1]) and min(blocks + block) > 0
      - x.shape[1] > 0 and x.shape[1] % prod(block) == 0 and x.shape[2] == prod(blocks)
    rewrite: |
      places = tensor(0, int64)
      for i in range(count):
        inner = counting(tensor(block[i], int64), 2 * count - 1 - i)
        start = counting(tensor(image[i], int64), count - 1 - i) + pads[i] - inner * gaps[i]
        which = start / strides[i]
        is_there = And(Equal(Mod(start, strides[i]), 0),
                       And(Greater(start, -1), Less(which, blocks[i])))
        place = inner * (prod(block[i + 1:]) * prod(blocks)) + which * prod(blocks[i + 1:])
        places = places + Where(is_there, place, length)
      # The last element is a zero, for the places that no block covers.
      rows = Pad(Reshape(x, shape=[0, x.shape[1] // prod(block), length]), [0, 0, 0, 0, 0, 1])
      ReduceSum(Gather(rows, Min(places, length), axis=2), axes=range(2, 2 + count), keepdims=0)
    examples:
      - given: |
          (float[N,8,6] x) => (float[N,2,4,4] y)
          <int64[2] image = {4, 4}, int64[2] block = {2, 2}> {
            y = Col2Im<strides=[2,1], pads=[0,0,1,0]>(x, image, block)
          }
        becomes: ReduceSum(Gather(_, _, axis=2), axes=[2, 3], keepdims=0)
      - given: |
          (float[1,4,1] x, int64[2] image) => (float[1,1,?,?] y) <int64[2] block = {2, 2}> {
            y = Col2Im(x, image, block)
          }
        unchanged: true

  - id: counted-padding-as-pad
    why: Padding that counts can be part of the input, and what ceil_mode adds then does not count.
    fidelity: rounding
    opset: ">=19"
    match: |
      y = AveragePool(x, kernel_shape=kernel, strides=strides, pads=p, ceil_mode=1,
                      count_include_pad=1)
    where:
      - not supported(y) and not provable(prod(x.shape) == 0)
      # No window may start in the padding.
      - >
        all(back == 0 or back + stride <= k
            for back, stride, k in zip(p[len(kernel):], strides, kernel))
    rewrite: |
      AveragePool(Pad(x, around_image(p)) if max(p) > 0 else x,
                  kernel_shape=kernel, strides=strides, ceil_mode=1)
    examples:
      - given: |
          (float[N,2,6] x) => (float[N,2,4] y) {
            y = AveragePool<kernel_shape=[3], strides=[2], pads=[1,1], ceil_mode=1,
                            count_include_pad=1>(x)
          }
        becomes: AveragePool(Pad(x, [0, 0, 1, 0, 0, 1]), kernel_shape=[3], strides=[2], ceil_mode=1)
      - given: |
          (float[N,2,6] x) => (float[N,2,4] y) {
            y = AveragePool<kernel_shape=[2], strides=[2], pads=[1,1], ceil_mode=1,
                            count_include_pad=1>(x)
          }
        unchanged: true

  - id: average-pool-as-conv
    why: A Conv with weights of 1 sums each window, and counts its elements too.
    fidelity: rounding
    opset: ">=19"
    match: |
      y = AveragePool(x, kernel_shape=kernel, strides=strides, dilations=gaps, pads=p,
                      ceil_mode=rounds_up, count_include_pad=counts)
    let:
      pads: rounded_up(p, kernel, strides, gaps) if rounds_up else p
    where:
      - not supported(y) and has_windows(x, kernel, gaps, pads)
      - max(gaps) > 1 or (rounds_up == 1 and counts == 1)
      - all(pad < k for pad, k in zip(p, kernel * 2))
    rewrite: |
      ones = Expand(tensor(1, float32), [1, 1] + x.shape[2:])
      counted = Pad(ones, around_image(p), 1) if counts else ones
      rest = [full - own for full, own in zip(pads, p)] if counts else pads
      sizes = Conv(counted, Expand(tensor(1, float32), [1, 1] + kernel), strides=strides,
                   dilations=gaps, pads=rest)
      as_type(window_sums(widened(x), kernel, strides, gaps, pads) / Max(sizes, 1), x.dtype)
    examples:
      - given: |
          (float[N,2,4] x) => (float[N,2,4] y) {
            y = AveragePool<kernel_shape=[2], dilations=[2], pads=[1,1]>(x)
          }
        becomes: Conv(x, _, group=2, dilations=[2], pads=[1, 1]) / [[[1, 2, 2, 1]]]
      - given: |
          (float[N,2,6] x) => (float[N,2,4] y) {
            y = AveragePool<kernel_shape=[3], strides=[2], pads=[1,1], ceil_mode=1,
                            count_include_pad=1>(x)
          }
        becomes: Conv(x, _, group=2, strides=[2], pads=[1, 2]) / _
      - given: (float[N,2,4] x) => (float[N,2,3] y) { y = AveragePool<kernel_shape=[2]>(x) }
        unchanged: true

  - id: lp-pool-as-conv
    why: A Conv with weights of 1 sums the powers in each window.
    fidelity: rounding
    opset: ">=18"
    match: |
      y = LpPool(x, kernel_shape=kernel, strides=strides, dilations=gaps, pads=pads,
                 ceil_mode=rounds_up, p=p)
    where:
      - not supported(y) and has_windows(x, kernel, gaps, pads)
      - p > 0 and (max(gaps) > 1 or rounds_up == 1)
      - all(pad < k for pad, k in zip(pads, kernel * 2))
    rewrite: |
      sums = window_sums(Abs(widened(x)) ** p, kernel, strides, gaps,
                         rounded_up(pads, kernel, strides, gaps) if rounds_up else pads)
      as_type(sums ** (1 / p), x.dtype)
    examples:
      - given: |
          (float[N,2,5] x) => (float[N,2,3] y) {
            y = LpPool<kernel_shape=[2], strides=[2], ceil_mode=1>(x)
          }
        becomes: Conv(Abs(x) ** 2, _, group=2, strides=[2], pads=[0, 1]) ** 0.5
      - given: (float[N,2,4] x) => (float[N,2,3] y) { y = LpPool<kernel_shape=[2]>(x) }
        unchanged: true
