# Ops that the CoreML provider has, with operands that it refuses.
version: 1
use: ["builtin:definitions.yaml", "builtin:onnxruntime/release.yaml"]

ops:
  Pool: [MaxPool, AveragePool]
  GlobalPool: [GlobalMaxPool, GlobalAveragePool]

rules:
  - id: coreml-gather-of-scalar
    why: A vector of one index picks the same, and keeps an axis that a Squeeze can drop.
    match: y = Gather(x, place, axis=a)
    where: not supported(y) and place.rank == 0 and is_usual_float(x) and x.rank >= 1
    rewrite: Squeeze(Gather(x, Unsqueeze(place, axes=[0]), axis=a), axes=[a])
    examples:
      - given: (float[N,3] x) => (float[N] y) <int64 i = {-1}> { y = Gather<axis=1>(x, i) }
        becomes: Squeeze(Gather(x, [-1], axis=1), axes=[1])
      - given: (float[N,3] x) => (float[N,1] y) <int64[1] i = {-1}> { y = Gather<axis=1>(x, i) }
        unchanged: true

  - id: coreml-mask-reshaped-first
    why: The provider has Where and the Cast to its mask, but cannot change the shape of a bool.
    match: |
      mask = Cast(x, to=bool)
      y = Reshaping(mask, *target, **attrs)
    where: not supported(y) and onnxruntime >= "1.28" and x.dtype in [float32, float16, int64]
    rewrite: Cast(Reshaping(x, *target, **attrs), to=bool)
    examples:
      - given: |
          (int64[N,3] x) => (bool[N,1,3] y) <int64[1] a = {1}> {
            mask = Cast<to=9>(x)
            y = Unsqueeze(mask, a)
          }
        becomes: Cast(Unsqueeze(x, axes=[1]), to=bool)
        set: {onnxruntime: "1.28"}
      - why: The Cast runs on the CPU, and the Unsqueeze would be a partition of its own.
        given: |
          (int64[N,3] x) => (bool[N,1,3] y) <int64[1] a = {1}> {
            mask = Cast<to=9>(x)
            y = Unsqueeze(mask, a)
          }
        unchanged: true

  - id: coreml-split-as-slices
    why: Each part is a Slice.
    match: "*ys = Split(x, axis=a, split=sizes, **_)"
    where: not supported(ys[0]) and is_usual_float(x) and static(sizes) and are_few(sizes)
    opset: ">=10, <13"
    rewrite: |
      ys = [Slice(x, starts=[sum(sizes[:i])], ends=[sum(sizes[:i + 1])], axes=[a])
            for i in range(len(sizes))]
    examples:
      - given: (float[N,3] x) => (float[N,1] a, float[N,2] b) { a, b = Split<axis=1, split=[1,2]>(x) }
        becomes: b = Slice(x, [1], [3], [1])
      - given: (float[N,3] x) => (float[?,3] a, float[?,3] b) { a, b = Split(x) }
        unchanged: true

  - id: coreml-matmul-of-vector
    why: The vector can be a matrix of one row, or of one column.
    fidelity: rounding
    match: y = MatMul(a, b)
    where: not supported(y) and is_usual_float(a) and min(a.rank, b.rank) == 1 < max(a.rank, b.rank)
    rewrite: |
      (Squeeze(MatMul(Unsqueeze(a, axes=[0]), b), axes=[b.rank - 2]) if a.rank == 1
       else Squeeze(MatMul(a, Unsqueeze(b, axes=[1])), axes=[a.rank - 1]))
    examples:
      - given: (float[3] a, float[N,3,2] b) => (float[N,2] y) { y = MatMul(a, b) }
        becomes: Squeeze(MatMul(Unsqueeze(a, axes=[0]), b), axes=[1])
      - given: (float[N,2,3] a, float[3] b) => (float[N,2] y) { y = MatMul(a, b) }
        becomes: Squeeze(MatMul(a, Unsqueeze(b, axes=[1])), axes=[2])
      - given: (float[3] a, float[3] b) => (float y) { y = MatMul(a, b) }
        unchanged: true

  - id: coreml-pool-of-rows
    why: A pool along one axis is one along two, of which the first has size 1.
    fidelity: rounding
    match: y = Pool(x, kernel_shape=k, strides=s, pads=p, dilations=[1], **attrs)
    where: not supported(y) and is_usual_float(x) and x.rank == 3 and static(p)
    rewrite: |
      pooled = Pool(Unsqueeze(x, axes=[2]), kernel_shape=[1] + k, strides=[1] + s,
                    pads=[0, p[0], 0, p[1]], **attrs)
      Squeeze(pooled, axes=[2])
    examples:
      - given: |
          (float[N,2,7] x) => (float[N,2,4] y) {
            y = AveragePool<kernel_shape=[3], strides=[2], pads=[1,1], count_include_pad=1>(x)
          }
        becomes: Squeeze(AveragePool(Unsqueeze(x, axes=[2]), pads=[0, 1, 0, 1], **_), axes=[2])
      - given: (float[N,2,7] x) => (float[N,2,3] y) { y = MaxPool<kernel_shape=[3], dilations=[2]>(x) }
        unchanged: true

  - id: coreml-global-pool-of-rows
    why: The window is everything, however many axes that has.
    fidelity: rounding
    match: y = GlobalPool(x)
    let:
      rest: prod(x.shape[3:]) if static(x.shape[3:]) else -1
    where:
      - not supported(y) and is_usual_float(x) and x.rank >= 3 and x.rank != 4
      # Beside an empty batch, a -1 could be any size.
      - rest > 0 or may_fuse(x.shape[:1])
    rewrite: |
      image = Unsqueeze(x, axes=[3]) if x.rank == 3 else Reshape(x, shape=[0, 0, 0, rest])
      Reshape(GlobalPool(image), shape=[0, 0] + [1] * (x.rank - 2))
    examples:
      - given: (float[N,2,L] x) => (float[N,2,1] y) { y = GlobalAveragePool(x) }
        becomes: Reshape(GlobalAveragePool(Unsqueeze(x, axes=[3])), [0, 0, 1])
      - given: (float[N,2,3,3] x) => (float[N,2,1,1] y) { y = GlobalMaxPool(x) }
        unchanged: true
