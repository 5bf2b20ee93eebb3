# Ops as their definitions, for a target that has the steps but not the whole.
version: 1
use: builtin:definitions.yaml

functions:
  times(x, factor): x if factor == 1 else x * factor
  # A vector with an item for each channel, so that it broadcasts to x.
  on_channels(v, x): Reshape(v, shape=[-1] + [1] * (x.rank - 2))
  gemm_written_out(a, b, c, alpha, beta, flips_a, flips_b): |
    left = Transpose(a, perm=swapping(a.rank - 2, a.rank)) if flips_a and a.rank > 1 else a
    right = Transpose(b) if flips_b else b
    product = MatMul(left, times(right, alpha)) if const(b) else times(MatMul(left, right), alpha)
    product if c is none or beta == 0 else product + times(c, beta)
  # log(exp(a) + exp(b)), for each pair of rows along the axis. A row without a partner stays.
  log_sums_of_pairs(x, axis): |
    sizes = [x.shape[axis] // 2] * 2 + [1] * (x.shape[axis] % 2)
    *parts = Split(x, axis=axis, split=sizes)
    high = Max(parts[0], parts[1])
    sums = high + Softplus((parts[0] - high) + (parts[1] - high))
    Concat(sums, parts[2], axis=axis) if len(parts) == 3 else sums

rules:
  - id: abs-as-max
    why: It is the larger of x and -x, but for the sign of a zero.
    fidelity: rounding
    match: y = Abs(x)
    where: not supported(y) and is_usual_float(x)
    rewrite: Max(x, -x)
    examples:
      - given: (float[N] x) => (float[N] y) { y = Abs(x) }
        becomes: Max(x, -x)
      - given: (uint8[N] x) => (uint8[N] y) { y = Abs(x) }
        unchanged: true

  - id: min-as-max
    why: The smallest is the largest of the negations, negated.
    match: y = Min(*xs)
    where: not supported(y) and is_usual_float(y)
    rewrite: -Max(*[-x for x in xs])
    examples:
      - given: (float[N] a, float[1] b) => (float[N] y) { y = Min(a, b) }
        becomes: -Max(-a, -b)
      - why: The lowest integer has no negation.
        given: (int32[N] a, int32[1] b) => (int32[N] y) { y = Min(a, b) }
        unchanged: true

  - id: sum-as-adds
    why: The inputs can be added one by one.
    fidelity: rounding
    opset: ">=7"
    match: y = Sum(first, *others)
    where: not supported(y) and is_usual_float(y) and are_few(others)
    rewrite: |
      total = first
      for x in others:
        total = total + x
      total
    examples:
      - given: (float[N] a, float[1] b, float[N] c) => (float[N] y) { y = Sum(a, b, c) }
        becomes: a + b + c
      - given: (double[N] a, double[N] b) => (double[N] y) { y = Sum(a, b) }
        unchanged: true

  - id: mish-as-product
    why: That is its definition.
    fidelity: rounding
    opset: ">=18"
    match: y = Mish(x)
    where: not supported(y) and is_usual_float(x)
    rewrite: x * Tanh(Softplus(x))
    examples:
      - given: (float[8] x) => (float[8] y) { y = Mish(x) }
        becomes: x * Tanh(Softplus(x))
      - given: (double[8] x) => (double[8] y) { y = Mish(x) }
        unchanged: true

  - id: selu-as-elu
    why: It is a multiple of an Elu.
    fidelity: rounding
    match: y = Selu(x, alpha=alpha, gamma=gamma)
    where: not supported(y) and is_usual_float(x)
    rewrite: times(Elu(x, alpha=alpha), gamma)
    examples:
      - given: (float[8] x) => (float[8] y) { y = Selu<alpha=2.0, gamma=3.0>(x) }
        becomes: Elu(x, alpha=2) * 3
      - given: (double[8] x) => (double[8] y) { y = Selu(x) }
        unchanged: true

  - id: prelu-as-relus
    why: The slope applies to what a Relu takes away.
    fidelity: rounding
    opset: ">=7"
    match: y = PRelu(x, slope)
    where: not supported(y) and is_usual_float(x) and all(abs(e) < inf for e in elements(slope))
    rewrite: Relu(x) + Relu(-x) * -slope
    examples:
      - given: (float[N,2] x) => (float[N,2] y) <float[2] s = {0.5, 3}> { y = PRelu(x, s) }
        becomes: Relu(x) + Relu(-x) * [-0.5, -3]
      - why: An infinite slope would make NaN of what is positive.
        given: (float[N,2] x, float[2] s) => (float[N,2] y) { y = PRelu(x, s) }
        unchanged: true
      - why: 0 times an infinite slope would be NaN.
        given: (float[2] x) => (float[2] y) <float slope = {inf}> { y = PRelu(x, slope) }
        unchanged: true

  - id: batchnorm-as-scale
    why: At inference a BatchNormalization is a scale and a shift of each channel.
    fidelity: rounding
    match: y = batchnorm(x, scale, shift, mean, var, eps)
    where:
      - not supported(y) and is_wide(x) and x.rank >= 2 and scale.rank == 1
      - is_centred(mean, var, eps, 256)
    rewrite: |
      (x - on_channels(mean, x)) * on_channels(gain(scale, var, eps), x) + on_channels(shift, x)
    examples:
      - given: |
          (float[N,2,3] x) => (float[N,2,3] y) <float[2] p = {1, 4}> {
            y = BatchNormalization<epsilon=0.0>(x, p, p, p, p)
          }
        becomes: (x - [[1], [4]]) * [[1], [2]] + [[1], [4]]
      - given: |
          (float[N,2] x, float[2] p) => (float[N,2] y) { y = BatchNormalization(x, p, p, p, p) }
        unchanged: true

  - id: rms-norm-written-out
    why: That is its definition.
    fidelity: rounding
    opset: ">=23"
    match: y = RMSNormalization(x, scale, axis=a, epsilon=eps)
    where: not supported(y) and x.dtype == scale.dtype == float32 and static(x.rank)
    rewrite: x / Sqrt(ReduceMean(x * x, axes=range(a, x.rank)) + eps) * scale
    examples:
      - given: (float[N,3] x, float[3] s) => (float[N,3] y) { y = RMSNormalization(x, s) }
        becomes: x / Sqrt(ReduceMean(x * x, axes=[1]) + _) * s
      - why: The squares would overflow.
        given: (float16[N,3] x, float16[3] s) => (float16[N,3] y) { y = RMSNormalization(x, s) }
        unchanged: true

  - id: reduce-l2-written-out
    why: That is its definition.
    fidelity: rounding
    match: y = ReduceL2(x, axes=a, keepdims=keep)
    where: not supported(y) and is_wide(x) and len(a) > 0
    rewrite: Sqrt(ReduceSum(x * x, axes=a, keepdims=keep))
    examples:
      - given: (float[N,3] x) => (float[N,1] y) <int64[1] a = {1}> { y = ReduceL2(x, a) }
        becomes: Sqrt(ReduceSum(x * x, axes=[1]))
      - given: (float16[N,3] x) => (float16[N,1] y) <int64[1] a = {1}> { y = ReduceL2(x, a) }
        unchanged: true

  - id: log-softmax-as-softplus
    why: Softplus gives the logarithm of a sum of two exponentials, and a tree of those the rest.
    fidelity: rounding
    opset: ">=13"
    match: y = LogSoftmax(x, axis=a)
    where: not supported(y) and x.dtype == float32 and 2 <= x.shape[a] <= 2 ** 20
    rewrite: |
      shifted = x - ReduceMax(x, axes=[a])
      # Nothing lower adds to the sum, and two infinities would make NaN of their difference.
      total = Max(shifted, -200)
      for _ in [level for level in range(20) if 2 ** level < x.shape[a]]:
        total = log_sums_of_pairs(total, a)
      shifted - total
    examples:
      - given: (float[N,5,2] x) => (float[N,5,2] y) { y = LogSoftmax<axis=1>(x) }
        becomes: y = (x - ReduceMax(x, axes=[1])) - (_ + Softplus(_))
      - given: (float[2,N] x) => (float[2,N] y) { y = LogSoftmax(x) }
        unchanged: true

  - id: gemm-as-matmul
    why: Its Transposes, its factors and its bias can be nodes of their own.
    fidelity: rounding
    match: y = Gemm(a, b, c?, alpha=alpha, beta=beta, transA=flips_a, transB=flips_b)
    where:
      - not supported(y) and not is_quantized(b)
      # The product alone may overflow 16 bits.
      - a.dtype == float32 or (a.dtype == float16 and alpha == 1)
      - alpha == 1 or can_round_anew(y, b)
    rewrite: gemm_written_out(a, b, c, alpha, beta, flips_a, flips_b)
    examples:
      - given: |
          (float[1,3] x) => (float[3,2] y) <float[2,1] w = {1, 2}, float[1] c = {3}> {
            y = Gemm<alpha=2.0, beta=0.5, transA=1, transB=1>(x, w, c)
          }
        becomes: MatMul(Transpose(x), [[2, 4]]) + 1.5
      - opset: 29
        given: (float[2,2,2] a, float[2,2] b) => (float[2,2,2] y) { y = Gemm<transA=1>(a, b) }
        becomes: MatMul(Transpose(a, perm=[0, 2, 1]), b)
      - given: (double[2,2] a, double[2,2] b) => (double[2,2] y) { y = Gemm(a, b) }
        unchanged: true

  - id: space-to-depth-as-transpose
    why: That is its definition.
    match: y = SpaceToDepth(x, blocksize=size)
    where: not supported(y) and static(x.shape[1:]) and prod(x.shape[1:]) > 0
    rewrite: |
      blocks = Reshape(x, shape=[0, 0, y.shape[2], size, y.shape[3], size])
      Reshape(Transpose(blocks, perm=[0, 3, 5, 1, 2, 4]), shape=[0] + y.shape[1:])
    examples:
      - given: (float[N,3,4,6] x) => (float[N,12,2,3] y) { y = SpaceToDepth<blocksize=2>(x) }
        becomes: Reshape(Transpose(Reshape(x, _), **_), [0, 12, 2, 3])
      - given: (float[1,3,H,6] x) => (float[1,12,?,3] y) { y = SpaceToDepth<blocksize=2>(x) }
        unchanged: true

  - id: space-to-depth-in-usual-order
    why: The other order of the channels is a Gather away.
    opset: ">=28"
    match: y = SpaceToDepth(x, blocksize=size, mode="CRD")
    let:
      depth: x.shape[1]
    where: not supported(y) and static(depth) and 0 < depth * size * size <= 65536
    rewrite: |
      order = [place * depth + channel for channel in range(depth) for place in range(size * size)]
      Gather(SpaceToDepth(x, blocksize=size), order, axis=1)
    examples:
      - given: (float[N,2,2,4] x) => (float[N,8,1,2] y) { y = SpaceToDepth<blocksize=2, mode="CRD">(x) }
        becomes: Gather(SpaceToDepth(x, blocksize=2), [0, 2, 4, 6, 1, 3, 5, 7], axis=1)
      - given: (float[N,2,2,4] x) => (float[N,8,1,2] y) { y = SpaceToDepth<blocksize=2>(x) }
        unchanged: true
