# Padding that a Conv or a pool can do by itself.
version: 1
use: builtin:definitions.yaml

ops:
  Windowed: [Conv, ConvInteger, MaxPool]

patterns:
  # A Pad that adds to the spatial axes alone, and cuts nothing.
  bordered(x, pads, fill):
    match: Pad(x, pads=pads, constant_value=fill)
    where: min(pads) >= 0 and pads[:2] + pads[len(pads) // 2:][:2] == [0, 0, 0, 0]
  # ONNX Runtime refuses a window that does not fit, so these leave no spatial axis empty.
  convolved(): Unary?(BatchNormalization?(Conv(*_, **_), *_, **_), *_, **_)

functions:
  # A pool refuses an empty axis, which the Pad may have been there to fill.
  has_rows(x, pads): >
    x is convolved() or all(size > 0 or front + back == 0
                            for size, front, back in zip(x.shape, pads[:x.rank], pads[x.rank:]))
  # A window's own padding with that of such a Pad.
  together(own, pads): |
    rank = len(pads) // 2
    [a + b for a, b in zip(own, pads[2:rank] + pads[rank + 2:])]
  # Every window still holds an element of the input.
  is_narrow(pads, kernel): all(pad < size for pad, size in zip(pads, kernel + kernel))

rules:
  - id: pad-into-conv
    why: A Conv pads with zeros by itself.
    fidelity: rounding
    match: Conv(bordered(x, pads, 0), w, b?, pads=own, auto_pad="NOTSET" | "VALID", **attrs)
    rewrite: Conv(x, w, b, pads=together(own, pads), **attrs)
    examples:
      - given: |
          (float[1,1,3] x, float[1,1,2] w) => (float[1,1,6] y) <int64[6] p = {0, 0, 1, 0, 0, 2}> {
            e = Pad(x, p)
            y = Conv<pads=[1,0]>(e, w)
          }
        becomes: Conv(x, w, pads=[2, 2])
      - given: |
          (float[1,1,3] x, float[1,1,2] w) => (float[1,1,5] y) <int64[6] p = {0, 0, 1, 0, 0, 2}> {
            e = Pad<mode="edge">(x, p)
            y = Conv(e, w)
          }
        unchanged: true

  - id: transposed-pad-into-conv
    why: A Conv pads with zeros by itself, also where the Pad is in another layout.
    fidelity: rounding
    match: |
      t = Transpose(Pad(x, pads=pads, constant_value=0), perm=p)
      Conv(t, w, b?, pads=own, auto_pad="NOTSET" | "VALID", **attrs)
    let:
      moved: "[pads[side + axis] for side in [0, len(p)] for axis in p]"
    where: min(moved) >= 0 and moved[:2] == moved[len(p):][:2] == [0, 0]
    rewrite: Conv(Transpose(x, perm=p), w, b, pads=together(own, moved), **attrs)
    examples:
      - given: |
          (float[1,3,2] x, float[1,2,2] w) => (float[1,1,5] y) <int64[6] p = {0, 1, 0, 0, 2, 0}> {
            e = Pad(x, p)
            t = Transpose<perm=[0,2,1]>(e)
            y = Conv(t, w)
          }
        becomes: Conv(Transpose(x, perm=[0, 2, 1]), w, pads=[1, 2])
      - given: |
          (float[1,3,1] x, float[1,2,2] w) => (float[1,1,2] y) <int64[6] p = {0, 0, 1, 0, 0, 0}> {
            e = Pad(x, p)
            t = Transpose<perm=[0,2,1]>(e)
            y = Conv(t, w)
          }
        unchanged: true

  - id: crop-into-conv
    why: The Slice cuts off only what more padding has added.
    fidelity: rounding
    match: |
      conv = Conv(x, w, b?, pads=own, strides=strides, auto_pad="NOTSET", **attrs)
      y = Slice(conv, starts=starts, ends=_, axes=axes, steps=steps)
    let:
      spatial: range(2, conv.rank)
      fronts: "[starts[index(axes, axis)] if axis in axes else 0 for axis in spatial]"
      backs: "[conv.shape[axis] - y.shape[axis] - front for axis, front in zip(spatial, fronts)]"
      pads: "[pad - cut for pad, cut in zip(own, fronts + backs)]"
    where:
      - all(n == 1 for n in strides + steps) and y.shape[:2] == conv.shape[:2] and min(starts) >= 0
      - static(pads) and min(pads + backs) >= 0 and all(size > 0 for size in y.shape[2:])
      # Some converters take only the same padding at both ends.
      - pads[:len(spatial)] == pads[len(spatial):]
    rewrite: Conv(x, w, b, pads=pads, strides=strides, **attrs)
    examples:
      - given: |
          (float[1,1,3] x, float[1,1,3] w) => (float[1,1,3] y)
          <int64[1] s = {0}, int64[1] e = {3}, int64[1] a = {2}> {
            c = Conv<pads=[1,2]>(x, w)
            y = Slice(c, s, e, a)
          }
        becomes: y = Conv(x, w, pads=[1, 1])
      - given: |
          (float[1,1,5] x, float[1,1,3] w) => (float[1,1,1] y)
          <int64[1] s = {1}, int64[1] e = {2}, int64[1] a = {2}> {
            c = Conv(x, w)
            y = Slice(c, s, e, a)
          }
        unchanged: true

  - id: pad-into-conv-integer
    why: A ConvInteger pads with its zero point by itself.
    match: |
      ConvInteger(bordered(x, pads, fill), w, zero?, w_zero?, pads=own, auto_pad="NOTSET" | "VALID",
                  **attrs)
    where: fill == (number(zero) if zero else 0)
    rewrite: ConvInteger(x, w, zero, w_zero, pads=together(own, pads), **attrs)
    examples:
      - given: |
          (uint8[1,1,3] x, uint8[1,1,2] w) => (int32[1,1,4] y)
          <int64[6] p = {0, 0, 1, 0, 0, 1}, uint8 zero = {7}> {
            e = Pad(x, p, zero)
            y = ConvInteger(e, w, zero)
          }
        becomes: ConvInteger(x, w, 7, pads=[1, 1])
      - given: |
          (uint8[1,1,3] x, uint8[1,1,2] w) => (int32[1,1,4] y)
          <int64[6] p = {0, 0, 1, 0, 0, 1}, uint8 zero = {7}> {
            e = Pad(x, p)
            y = ConvInteger(e, w, zero)
          }
        unchanged: true

  - id: pad-into-average-pool
    why: An AveragePool can pad with zeros, and count them.
    fidelity: rounding
    match: |
      AveragePool(bordered(x, pads, 0), kernel_shape=kernel, strides=strides, pads=own,
                  count_include_pad=counts, auto_pad="NOTSET" | "VALID")
    let:
      total: together(own, pads)
    where:
      - (counts == 1 or max(own) == 0) and is_narrow(total, kernel) and has_rows(x, pads)
      # From opset 19, ONNX Runtime mixes the axes up when it counts the padding.
      - len(kernel) == 1 or min(total) == max(total)
    rewrite: |
      AveragePool(x, kernel_shape=kernel, strides=strides, pads=total, count_include_pad=1)
    examples:
      - given: |
          (float[1,1,3] x) => (float[1,1,3] y) <int64[6] p = {0, 0, 1, 0, 0, 1}> {
            e = Pad(x, p)
            y = AveragePool<kernel_shape=[3]>(e)
          }
        becomes: AveragePool(x, kernel_shape=[3], pads=[1, 1], count_include_pad=1)
      - given: |
          (float[1,1,1,3] x) => (float[1,1,1,1] y) <int64[8] p = {0, 0, 1, 0, 0, 0, 1, 0}> {
            e = Pad(x, p)
            y = AveragePool<kernel_shape=[3,3]>(e)
          }
        unchanged: true
      - why: L may be 0.
        given: |
          (float[1,1,L] x) => (float[1,1,?] y) <int64[6] p = {0, 0, 2, 0, 0, 2}> {
            e = Pad(x, p)
            y = AveragePool<kernel_shape=[3]>(e)
          }
        unchanged: true
      - why: The Pad's zeros count, and the pool's own do not.
        given: |
          (float[1,1,3] x) => (float[1,1,4] y) <int64[6] p = {0, 0, 1, 0, 0, 1}> {
            e = Pad(x, p)
            y = AveragePool<kernel_shape=[3], pads=[1,0]>(e)
          }
        unchanged: true

  - id: pad-into-max-pool
    why: Padding that is never the largest can be the pool's own.
    match: |
      MaxPool(bordered(x, pads, fill), kernel_shape=kernel, strides=strides, pads=own,
              auto_pad="NOTSET" | "VALID")
    where:
      - fill == -inf or (fill <= 0 and x is nonnegative())
      - is_narrow(together(own, pads), kernel) and has_rows(x, pads)
    rewrite: MaxPool(x, kernel_shape=kernel, strides=strides, pads=together(own, pads))
    examples:
      - given: |
          (float[1,1,3] x) => (float[1,1,4] y) <int64[6] p = {0, 0, 1, 0, 0, 1}> {
            r = Relu(x)
            e = Pad(r, p)
            y = MaxPool<kernel_shape=[2]>(e)
          }
        becomes: MaxPool(Relu(x), kernel_shape=[2], pads=[1, 1])
      - why: L may be 0, but not the length of a Conv's result.
        given: |
          (float[1,1,L] x, float[1,1,1] w) => (float[1,1,?] y) <int64[6] p = {0, 0, 1, 0, 0, 1}> {
            c = Conv(x, w)
            r = Relu(c)
            e = Pad(r, p)
            y = MaxPool<kernel_shape=[2]>(e)
          }
        becomes: MaxPool(Relu(_), kernel_shape=[2], pads=[1, 1])
      - why: A zero is larger than a negative element.
        given: |
          (float[1,1,3] x) => (float[1,1,4] y) <int64[6] p = {0, 0, 1, 0, 0, 1}> {
            e = Pad(x, p)
            y = MaxPool<kernel_shape=[2]>(e)
          }
        unchanged: true

  - id: explicit-pads
    why: For a runtime that has no `auto_pad`. It saves no node.
    enabled: false
    match: |
      Windowed(x, *others, auto_pad=mode, kernel_shape=kernel, strides=strides, dilations=gaps,
               **attrs)
    let:
      totals: >
        [max((size - 1) // stride * stride + window - size, 0)
         for size, window, stride in zip(x.shape[2:], kernel, strides)]
      halves: "[total // 2 for total in totals]"
      rests: "[total - total // 2 for total in totals]"
    where:
      - mode in ["SAME_UPPER", "SAME_LOWER"] and static(totals)
      # ONNX Runtime and the specification disagree beyond these.
      - max(gaps) == 1 and all(window >= stride for window, stride in zip(kernel, strides))
    rewrite: |
      pads = halves + rests if mode == "SAME_UPPER" else rests + halves
      Windowed(x, *others, pads=pads, kernel_shape=kernel, strides=strides, **attrs)
    examples:
      - given: |
          (float[1,1,4] x, float[1,1,3] w) => (float[1,1,2] y) {
            y = Conv<auto_pad="SAME_LOWER", strides=[2]>(x, w)
          }
        becomes: Conv(x, w, pads=[1, 0], strides=[2])
      - given: |
          (float[1,1,N] x, float[1,1,3] w) => (float[1,1,?] y) {
            y = Conv<auto_pad="SAME_LOWER", strides=[2]>(x, w)
          }
        unchanged: true
