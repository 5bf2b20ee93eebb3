# yaml-language-server: $schema=../../../schemas/rules.json
# An op of the chip for each of ONNX's that it has one for.
use: [../chip.yaml, "builtin:definitions.yaml"]

rules:
  - id: acme.normalize
    match: Cast(frame, to=to) * scale + shift
    where:
      - frame.dtype == uint8 and frame.rank == 4 and is_real(scale)
      - const(scale, shift) and scale.shape == shift.shape == frame.shape[3:]
    rewrite: com.acme.Normalize(frame, scale=scale.value, shift=shift.value, to=to)
    examples:
      - given: >
          (uint8[1,2,2,3] x) => (float[1,2,2,3] y) <float[3] s = {0.5, 2, 3}, float[3] t = {1, 0, -1}>
          { c = Cast<to=1>(x)  m = Mul(c, s)  y = Add(m, t) }
        becomes: com.acme.Normalize(x, scale=[0.5, 2, 3], shift=[1, 0, -1])
      - why: One number is no list of channels.
        given: >
          (uint8[1,2,2,3] x) => (float[1,2,2,3] y) <float s = {2}>
          { c = Cast<to=1>(x)  m = Mul(c, s)  y = Add(m, s) }
        unchanged: true

  - id: acme.conv
    match: Conv(x, w, b?, **window)
    where: is_image(x) and const(w, b)
    rewrite: channels_first(com.acme.Conv(channels_last(x), channels_last(w), b, **window))
    examples:
      - given: >
          (float[1,2,5,5] x) => (float[1,1,3,5] y) <float[1,2,3,1] w = {1, 2, 3, 4, 5, 6}>
          { y = Conv<strides=[2,1], pads=[1,0,1,0]>(x, w) }
        becomes: from_chip(com.acme.Conv(Transpose(x, **_), _, strides=[2, 1], pads=[1, 0, 1, 0]))
      - why: The chip has no automatic padding, so the firing is refused.
        given: >
          (float[1,1,4,4] x) => (float[1,1,4,4] y) <float[1,1,2,1] w = {1, 2}>
          { y = Conv<auto_pad="SAME_UPPER">(x, w) }
        unchanged: true

  - id: acme.max-pool
    match: MaxPool(x, **window)
    where: is_image(x)
    rewrite: channels_first(com.acme.MaxPool(channels_last(x), **window))
    examples:
      - given: (float[1,2,4,4] x) => (float[1,2,3,2] y) { y = MaxPool<kernel_shape=[2,3]>(x) }
        becomes: from_chip(com.acme.MaxPool(Transpose(x, **_), kernel_shape=[2, 3]))
      - given: (float[1,2,4] x) => (float[1,2,3] y) { y = MaxPool<kernel_shape=[2]>(x) }
        unchanged: true

  - id: acme.mean
    fidelity: rounding
    match: y = Reshaping?(GlobalAveragePool(x) | ReduceMean(x, axes=[2, 3], keepdims=_), *_, **_)
    where: is_image(x) and y.shape == x.shape[:2]
    rewrite: y = com.acme.Mean(channels_last(x))
    examples:
      - given: (float[1,2,3,4] x) => (float[1,2] y) { p = GlobalAveragePool(x)  y = Flatten(p) }
        becomes: com.acme.Mean(Transpose(x, **_))
      - given: (float[1,2,3,4] x) => (float[1,2,1,1] y) { y = GlobalAveragePool(x) }
        unchanged: true

  - id: acme.dense
    fidelity: rounding
    match: Gemm(x, w, b?, transB=is_transposed)
    where: is_real(x) and const(w, b)
    rewrite: com.acme.Dense(x, w if is_transposed else Transpose(w), b)
    examples:
      - given: >
          (float[1,2] x) => (float[1,3] y) <float[2,3] w = {1, 2, 3, 4, 5, 6}, float[3] b = {7, 8, 9}>
          { y = Gemm(x, w, b) }
        becomes: com.acme.Dense(x, _, _)
      - given: (float[1,2] x, float[2,3] w) => (float[1,3] y) { y = Gemm(x, w) }
        unchanged: true

  - id: acme.classify
    match: probabilities, labels = TopK(Softmax(scores, axis=1), k=count, axis=1)
    where: is_real(scores) and scores.rank == 2
    rewrite: labels, probabilities = com.acme.Classify(scores, count=count)
    examples:
      - given: >
          (float[1,8] x) => (float[1,2] p, int64[1,2] i) <int64[1] k = {2}>
          { s = Softmax(x)  p, i = TopK(s, k) }
        becomes: i, p = com.acme.Classify(x, count=2)
      - given: >
          (float[1,8] x) => (float[1,2] p, int64[1,2] i) <int64[1] k = {2}>
          { s = Softmax(x)  p, i = TopK<largest=0>(s, k) }
        unchanged: true
