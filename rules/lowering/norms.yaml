# Normalizations and losses that older opsets lack.
version: 1
use: builtin:lowering/steps.yaml

functions:
  # Where the rank is unknown, a negative axis still says which these are.
  axes_from(axis, x): range(axis, 0 if axis < 0 else x.rank)
  mean_square(x, axes): ReduceMean(x ** 2, axes=axes)

rules:
  - id: layer-norm-written-out
    why: That is its definition, in the form that converters know.
    fidelity: rounding
    opset: ">=17"
    priority: -1
    match: y, means?, factors? = LayerNormalization(x, scale, bias?, axis=a, epsilon=eps)
    # Runtimes differ on whether they round the statistics to 16 bits.
    where: not supported(y) and (is_wide(x) or (means is none and factors is none))
    rewrite: |
      wide = widened(x)
      mean = ReduceMean(wide, axes=axes_from(a, x))
      centred = wide - mean
      deviation = Sqrt(mean_square(centred, axes_from(a, x)) + eps)
      scaled = as_type(centred / deviation, x.dtype) * scale
      means = as_type(mean, float32) if means else none
      factors = as_type(Reciprocal(deviation), float32) if factors else none
      y = scaled + bias if bias else scaled
    examples:
      - given: |
          (float[N,3] x, float[3] s, float[3] b) => (float[N,3] y) {
            y = LayerNormalization(x, s, b)
          }
        becomes: centred / Sqrt(ReduceMean(centred ** 2, axes=[1]) + _) * s + b
      - given: |
          (float[N,2,3] x, float[2,3] s) => (float[N,2,3] y, float[N,1,1] m, float[N,1,1] f) {
            y, m, f = LayerNormalization<axis=1>(x, s)
          }
        becomes: m = ReduceMean(x, axes=[1, 2])
      - given: (float16[N,3] x, float16[3] s) => (float16[N,3] y) { y = LayerNormalization(x, s) }
        becomes: Cast(_ / Sqrt(_), to=float16) * s
      - given: |
          (float[N,3] x, float[3] s) => (float[N,3] y) {
            y = LayerNormalization<stash_type=16>(x, s)
          }
        unchanged: true

  - id: rms-norm-widened
    why: That is its definition, by which 16 bits are normalized in 32.
    fidelity: rounding
    opset: ">=23"
    match: y = RMSNormalization(x, scale, axis=a, epsilon=eps)
    where: not supported(y) and not provable(x.dtype == scale.dtype == float32 and static(x.rank))
    rewrite: |
      wide = widened(x)
      as_type(wide / Sqrt(mean_square(wide, axes_from(a, x)) + eps), scale.dtype) * scale
    examples:
      - given: (float16[N,3] x, float16[3] s) => (float16[N,3] y) { y = RMSNormalization(x, s) }
        becomes: Cast(Cast(x, to=float32) / Sqrt(_), to=float16) * s
      - given: (float[N,3] x, float[3] s) => (float[N,3] y) { y = RMSNormalization(x, s) }
        unchanged: true

  - id: group-norm-as-instance-norm
    why: Each group can be one channel for a moment.
    fidelity: rounding
    opset: ">=21"
    match: y = GroupNormalization(x, scale, bias, num_groups=count, epsilon=eps)
    where: not supported(y) and is_usual_float(x) and not provable(prod(x.shape) == 0)
    rewrite: |
      groups = Reshape(widened(x), shape=[0, count, -1])
      normal = InstanceNormalization(groups, [1] * count, [0] * count, epsilon=eps)
      as_type(Reshape(normal, Shape(x)), x.dtype) * by_channel(scale, x) + by_channel(bias, x)
    examples:
      - given: |
          (float[N,4,L] x, float[4] s, float[4] b) => (float[N,4,L] y) {
            y = GroupNormalization<num_groups=2>(x, s, b)
          }
        becomes: Reshape(InstanceNormalization(Reshape(x, [0, 2, -1]), *_, **_), _) * _ + _
      - given: |
          (float[0,4,3] x, float[4] s) => (float[0,4,3] y) {
            y = GroupNormalization<num_groups=2>(x, s, s)
          }
        unchanged: true

  - id: batchnorm-in-training-written-out
    why: That is its definition.
    fidelity: rounding
    opset: ">=14"
    match: |
      y, new_mean, new_var = BatchNormalization(x, scale, bias, old_mean, old_var, epsilon=eps,
                                                momentum=kept, training_mode=1)
    let:
      axes: "[0] + range(2, x.rank)"
    where:
      - not supported(y) and x.dtype == scale.dtype == old_mean.dtype and is_wide(x)
      - not provable(prod([x.shape[axis] for axis in axes]) == 1)
    rewrite: |
      mean = ReduceMean(x, axes=axes)
      centred = x - mean
      var = mean_square(centred, axes)
      new_mean = old_mean * kept + Squeeze(mean, axes=axes) * (1 - kept)
      new_var = old_var * kept + Squeeze(var, axes=axes) * (1 - kept)
      y = centred / Sqrt(var + eps) * by_channel(scale, x) + by_channel(bias, x)
    examples:
      - given: |
          (float[3,2,4] x, float[2] s, float[2] m, float[2] v) =>
          (float[3,2,4] y, float[2] a, float[2] b) {
            y, a, b = BatchNormalization<training_mode=1>(x, s, s, m, v)
          }
        becomes: (x - ReduceMean(x, axes=[0, 2])) / Sqrt(_)
      - given: |
          (float[3,2] x) => (float[3,2] y) <float[2] p = {1, 2}> {
            y = BatchNormalization(x, p, p, p, p)
          }
        unchanged: true

  - id: softmax-on-last-axis
    why: Before opset 13, these work on one axis only if it is the last.
    fidelity: rounding
    opset: ">=13"
    for: [{Op: Softmax}, {Op: LogSoftmax}, {Op: Hardmax}]
    priority: -1
    match: y = $Op(x, axis=a)
    let:
      swap: swapping_last(a, x.rank)
    where: not supported(y) and 0 <= a < x.rank - 1
    rewrite: Transpose($Op(Transpose(x, perm=swap), axis=-1), perm=swap)
    examples:
      - given: (float[N,3,4] x) => (float[N,3,4] y) { y = Softmax<axis=1>(x) }
        becomes: Transpose(Softmax(Transpose(x, perm=[0, 2, 1])), perm=[0, 2, 1])
      - given: (float[N,3,4] x) => (float[N,3,4] y) { y = Softmax(x) }
        unchanged: true

  - id: cross-entropy-written-out
    why: That is its definition.
    fidelity: rounding
    opset: ">=12"
    match: y, logs? = SoftmaxCrossEntropyLoss(x, labels, weights?, **attrs)
    where: not supported(y) and x.rank >= 2
    rewrite: |
      # Before opset 13, a LogSoftmax works on one axis only if it is the last.
      swap = swapping_last(1, x.rank)
      all_logs = (LogSoftmax(x, axis=1) if x.rank == 2
                  else Transpose(LogSoftmax(Transpose(x, perm=swap), axis=-1), perm=swap))
      logs = all_logs if logs else none
      y = NegativeLogLikelihoodLoss(all_logs, labels, weights, **attrs)
    examples:
      - given: |
          (float[2,3] x) => (float y) <int64[2] t = {2, 0}> { y = SoftmaxCrossEntropyLoss(x, t) }
        becomes: NegativeLogLikelihoodLoss(LogSoftmax(x), _)
      - given: |
          (float[2,3] x) => (float y) <int64[2] t = {2, 0}> { y = NegativeLogLikelihoodLoss(x, t) }
        unchanged: true

  - id: likelihood-loss-written-out
    why: That is its definition.
    fidelity: rounding
    opset: ">=12"
    match: y = NegativeLogLikelihoodLoss(x, labels, weights?, ignore_index=ignored, reduction=how)
    where: not supported(y) and is_float(x.dtype)
    rewrite: |
      skips = Equal(labels, ignored) if ignored is not none else none
      classes = Where(skips, 0, labels) if skips else labels
      picked = Squeeze(GatherElements(x, Unsqueeze(classes, axes=[1]), axis=1), axes=[1])
      given = Gather(weights, classes) if weights else Expand(tensor(1, x.dtype), Shape(labels))
      losses = Where(skips, 0, -picked * given) if skips else -picked * given
      total = losses if how == "none" else ReduceSum(losses, keepdims=0)
      (total / ReduceSum(Where(skips, 0, given) if skips else given, keepdims=0) if how == "mean"
       else total)
    examples:
      - given: |
          (float[3,3] x) => (float y) <int64[3] t = {2, -1, 0}, float[3] w = {1, 2, 3}> {
            y = NegativeLogLikelihoodLoss<ignore_index=-1>(x, t, w)
          }
        becomes: ReduceSum(Where(_, 0, _), keepdims=0) / 4
      - given: |
          (float[2,3] x) => (float y) <int64[2] t = {2, 0}> { y = SoftmaxCrossEntropyLoss(x, t) }
        unchanged: true

  - id: mean-variance-norm-written-out
    why: That is its definition.
    fidelity: rounding
    opset: ">=29"
    match: y = MeanVarianceNormalization(x, axes=given, epsilon=eps)
    let:
      axes: given if len(given) > 0 else range(x.rank)
    where: not supported(y)
    rewrite: |
      wide = widened(x)
      centred = wide - ReduceMean(wide, axes=axes)
      as_type(centred / (Sqrt(mean_square(centred, axes)) + eps), x.dtype)
    examples:
      - given: |
          (float[N,5] x) => (float[N,5] y) { y = MeanVarianceNormalization<axes=[1], epsilon=0.5>(x) }
        becomes: _ / (Sqrt(_) + 0.5)
      - given: (float[N,5] x) => (float[N,5] y) { y = Softmax(x) }
        unchanged: true
