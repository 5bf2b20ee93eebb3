# Pools that round their size up. Nothing is known of that size, so a target that needs fixed shapes
# wants this rule early.
version: 1

ops:
  Pool: [AveragePool, MaxPool]

rules:
  - id: ceil-mode-as-pads
    why: More padding at the end makes room for the last window, and the result's size is then known.
    match: |
      y = Pool(x, ceil_mode=1, kernel_shape=kernel, strides=strides, pads=p, dilations=gaps,
               auto_pad="NOTSET", count_include_pad=counts, **attrs)
    let:
      fronts: p[:len(kernel)]
      backs: p[len(kernel):]
      spans: "[size + front + back - k for size, front, back, k in zip(x.shape[2:], fronts, backs, kernel)]"
      ends: "[back + (stride - span % stride) % stride for back, span, stride in zip(backs, spans, strides)]"
    where:
      - static(spans) and min(spans) >= 0 and max(gaps) == 1
      # ONNX Runtime and ONNX's inference disagree on a window that starts in the padding.
      - all(end < k for end, k in zip(ends, kernel))
      - counts != 1 or ends == backs
    rewrite: |
      Pool(x, kernel_shape=kernel, strides=strides, pads=fronts + ends, count_include_pad=counts, **attrs)
    examples:
      - given: |
          (float[1,1,6] x) => (float[1,1,3] y) {
            y = MaxPool<kernel_shape=[3], strides=[2], ceil_mode=1>(x)
          }
        becomes: MaxPool(x, kernel_shape=[3], strides=[2], pads=[0, 1])
      - why: Whether the average counts what is added depends on the opset.
        given: |
          (float[1,1,6] x) => (float[1,1,4] y) {
            y = AveragePool<kernel_shape=[3], strides=[2], pads=[1,1], ceil_mode=1, count_include_pad=1>(x)
          }
        unchanged: true
