# Normalizations. One rule finds the bare op, and others move scales and shifts into it.
version: 1
use: builtin:definitions.yaml

ops:
  # Their parameters lie along the last axes, or along the channels.
  TrailingNorm: [LayerNormalization, RMSNormalization]
  ChannelNorm: [BatchNormalization, InstanceNormalization, GroupNormalization]

patterns:
  mean(x, axes): ReduceMean(x, axes=axes, keepdims=1)
  square(x): x ** 2 | x * x
  # x / sqrt(mean(x ** 2) + eps), over its last axes.
  over_rms(x, axes, eps):
    match: |
      spread = mean(square(x), axes) + eps
      x / Sqrt(spread) | x * (Reciprocal(Sqrt(spread)) | 1 / Sqrt(spread) | spread ** -0.5)
    where:
      - is_usual_float(x) and is_scalar(eps, x) and number(eps) >= 0
      - len(axes) > 0 and axes == range(axes[0], x.rank) and static(x.shape[axes[0]:])
  # x over its norm along one axis, which may be kept from falling below `eps`.
  over_norm(x, axis, norm, eps):
    match: |
      norm = ReduceL2(x, axes=[axis], keepdims=1) | ReduceL1(x, axes=[axis], keepdims=1)
      x / (Clip(norm, eps) | Max(norm, eps) | norm)
    where:
      # ncnn's converter and OpenCV 4 refuse the op.
      - not keep_idioms and is_wide(x) and axis >= 0 and x.shape[axis] > 0
      - eps is none or (is_scalar(eps, x) and 0 < number(eps) <= 1e-6)
  # A layer's result, with a bias along its last axis.
  biased(bias): |
    MatMul(_, _) + bias | Gemm(_, _, bias, transB=_) | LayerNormalization(_, _, bias, **_)
  centred_batchnorm():
    match: batchnorm(_, _, _, mean, var, eps)
    where: is_centred(mean, var, eps, 256)

functions:
  lp_normalized(x, axis, norm): >
    LpNormalization(x, axis=axis, p=2 if made_by(norm) == "ReduceL2" else 1)
  ones(shape, dtype): Reshape(tensor([1] * prod(shape), dtype), shape=shape)
  # Whether c is a constant that broadcasts to a norm's parameters, and does not widen x.
  fits(c, scale, x): >
    const(c) and c.rank <= x.rank and broadcast(c, scale) == padded(scale.shape, c.rank)
  is_bias_for(bias, scale): bias is none or (const(bias) and bias.shape == scale.shape)
  like(c, scale): Reshape(c * ones(scale.shape, c.dtype), shape=scale.shape)
  # Before opset 21, a GroupNormalization has its parameters for each group.
  has_channels(norm, x, scale, shift): >
    foldable(scale) and const(shift) and scale.shape == [x.shape[1]] and scale.dtype == x.dtype
    and (made_by(norm) != "BatchNormalization" or norm is batchnorm(_, _, _, _, _, _))
  # To multiply a scale of 1 rounds nothing.
  can_rescale(scale, bias, c, y): >
    (smallest_magnitude(scale) == largest_magnitude(scale) == 1 and largest_magnitude(bias) == 0
    and made_by(y) == "Mul")
    or (is_wide(scale) and can_distribute(bias, c, y) and not is_thresholded(y))
  # Runtimes make one factor and one term of a BatchNormalization's parameters.
  is_regroupable(norm, y): >
    made_by(norm) != "BatchNormalization" or (norm is centred_batchnorm() and not is_sensitive(y))

rules:
  - id: layer-norm
    why: This is a LayerNormalization, so far with a scale of 1.
    fidelity: rounding
    opset: ">=17"
    match: over_rms(x - mean(x, axes), axes, eps)
    # ONNX Runtime 1.26 loses every digit where the mean is thousands of times the deviation.
    where: fusion_requested()
    rewrite: |
      scale = ones(x.shape[axes[0]:], x.dtype)
      LayerNormalization(x, scale, axis=-len(axes), epsilon=number(eps))
    examples:
      - set: {fuse_ops: true}
        given: &layer-norm |
          (float[N,4] x) => (float[N,4] y)
          <int64[1] a = {-1}, float two = {2}, float eps = {0.25}> {
            m = ReduceMean(x, a)
            d = Sub(x, m)
            p = Pow(d, two)
            v = ReduceMean(p, a)
            s = Add(v, eps)
            r = Sqrt(s)
            y = Div(d, r)
          }
        becomes: LayerNormalization(x, 1, epsilon=0.25)
      - given: *layer-norm
        unchanged: true
      - why: The axis is not the last.
        set: {fuse_ops: true}
        given: |
          (float[4,4] x) => (float[4,4] y) <int64[1] a = {0}, float two = {2}, float eps = {0.25}> {
            m = ReduceMean(x, a)
            d = Sub(x, m)
            p = Pow(d, two)
            v = ReduceMean(p, a)
            s = Add(v, eps)
            r = Sqrt(s)
            y = Div(d, r)
          }
        unchanged: true

  - id: rms-norm
    why: This is an RMSNormalization, so far with a scale of 1.
    fidelity: rounding
    opset: ">=23"
    match: over_rms(x, axes, eps)
    rewrite: |
      scale = ones(x.shape[axes[0]:], x.dtype)
      RMSNormalization(x, scale, axis=-len(axes), epsilon=number(eps))
    examples:
      - given: |
          (float[N,4] x) => (float[N,4] y) <int64[1] a = {-1}, float eps = {0.25}> {
            p = Mul(x, x)
            v = ReduceMean(p, a)
            s = Add(v, eps)
            r = Sqrt(s)
            i = Reciprocal(r)
            y = Mul(x, i)
          }
        becomes: RMSNormalization(x, 1, epsilon=0.25)
      - given: |
          (float[N,4] x) => (float[N,4] y)
          <int64[1] a = {-1}, float four = {4}, float eps = {0.25}> {
            p = Pow(x, four)
            v = ReduceMean(p, a)
            s = Add(v, eps)
            r = Sqrt(s)
            y = Div(x, r)
          }
        unchanged: true

  - id: lp-norm
    why: >
      This is an LpNormalization. A sum with a bias is either 0 or at least the bias's last digit,
      so the norm is never just below the epsilon; and with trained ones it is not 0.
    fidelity: rounding
    match: |
      x = biased(bias) | Conv(_, _, bias, **_)
      over_norm(x, axis, norm, eps)
    where:
      - axis == (1 if made_by(x) == "Conv" else x.rank - 1)
      - const(bias) and bias.shape == [x.shape[axis]] and is_moderate(bias)
      - is_trained(bias) if eps is none else largest_magnitude(bias) >= number(eps) * 2 ** 26
    rewrite: lp_normalized(x, axis, norm)
    shared: [x]
    examples:
      - set: {keep_idioms: false}
        given: |
          (float[N,3] x, float[3,2] w) => (float[N,2] y)
          <float[2] b = {0.5, 0}, int64[1] a = {-1}, float eps = {1e-12}> {
            h = Gemm(x, w, b)
            n = ReduceL2(h, a)
            c = Clip(n, eps)
            y = Div(h, c)
          }
        becomes: LpNormalization(Gemm(x, w, _), axis=1)
      - why: Without a bias, a tiny input stays tiny, and the epsilon then decides.
        set: {keep_idioms: false}
        given: |
          (float[N,3] x, float[3,2] w) => (float[N,2] y)
          <float[2] b = {0, 0}, int64[1] a = {-1}, float eps = {1e-12}> {
            h = Gemm(x, w, b)
            n = ReduceL2(h, a)
            c = Clip(n, eps)
            y = Div(h, c)
          }
        unchanged: true

  - id: lp-norm-unclamped
    why: This is an LpNormalization of anything, but that gives 0 where the division gives NaN.
    fidelity: finite
    match: over_norm(x, axis, norm, eps)
    where: eps is none
    rewrite: lp_normalized(x, axis, norm)
    examples:
      - set: {keep_idioms: false}
        given: |
          (float[2,N] x) => (float[2,N] y) <int64[1] a = {0}> { n = ReduceL1(x, a)  y = Div(x, n) }
        becomes: LpNormalization(x, axis=0, p=1)
      - set: {keep_idioms: false}
        given: (float[2,3] x) => (float[2,3] y) { n = ReduceL2(x)  y = Div(x, n) }
        unchanged: true

  - id: lp-norm-clamped
    why: This is an LpNormalization of anything, but that also lengthens a vector below the epsilon.
    fidelity: lossy
    match: over_norm(x, axis, norm, eps)
    where: eps is not none
    rewrite: lp_normalized(x, axis, norm)
    examples:
      - set: {keep_idioms: false}
        given: |
          (float[N,3] x) => (float[N,3] y) <int64[1] a = {1}, float eps = {1e-12}> {
            n = ReduceL2(x, a)
            c = Max(eps, n)
            y = Div(x, c)
          }
        becomes: LpNormalization(x, axis=1)
      - set: {keep_idioms: false}
        given: |
          (float[N,3] x) => (float[N,3] y) <int64[1] a = {1}, float eps = {1}> {
            n = ReduceL2(x, a)
            c = Max(eps, n)
            y = Div(x, c)
          }
        unchanged: true

  - id: norm-without-upcast
    why: The op takes its statistics in float32 by itself.
    fidelity: rounding
    match: Cast(TrailingNorm(Cast(x, to=float32), scale, axis=a, epsilon=eps), to=float16)
    where: x.dtype == float16 and all(e == 1 for e in elements(scale))
    rewrite: TrailingNorm(x, Cast(scale, to=float16), axis=a, epsilon=eps)
    examples:
      - given: |
          (float16[N,2] x) => (float16[N,2] y) <float[2] scale = {1, 1}> {
            w = Cast<to=1>(x)
            n = LayerNormalization(w, scale)
            y = Cast<to=10>(n)
          }
        becomes: y = LayerNormalization(x, 1)
      - given: |
          (float16[N,2] x) => (float16[N,2] y) <float[2] scale = {1, 0.1}> {
            w = Cast<to=1>(x)
            n = LayerNormalization(w, scale)
            y = Cast<to=10>(n)
          }
        unchanged: true

  - id: norm-scale
    why: The factors can go into the op's own scale and bias.
    fidelity: rounding
    match: y = Scale(TrailingNorm(x, scale, bias?, **attrs), c)
    where:
      - foldable(scale) and is_bias_for(bias, scale) and fits(c, scale, x)
      - can_rescale(scale, bias, c, y)
    rewrite: |
      factors = like(c, scale)
      TrailingNorm(x, Scale(scale, factors), bias and Scale(bias, factors), **attrs)
    examples:
      - given: |
          (float[N,2] x) => (float[N,2] y) <float[2] p = {1, 2}, float[1,2] c = {3, 4}> {
            n = LayerNormalization(x, p, p)
            y = Mul(c, n)
          }
        becomes: LayerNormalization(x, [3, 8], [3, 8])
      - why: The factors are for the rows.
        given: |
          (float[2,2] x) => (float[2,2] y) <float[2] p = {1, 2}, float[2,1] c = {3, 4}> {
            n = LayerNormalization(x, p)
            y = Mul(c, n)
          }
        unchanged: true

  - id: layer-norm-shift
    why: The terms can go into the op's own bias.
    fidelity: rounding
    match: y = Shift(LayerNormalization(x, scale, bias?, **attrs), c)
    where: foldable(c) and is_bias_for(bias, scale) and fits(c, scale, x) and can_add(bias, c, y)
    rewrite: LayerNormalization(x, scale, Shift(bias or 0, like(c, scale)), **attrs)
    examples:
      - given: |
          (float[N,2] x, float[2] scale) => (float[N,2] y) <float[2] c = {3, 4}> {
            n = LayerNormalization(x, scale)
            y = Add(n, c)
          }
        becomes: LayerNormalization(x, scale, [3, 4])
      - given: |
          (float[2] x, float[2] scale) => (float[1,2] y) <float[1,2] c = {3, 4}> {
            n = LayerNormalization(x, scale)
            y = Add(n, c)
          }
        unchanged: true

  - id: group-norm
    why: >
      An InstanceNormalization of groups of channels is a GroupNormalization, whose definition loses
      every digit on a flat input.
    fidelity: lossy
    opset: ">=21"
    match: |
      groups = Reshape(x, _, **_)
      y = Reshape(InstanceNormalization(groups, scale, shift, epsilon=eps), _, **_)
    let:
      count: groups.shape[1]
      owners: "[channel * count // x.shape[1] for channel in range(x.shape[1])]"
    where:
      - is_usual_float(x) and const(scale, shift) and x.rank >= 3 and y.shape == x.shape
      - groups.shape[0] == x.shape[0] and static(count, x.shape[1]) and x.shape[1] % count == 0
      - may_fuse(x.shape)
    rewrite: |
      GroupNormalization(x, Gather(scale, owners), Gather(shift, owners), num_groups=count,
                         epsilon=eps)
    examples:
      - set: {fuse_ops: true}
        given: &group-norm |
          (float[N,4,3] x) => (float[N,4,3] y) <int64[3] g = {0, 2, -1}, float[2] p = {1, 2}> {
            r = Reshape(x, g)
            n = InstanceNormalization(r, p, p)
            s = Shape(x)
            y = Reshape(n, s)
          }
        becomes: GroupNormalization(x, [1, 1, 2, 2], [1, 1, 2, 2], num_groups=2)
      - given: *group-norm
        unchanged: true
      - why: A group ends in the middle of a channel.
        set: {fuse_ops: true}
        given: |
          (float[N,3,4] x) => (float[N,3,4] y) <int64[3] g = {0, 2, -1}, float[2] p = {1, 2}> {
            r = Reshape(x, g)
            n = InstanceNormalization(r, p, p)
            s = Shape(x)
            y = Reshape(n, s)
          }
        unchanged: true

  - id: channel-norm-scale
    why: A factor for each channel can go into the op's own scale and shift.
    fidelity: rounding
    match: |
      norm = ChannelNorm(x, scale, shift, *statistics, **attrs)
      y = Scale(norm, c)
    where:
      - has_channels(norm, x, scale, shift) and along(c, x.rank, 1, x.shape[1])
      - can_rescale(scale, shift, c, y) and is_regroupable(norm, y)
    rewrite: |
      factors = spread(c, x.shape[1])
      ChannelNorm(x, Scale(scale, factors), Scale(shift, factors), *statistics, **attrs)
    examples:
      - given: |
          (float[N,2,2] x) => (float[N,2,2] y) <float[2] p = {1, 2}, float[2,1] c = {3, 4}> {
            n = BatchNormalization(x, p, p, p, p)
            y = Mul(n, c)
          }
        becomes: BatchNormalization(x, [3, 8], [3, 8], [1, 2], [1, 2])
      - given: |
          (float[N,2,2] x) => (float[N,2,2] y) <float[2] p = {1, 2}> {
            n = InstanceNormalization(x, p, p)
            y = Mul(n, p)
          }
        unchanged: true

  - id: channel-norm-shift
    why: A term for each channel can go into the op's own shift.
    fidelity: rounding
    match: |
      norm = ChannelNorm(x, scale, shift, *statistics, **attrs)
      y = Shift(norm, c)
    where:
      - has_channels(norm, x, scale, shift) and along(c, x.rank, 1, x.shape[1])
      - can_add(shift, c, y) and is_regroupable(norm, y)
    rewrite: ChannelNorm(x, scale, Shift(shift, spread(c, x.shape[1])), *statistics, **attrs)
    examples:
      - given: |
          (float[N,2,2] x) => (float[N,2,2] y) <float[2] p = {1, 2}, float[2,1] c = {3, 4}> {
            n = InstanceNormalization(x, p, p)
            y = Add(n, c)
          }
        becomes: InstanceNormalization(x, [1, 2], [4, 6])
      - given: |
          (float[N,2,2] x) => (float[N,2,2] y) <float[2] p = {1, 2}> {
            n = InstanceNormalization(x, p, p)
            y = Add(n, p)
          }
        unchanged: true
