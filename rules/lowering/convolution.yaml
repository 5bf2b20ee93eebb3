# Convolutions with less to them: no padding, no dilation, or one group.
version: 1
use: builtin:definitions.yaml

functions:
  # The permutation of rank 4 that exchanges an axis with the channels, and undoes itself.
  to_channels(axis): "[axis if i == 1 else 1 if i == axis else i for i in range(4)]"
  moved(x, perm): x if perm == range(4) else Transpose(x, perm=perm)
  # A matrix of [outputs, inputs] applied along the axis that `perm` makes the channels.
  mixed(x, perm, matrix): moved(Conv(moved(x, perm), Unsqueeze(matrix, axes=[2, 3])), inverse(perm))
  filled(shape, value, dtype): Reshape(tensor([value] * prod(shape), dtype), shape=shape)
  is_image(x): is_usual_float(x) and x.rank == 4 and not provable(prod(x.shape) == 0)
  # Convs and pools take an empty batch, and no other empty axis.
  is_full_image(x): is_image(x) and all(size > 0 for size in x.shape[1:])
  are_below(values, bounds): all(value < bound for value, bound in zip(values, bounds))

rules:
  - id: conv-transpose-unpadded
    why: A ConvTranspose's padding only cuts the edges off its result.
    fidelity: rounding
    match: |
      y = ConvTranspose(x, w, b?, pads=p, output_padding=extra, strides=strides,
                        auto_pad="NOTSET", output_shape=none, **attrs)
    let:
      count: len(extra)
      cuts: "[max(end - more, 0) for end, more in zip(p[count:], extra)]"
      left: "[max(more - end, 0) for end, more in zip(p[count:], extra)]"
    where: not supported(y) and max(p) > 0 and min(p) >= 0 and are_below(extra, strides)
    rewrite: |
      whole = ConvTranspose(x, w, b, output_padding=left, strides=strides, **attrs)
      ends = [-cut if cut > 0 else 2 ** 62 for cut in cuts]
      Slice(whole, starts=p[:count], ends=ends, axes=range(2, 2 + count))
    examples:
      - given: |
          (float[1,1,3,3] x, float[1,2,3,3] w) => (float[1,2,6,6] y) {
            y = ConvTranspose<strides=[2,2], pads=[1,1,1,1], output_padding=[1,1]>(x, w)
          }
        becomes: Slice(ConvTranspose(x, w, strides=[2, 2]), starts=[1, 1], ends=_, axes=[2, 3])
      - given: |
          (float[1,1,3,3] x, float[1,2,3,3] w) => (float[1,2,5,5] y) { y = ConvTranspose(x, w) }
        unchanged: true

  - id: conv-transpose-longer-kernel
    why: Zeros at the end of the kernel lengthen the result as `output_padding` does.
    fidelity: finite
    match: |
      y = ConvTranspose(x, w, b?, output_padding=extra, kernel_shape=_, dilations=gaps,
                        strides=strides, auto_pad="NOTSET", output_shape=none, **attrs)
    where:
      - not supported(y) and const(w) and max(gaps) == 1
      - max(extra) > 0 and are_below(extra, strides)
    rewrite: ConvTranspose(x, Pad(w, pads=[0] * (w.rank + 2) + extra), b, strides=strides, **attrs)
    examples:
      - given: |
          (float[1,1,3] x) => (float[1,1,7] y) <float[1,1,2] w = {1, 2}> {
            y = ConvTranspose<strides=[2], output_padding=[1]>(x, w)
          }
        becomes: ConvTranspose(x, [[[1, 2, 0]]], strides=[2])
      - given: |
          (float[1,1,3] x, float[1,1,2] w) => (float[1,1,7] y) {
            y = ConvTranspose<strides=[2], output_padding=[1]>(x, w)
          }
        unchanged: true

  - id: conv-transpose-undilated
    why: Zeros between the kernel's elements do what the dilation does.
    fidelity: finite
    match: y = ConvTranspose(x, w, b?, dilations=gaps, kernel_shape=kernel, **attrs)
    where: not supported(y) and const(w) and 1 < max(gaps) <= 32
    rewrite: |
      # Each axis ends in a zero, for the gaps to pick.
      wide = Pad(w, pads=[0] * (w.rank + 2) + [1] * len(kernel))
      for axis, size, gap in zip(range(2, w.rank), kernel, gaps):
        picks = [i // gap if i % gap == 0 else size for i in range((size - 1) * gap + 1)]
        wide = Gather(wide, tensor(picks, int64), axis=axis)
      ConvTranspose(x, wide, b, **attrs)
    examples:
      - given: |
          (float[1,1,3] x) => (float[1,1,6] y) <float[1,1,2] w = {1, 2}> {
            y = ConvTranspose<dilations=[3]>(x, w)
          }
        becomes: ConvTranspose(x, [[[1, 0, 0, 2]]])
      - given: |
          (float[1,1,3] x, float[1,1,2] w) => (float[1,1,6] y) {
            y = ConvTranspose<dilations=[3]>(x, w)
          }
        unchanged: true

  - id: conv-transpose-by-group
    why: Each group is a ConvTranspose of its own.
    fidelity: rounding
    match: y = ConvTranspose(x, w, b?, group=groups, **attrs)
    where: not supported(y) and 1 < groups <= 256 and const(w, b)
    rewrite: |
      *xs = Split(x, axis=1, split=[w.shape[0] // groups] * groups)
      *ws = Split(w, axis=0, split=[w.shape[0] // groups] * groups)
      bs = [b and Slice(b, starts=[i * w.shape[1]], ends=[(i + 1) * w.shape[1]])
            for i in range(groups)]
      Concat(*[ConvTranspose(part, kernel, bias, **attrs)
               for part, kernel, bias in zip(xs, ws, bs)], axis=1)
    examples:
      - given: |
          (float[1,2,3] x) => (float[1,2,3] y) <float[2,1,1] w = {2, 3}, float[2] b = {4, 5}> {
            y = ConvTranspose<group=2>(x, w, b)
          }
        becomes: Concat(ConvTranspose(_, [[[2]]], [4]), ConvTranspose(_, [[[3]]], [5]), axis=1)
      - given: |
          (float[1,2,3] x, float[2,1,1] w) => (float[1,2,3] y) { y = ConvTranspose<group=2>(x, w) }
        unchanged: true

  - id: conv-padding-apart
    why: Padding that is as wide as the kernel can be done before the Conv.
    fidelity: rounding
    match: y = Conv(x, w, b?, pads=p, kernel_shape=kernel, **attrs)
    let:
      count: len(kernel)
    where: not supported(y) and not are_below(p, kernel + kernel)
    rewrite: Conv(Pad(x, pads=[0, 0] + p[:count] + [0, 0] + p[count:]), w, b, **attrs)
    examples:
      - given: (float[1,1,3] x, float[1,1,1] w) => (float[1,1,4] y) { y = Conv<pads=[1,0]>(x, w) }
        becomes: Conv(Pad(x, pads=[0, 0, 1, 0, 0, 0], constant_value=0), w)
      - given: (float[1,1,3] x, float[1,1,2] w) => (float[1,1,3] y) { y = Conv<pads=[1,0]>(x, w) }
        unchanged: true
