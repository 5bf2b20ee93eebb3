# Padding that an op leaves to the runtime to work out, as `pads`. Little is known of the size of
# such an op's result, so a target that needs fixed shapes wants these rules early. For Conv and
# MaxPool under `auto_pad=SAME_*`, it enables `explicit-pads`.
version: 1

ops:
  Pool: [AveragePool, MaxPool]

functions:
  # An odd one goes at the end, or else at the beginning.
  halved(totals, is_upper): |
    halves = [total // 2 for total in totals]
    rests = [total - total // 2 for total in totals]
    halves + rests if is_upper else rests + halves

rules:
  - id: ceil-mode-as-pads
    why: >
      More padding at the end makes room for the last window, and the result's size is then known.
    match: |
      y = Pool(x, ceil_mode=1, kernel_shape=kernel, strides=strides, pads=p, dilations=gaps,
               auto_pad="NOTSET", count_include_pad=counts, **attrs)
    let:
      fronts: p[:len(kernel)]
      backs: p[len(kernel):]
      spans: >
        [size + front + back - k
         for size, front, back, k in zip(x.shape[2:], fronts, backs, kernel)]
      ends: >
        [back + (stride - span % stride) % stride
         for back, span, stride in zip(backs, spans, strides)]
    where:
      - static(spans) and min(spans) >= 0 and max(gaps) == 1
      # ONNX Runtime and ONNX's inference disagree on a window that starts in the padding.
      - all(end < k for end, k in zip(ends, kernel))
      - counts != 1 or ends == backs
    rewrite: |
      Pool(x, kernel_shape=kernel, strides=strides, pads=fronts + ends, count_include_pad=counts,
           **attrs)
    examples:
      - given: |
          (float[1,1,6] x) => (float[1,1,3] y) {
            y = MaxPool<kernel_shape=[3], strides=[2], ceil_mode=1>(x)
          }
        becomes: MaxPool(x, kernel_shape=[3], strides=[2], pads=[0, 1])
      - why: Whether the average counts what is added depends on the opset.
        given: |
          (float[1,1,6] x) => (float[1,1,4] y) {
            y = AveragePool<kernel_shape=[3], strides=[2], pads=[1,1], ceil_mode=1,
                            count_include_pad=1>(x)
          }
        unchanged: true
      - why: The padding in front moves the last window.
        given: |
          (float[1,1,7] x) => (float[1,1,3] y) {
            y = MaxPool<kernel_shape=[3], strides=[3], pads=[1,0], ceil_mode=1>(x)
          }
        becomes: MaxPool(x, kernel_shape=[3], strides=[3], pads=[1, 1])

  - id: valid-as-no-pads
    why: It means no padding, which is the default.
    for: [{Op: Pool}, {Op: ConvTranspose}]
    match: $Op(*inputs, auto_pad="VALID", pads=p, **attrs)
    where: max(p) == 0
    rewrite: $Op(*inputs, **attrs)
    examples:
      - given: |
          (float[1,1,6] x) => (float[1,1,4] y) {
            y = MaxPool<kernel_shape=[3], auto_pad="VALID">(x)
          }
        becomes: MaxPool(x, kernel_shape=[3])
      - given: |
          (float[1,1,6] x) => (float[1,1,6] y) {
            y = MaxPool<kernel_shape=[3], auto_pad="SAME_UPPER">(x)
          }
        unchanged: true

  - id: average-pool-explicit-pads
    why: At a known size, `auto_pad` comes to known pads.
    fidelity: rounding
    match: >
      AveragePool(x, auto_pad=mode, kernel_shape=kernel, strides=strides, count_include_pad=counts)
    let:
      totals: >
        [(size - 1) // stride * stride + k - size
         for size, k, stride in zip(x.shape[2:], kernel, strides)]
    where: mode in ["SAME_UPPER", "SAME_LOWER"] and static(totals) and min(totals) >= 0
    rewrite: |
      AveragePool(x, kernel_shape=kernel, strides=strides, count_include_pad=counts,
                  pads=halved(totals, mode == "SAME_UPPER"))
    examples:
      - given: |
          (float[1,1,6] x) => (float[1,1,6] y) {
            y = AveragePool<kernel_shape=[4], auto_pad="SAME_LOWER">(x)
          }
        becomes: AveragePool(x, kernel_shape=[4], pads=[2, 1])
      - given: |
          (float[1,1,L] x) => (float[1,1,?] y) {
            y = AveragePool<kernel_shape=[4], strides=[2], auto_pad="SAME_LOWER">(x)
          }
        unchanged: true

  - id: conv-transpose-explicit-pads
    why: The size that is asked for says how much is cut off.
    # Before, the specification put an odd one at the other end.
    opset: ">=11"
    match: |
      ConvTranspose(x, w, b?, auto_pad=mode, output_shape=wanted, strides=strides, dilations=gaps,
                    output_padding=extra, kernel_shape=kernel, group=group)
    let:
      # Beyond the input's size times the stride.
      overhangs: >
        [(k - 1) * gap + 1 + more - stride
         for k, gap, more, stride in zip(kernel, gaps, extra, strides)]
      totals: >
        overhangs if wanted is none
        else [size * stride + overhang - want
              for size, stride, overhang, want in zip(x.shape[2:], strides, overhangs, wanted)]
    where:
      - mode in ["SAME_UPPER", "SAME_LOWER"] or (mode == "NOTSET" and wanted is not none)
      - static(totals) and min(totals) >= 0 and not provable(prod(w.shape) == 0)
      # ONNX's inference and the runtime disagree on whether it adds to the size that is asked for.
      - max(extra) == 0
    rewrite: |
      ConvTranspose(x, w, b, pads=halved(totals, mode == "SAME_UPPER"), strides=strides,
                    dilations=gaps, group=group)
    examples:
      - given: |
          (float[1,1,L] x, float[1,2,3] w) => (float[1,2,?] y) {
            y = ConvTranspose<strides=[2], auto_pad="SAME_UPPER">(x, w)
          }
        becomes: ConvTranspose(x, w, strides=[2], pads=[0, 1])
      - given: |
          (float[1,1,3] x, float[1,2,3] w) => (float[1,2,6] y) {
            y = ConvTranspose<strides=[2], output_shape=[6]>(x, w)
          }
        becomes: ConvTranspose(x, w, strides=[2], pads=[1, 0])
      - why: The kernel does not reach the size that is asked for.
        given: |
          (float[1,1,3] x, float[1,2,1] w) => (float[1,2,?] y) {
            y = ConvTranspose<strides=[2], auto_pad="SAME_UPPER">(x, w)
          }
        unchanged: true
