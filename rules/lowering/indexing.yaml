# Ops that only move elements, as Slices where those will do, and else as convolutions whose weights
# are 0 or 1. Such weights assume finite data, and grow with the square of the channels.
version: 1
use: builtin:lowering/convolution.yaml

functions:
  one_hot(indices, size, dtype): >
    tensor([[0] * i + [1] + [0] * (size - i - 1) for i in indices], dtype)
  identity(size, dtype): one_hot(range(size), size, dtype)
  is_affordable(rows, columns): 0 < rows * columns <= 2 ** 20
  are_within(indices, size): len(indices) > 0 and -size <= min(indices) and max(indices) < size

rules:
  - id: gather-as-slices
    why: The indices are a few runs of neighbours.
    match: y = Gather(x, indices, axis=a)
    let:
      size: x.shape[a]
      rows: "[i % size for i in indices.value]"
      breaks: "[i for i in range(1, len(rows)) if rows[i] != rows[i - 1] + 1]"
    where:
      - const(indices) and indices.rank == 1 and static(size) and are_within(indices.value, size)
      - not supported(y) and is_usual_float(x) and not const(x) and a > 0 and len(breaks) < 8
    rewrite: |
      runs = [Slice(x, starts=[rows[first]], ends=[rows[after - 1] + 1], axes=[a])
              for first, after in zip([0] + breaks, breaks + [len(rows)])]
      runs[0] if len(runs) == 1 else Concat(*runs, axis=a)
    examples:
      - given: |
          (float[2,4] x) => (float[2,3] y) <int64[3] i = {-2, 3, 0}> { y = Gather<axis=1>(x, i) }
        becomes: >
          Concat(Slice(x, starts=[2], ends=[4], axes=[1]), Slice(x, starts=[0], ends=[1], axes=[1]),
                 axis=1)
      - given: (float[2,4] x, int64[3] i) => (float[2,3] y) { y = Gather<axis=1>(x, i) }
        unchanged: true

  - id: gather-as-conv
    why: Each output channel of a 1x1 Conv picks one input channel.
    fidelity: finite
    match: y = Gather(x, indices, axis=a)
    let:
      size: x.shape[a]
    where:
      - not supported(y) and is_full_image(x) and not const(x) and a > 0
      - const(indices) and indices.rank == 1 and static(size) and are_within(indices.value, size)
      - is_affordable(len(indices.value), size)
    rewrite: mixed(x, to_channels(a), one_hot([i % size for i in indices.value], size, x.dtype))
    examples:
      - given: |
          (float[1,2,3,2] x) => (float[1,2,9,2] y) <int64[9] i = {-1, 1, 0, 0, 2, 1, 1, 0, 0}> {
            y = Gather<axis=2>(x, i)
          }
        becomes: Transpose(Conv(Transpose(x, perm=[0, 2, 1, 3]), _), perm=[0, 2, 1, 3])
      - given: (float[2,2,3,2] x) => (float[2,2,3,2] y) <int64[2] i = {1, 0}> { y = Gather(x, i) }
        unchanged: true

  - id: strided-slice-as-pool
    why: A pool with a window of one element skips rows and columns.
    fidelity: rounding
    match: y = Slice(x, starts=s, ends=e, axes=a, steps=t)
    let:
      strides: "[t[index(a, axis)] if axis in a else 1 for axis in range(4)]"
    where:
      - not supported(y) and is_full_image(y) and strides[:2] == [1, 1] and min(t) > 0
      - 1 < max(t) <= 16
      - static(y.shape[2:])
    rewrite: >
      AveragePool(Slice(x, starts=s, ends=e, axes=a), kernel_shape=[1, 1], strides=strides[2:])
    examples:
      - given: |
          (float[1,2,5,2] x) => (float[1,2,2,2] y)
          <int64[1] s = {1}, int64[1] e = {9}, int64[1] two = {2}> { y = Slice(x, s, e, two, two) }
        becomes: >
          AveragePool(Slice(x, starts=[1], ends=[9], axes=[2]), kernel_shape=[1, 1], strides=[2, 1])
      - given: |
          (float[1,5,2,2] x) => (float[1,2,2,2] y)
          <int64[1] one = {1}, int64[1] e = {9}, int64[1] two = {2}> {
            y = Slice(x, one, e, one, two)
          }
        unchanged: true

  - id: strided-slice-as-gather
    why: The rows that a step visits can be listed.
    match: y = Slice(x, starts=s, ends=e, axes=a, steps=t)
    let:
      at: "[i for i, step in enumerate(t) if step != 1][0]"
      others: "[i for i in range(len(a)) if i != at]"
      size: x.shape[a[at]]
      first: min(max(s[at] + size if s[at] < 0 else s[at], 0), size - 1)
      count: y.shape[a[at]]
    where: not supported(y) and is_image(y) and a[at] > 0 and static(size, count) and count <= 1024
    rewrite: |
      rest = (x if len(others) == 0
              else Slice(x, starts=[s[i] for i in others], ends=[e[i] for i in others],
                         axes=[a[i] for i in others], steps=[t[i] for i in others]))
      Gather(rest, tensor([first + i * t[at] for i in range(count)], int64), axis=a[at])
    examples:
      - given: |
          (float[1,3,2,2] x) => (float[1,3,2,2] y)
          <int64[1] back = {-1}, int64[1] e = {-9}, int64[1] a = {1}> {
            y = Slice(x, back, e, a, back)
          }
        becomes: Gather(x, [2, 1, 0], axis=1)
      - given: |
          (float[1,C,2,2] x) => (float[1,?,2,2] y)
          <int64[1] back = {-1}, int64[1] e = {-9}, int64[1] a = {1}> {
            y = Slice(x, back, e, a, back)
          }
        unchanged: true
      - why: Two axes have steps.
        given: |
          (float[1,1,4,4] x) => (float[1,1,2,2] y)
          <int64[2] s = {0, 1}, int64[2] e = {4, 4}, int64[2] a = {2, 3}, int64[2] t = {2, 2}> {
            y = Slice(x, s, e, a, t)
          }
        becomes: Gather(Gather(x, [1, 3], axis=3), [0, 2], axis=2)

  - id: depth-to-space-as-conv
    why: A ConvTranspose puts each channel at its place in a block.
    fidelity: finite
    match: y = DepthToSpace(x, blocksize=size, mode=mode)
    let:
      depth: x.shape[1]
    where: not supported(y) and is_full_image(x) and static(depth) and is_affordable(depth, depth)
    rewrite: |
      ones = identity(depth, x.dtype)
      weights = (Reshape(ones, shape=[depth, -1, size, size]) if mode == "CRD"
                 else Transpose(Reshape(ones, shape=[depth, size, size, -1]), perm=[0, 3, 1, 2]))
      ConvTranspose(x, weights, strides=[size, size])
    examples:
      - why: The default order is DCR.
        given: (float[1,8,1,2] x) => (float[1,2,2,4] y) { y = DepthToSpace<blocksize=2>(x) }
        becomes: ConvTranspose(x, _, strides=[2, 2])
      - given: |
          (float[1,8,1,2] x) => (float[1,2,2,4] y) { y = DepthToSpace<blocksize=2, mode="CRD">(x) }
        becomes: ConvTranspose(x, _, strides=[2, 2])
      - given: (float[1,C,1,2] x) => (float[1,?,2,4] y) { y = DepthToSpace<blocksize=2>(x) }
        unchanged: true

  - id: space-to-depth-as-conv
    why: A Conv picks each place in a block for a channel of its own.
    fidelity: finite
    match: y = SpaceToDepth(x, blocksize=size)
    let:
      depth: x.shape[1] * size * size
    where: not supported(y) and is_full_image(x) and static(depth) and is_affordable(depth, depth)
    rewrite: |
      blocks = Reshape(identity(depth, x.dtype), shape=[depth, size, size, -1])
      Conv(x, Transpose(blocks, perm=[0, 3, 1, 2]), strides=[size, size])
    examples:
      - given: (float[1,2,2,4] x) => (float[1,8,1,2] y) { y = SpaceToDepth<blocksize=2>(x) }
        becomes: Conv(x, _, strides=[2, 2])
      - given: (float[1,C,2,4] x) => (float[1,?,1,2] y) { y = SpaceToDepth<blocksize=2>(x) }
        unchanged: true
