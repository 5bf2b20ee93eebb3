# Square blocks of pixels that move into the channels, or into the batch.
version: 1
use: builtin:definitions.yaml

patterns:
  # The blocks of x, with the channels after the place in the block, or before it.
  unshuffled(x, blocks, p):
    match: |
      blocks = Reshape(x | reshaped(x | reshaped(x)), first, **_)
      y = Squeeze?(Reshape(Transpose(blocks, perm=p), last, **_), *_, **_)
    let:
      size: blocks.shape[3]
      grid: "[x.shape[2] // size, x.shape[3] // size]"
    where:
      - p in [[0, 3, 5, 1, 2, 4], [0, 1, 3, 5, 2, 4]] and x.rank == 4
      - static(size, x.shape[1]) and size > 1 and not has_zero(x.shape)
      - is_reshaped_to(blocks, first, x.shape[:2] + [grid[0], size, grid[1], size])
      - is_reshaped_to(y, last, [x.shape[0], x.shape[1] * size * size] + grid)

  # Every few pixels of x, by one Slice or two.
  sampled(x, starts, axes, steps):
    match: Slice(x, starts=starts, ends=ends, axes=axes, steps=steps)
    where: all(end >= 2147483647 or end >= x.shape[axis] for end, axis in zip(ends, axes))
  phase(x, s1, a1, t1, s2, a2, t2):
    match: sampled(sampled(x, s1, a1, t1) | x, s2, a2, t2)
    where: sorted((a1 or []) + a2) == [2, 3]

  # TensorFlow's SpaceToBatchND and BatchToSpaceND work on channels that are really the batch.
  swapped(x):
    match: y = Transpose(x, perm=[1, 0, 2, 3]) | Reshape(x, target, **_)
    where: target is none or (1 in x.shape[:2] and y.shape == x.shape[1::-1] + x.shape[2:])

functions:
  # For each piece of a Concat, its place in a block, row by row; none unless each is there once.
  places_of(xs, s1, a1, t1, s2, a2, t2): |
    size = t2[0][0]
    starts = [(s1[i] or []) + s2[i] for i in range(len(xs))]
    axes = [(a1[i] or []) + a2[i] for i in range(len(xs))]
    places = [s[index(a, 2)] * size + s[index(a, 3)] for s, a in zip(starts, axes)]
    (places
     if size > 1 and len(xs) == size * size and sorted(places) == range(len(xs))
        and xs[0].rank == 4 and all(x == xs[0] for x in xs)
        and all(step == size for steps in t1 + t2 for step in steps or [])
        and all(0 <= start < size for s in starts for start in s)
        and not any(provable(n % size != 0 or n == 0) for n in xs[0].shape[2:])
     else none)
  # A Conv of blocks as one of their pixels. The channels of w are [place in the block, channel].
  strided_conv(x, w, b, size, strides, pads): |
    kernel = w.shape[2:]
    blocks = Reshape(w, shape=[w.shape[0], size, size, -1] + kernel)
    weights = Reshape(Transpose(blocks, perm=[0, 3, 4, 1, 5, 2]),
                      shape=[w.shape[0], -1] + [n * size for n in kernel])
    Conv(x, weights, b, kernel_shape=[n * size for n in kernel],
         strides=[n * size for n in strides], pads=[n * size for n in pads])

rules:
  - id: space-to-depth
    why: The blocks go into the channels in the order of one op.
    match: unshuffled(x, blocks, p)
    where: is_wide(x) and (p[1] == 3 or x.shape[1] == 1)
    rewrite: SpaceToDepth(x, blocksize=blocks.shape[3])
    examples:
      - given: |
          (float[N,3,4,2] x) => (float[N,12,2,1] y)
          <int64[6] s = {0, 3, 2, 2, 1, 2}, int64[4] f = {0, 12, 2, 1}> {
            r = Reshape(x, s)
            t = Transpose<perm=[0,3,5,1,2,4]>(r)
            y = Reshape(t, f)
          }
        becomes: SpaceToDepth(x, blocksize=2)
      - why: A pixel unshuffle keeps the places of each channel together.
        given: |
          (float[N,3,4,2] x) => (float[N,12,2,1] y)
          <int64[6] s = {0, 3, 2, 2, 1, 2}, int64[4] f = {0, 12, 2, 1}> {
            r = Reshape(x, s)
            t = Transpose<perm=[0,1,3,5,2,4]>(r)
            y = Reshape(t, f)
          }
        unchanged: true

  - id: unshuffle-into-conv
    why: A larger kernel and stride read the same pixels where they are.
    fidelity: rounding
    match: Conv(unshuffled(x, blocks, [0, 1, 3, 5, 2, 4]), w, b?, strides=strides, pads=pads)
    let:
      size: blocks.shape[3]
    where: foldable(w) and static(pads)
    rewrite: |
      order = [channel * size * size + place
               for place in range(size * size) for channel in range(x.shape[1])]
      strided_conv(x, Gather(w, order, axis=1), b, size, strides, pads)
    examples:
      - given: |
          (float[N,2,4,2] x) => (float[N,1,3,1] y)
          <int64[6] s = {0, 2, 2, 2, 1, 2}, int64[4] f = {0, 8, 2, 1},
           float[1,8,1,1] w = {1, 2, 3, 4, 5, 6, 7, 8}> {
            r = Reshape(x, s)
            t = Transpose<perm=[0,1,3,5,2,4]>(r)
            u = Reshape(t, f)
            y = Conv<pads=[1,0,0,0]>(u, w)
          }
        becomes: Conv(x, [[[[1, 2], [3, 4]], [[5, 6], [7, 8]]]], strides=[2, 2], pads=[2, 0, 0, 0])
      - given: |
          (float[N,2,4,2] x) => (float[N,2,2,1] y)
          <int64[6] s = {0, 2, 2, 2, 1, 2}, int64[4] f = {0, 8, 2, 1},
           float[2,4,1,1] w = {1, 2, 3, 4, 5, 6, 7, 8}> {
            r = Reshape(x, s)
            t = Transpose<perm=[0,1,3,5,2,4]>(r)
            u = Reshape(t, f)
            y = Conv<group=2>(u, w)
          }
        unchanged: true

  - id: slices-as-space-to-depth
    why: The Slices take each place of a block, in the order of one op.
    match: Concat(*phase(xs, s1, a1, t1, s2, a2, t2), axis=1)
    where: is_wide(xs[0]) and places_of(xs, s1, a1, t1, s2, a2, t2) == range(len(xs))
    rewrite: SpaceToDepth(xs[0], blocksize=t2[0][0])
    examples:
      - given: |
          (float[N,1,2,4] x) => (float[N,4,1,2] y)
          <int64[2] s0 = {0, 0}, int64[2] s1 = {0, 1}, int64[2] s2 = {1, 0}, int64[2] s3 = {1, 1},
           int64[2] e = {9, 9}, int64[2] a = {2, 3}, int64[2] t = {2, 2}> {
            p = Slice(x, s0, e, a, t)  q = Slice(x, s1, e, a, t)
            r = Slice(x, s2, e, a, t)  s = Slice(x, s3, e, a, t)
            y = Concat<axis=1>(p, q, r, s)
          }
        becomes: SpaceToDepth(x, blocksize=2)
      - given: |
          (float[N,1,2,4] x) => (float[N,4,1,2] y)
          <int64[2] s0 = {0, 0}, int64[2] s1 = {0, 1}, int64[2] s2 = {1, 0}, int64[2] s3 = {1, 1},
           int64[2] e = {9, 9}, int64[2] a = {2, 3}, int64[2] t = {2, 2}> {
            p = Slice(x, s0, e, a, t)  q = Slice(x, s1, e, a, t)
            r = Slice(x, s2, e, a, t)  s = Slice(x, s3, e, a, t)
            y = Concat<axis=1>(p, r, q, s)
          }
        unchanged: true

  - id: slices-into-conv
    why: A larger kernel and stride read the same pixels where they are, as in YOLO's Focus.
    fidelity: rounding
    match: |
      Conv(Concat(*phase(xs, s1, a1, t1, s2, a2, t2), axis=1), w, b?, strides=strides, pads=pads)
    let:
      places: places_of(xs, s1, a1, t1, s2, a2, t2)
      channels: xs[0].shape[1]
    where: foldable(w) and static(pads, channels) and places is not none
    rewrite: |
      order = [piece * channels + channel
               for piece in inverse(places) for channel in range(channels)]
      strided_conv(xs[0], Gather(w, order, axis=1), b, t2[0][0], strides, pads)
    examples:
      - given: |
          (float[N,1,2,4] x) => (float[N,1,1,2] y)
          <int64[1] zero = {0}, int64[1] one = {1}, int64[1] two = {2}, int64[1] last = {-1},
           int64[1] e = {9}, float[1,4,1,1] w = {1, 2, 3, 4}> {
            even = Slice(x, zero, e, two, two)  odd = Slice(x, one, e, two, two)
            p = Slice(even, zero, e, last, two)  q = Slice(odd, zero, e, last, two)
            r = Slice(even, one, e, last, two)  s = Slice(odd, one, e, last, two)
            c = Concat<axis=1>(p, q, r, s)
            y = Conv(c, w)
          }
        becomes: Conv(x, [[[[1, 3], [2, 4]]]], strides=[2, 2])
      - why: One place is taken twice.
        given: |
          (float[N,1,2,4] x) => (float[N,1,1,2] y)
          <int64[2] s0 = {0, 0}, int64[2] s1 = {0, 1}, int64[2] s2 = {1, 0}, int64[2] e = {9, 9},
           int64[2] a = {2, 3}, int64[2] t = {2, 2}, float[1,4,1,1] w = {1, 2, 3, 4}> {
            p = Slice(x, s0, e, a, t)  q = Slice(x, s1, e, a, t)  r = Slice(x, s2, e, a, t)
            c = Concat<axis=1>(p, q, r, r)
            y = Conv(c, w)
          }
        unchanged: true

  - id: space-to-batch-as-dilation
    why: A Conv of every few pixels, at each place of a block, is a dilated Conv.
    fidelity: rounding
    match: |
      conv = Conv(swapped(SpaceToDepth(x, blocksize=size)), w, b?, dilations=gaps, pads=pads,
                  group=group, auto_pad="NOTSET" | "VALID")
      active = Unary?(conv, *bounds, **attrs)
      DepthToSpace(swapped(active), blocksize=size)
    rewrite: |
      dilated = Conv(Transpose(x, perm=[1, 0, 2, 3]), w, b, kernel_shape=w.shape[2:], group=group,
                     dilations=[n * size for n in gaps], pads=[n * size for n in pads])
      Transpose(dilated if active == conv else Unary(dilated, *bounds, **attrs), perm=[1, 0, 2, 3])
    examples:
      - given: |
          (float[1,2,4,6] x, float[3,1,2,2] w) => (float[3,2,4,4] y) {
            s = SpaceToDepth<blocksize=2>(x)
            t = Transpose<perm=[1,0,2,3]>(s)
            c = Conv<pads=[1,0,0,0]>(t, w)
            r = Relu(c)
            u = Transpose<perm=[1,0,2,3]>(r)
            y = DepthToSpace<blocksize=2>(u)
          }
        becomes: Relu(Conv(_, w, dilations=[2, 2], pads=[2, 0, 0, 0]))
      - why: The images of the batch would be mixed.
        given: |
          (float[1,2,4,6] x, float[3,1,2,2] w) => (float[3,2,2,4] y) {
            s = SpaceToDepth<blocksize=2>(x)
            t = Transpose<perm=[1,0,2,3]>(s)
            c = Conv(t, w)
            u = Transpose<perm=[1,0,2,3]>(c)
            y = DepthToSpace<blocksize=2, mode="CRD">(u)
          }
        unchanged: true
