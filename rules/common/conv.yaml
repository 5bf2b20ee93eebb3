# What a Conv or a ConvTranspose can take into its weights. Padding is in pad.yaml.
version: 1
use: builtin:definitions.yaml

ops:
  Convolution: [Conv, ConvTranspose]

functions:
  # A Conv's weights are [outputs, inputs / group, ...], and a ConvTranspose's the other way round.
  channels(conv, w, group): w.shape[0] if made_by(conv) == "Conv" else w.shape[1] * group
  is_per_channel(c, conv, w, group): along(c, w.rank, 1, channels(conv, w, group))
  # A value for each channel, laid out to broadcast to the weights' first axis, or to their second.
  by_rows(values, w): Reshape(values, shape=[-1] + [1] * (w.rank - 1))
  by_columns(values, w, group): |
    owners = [row * group // w.shape[0] for row in range(w.shape[0])]
    rows = Gather(Reshape(values, shape=[group, -1]), owners)
    Reshape(rows, shape=w.shape[:2] + [1] * (w.rank - 2))
  by_outputs(values, conv, w, group): >
    by_rows(values, w) if made_by(conv) == "Conv" else by_columns(values, w, group)
  widened(t): Cast(t, to=float32)

rules:
  - id: conv-zero-bias
    why: It adds nothing.
    fidelity: rounding
    match: Convolution(x, w, b, **attrs)
    where: b is zeros()
    rewrite: Convolution(x, w, **attrs)
    examples:
      - given: |
          (float[1,1,3] x, float[2,1,1] w) => (float[1,2,3] y) <float[2] b = {0, 0}> {
            y = Conv(x, w, b)
          }
        becomes: Conv(x, w)
      - given: |
          (float[1,1,3] x, float[2,1,1] w) => (float[1,2,3] y) <float[2] b = {0, 1}> {
            y = Conv(x, w, b)
          }
        unchanged: true

  - id: conv-batchnorm
    why: At inference a BatchNormalization is a scale and a shift of each channel.
    fidelity: rounding
    match: |
      conv = Convolution(x, w, b?, group=group, **attrs)
      y = batchnorm(conv, scale, shift, mean, var, eps)
    where: scalable(w) and const(b) and can_normalize(y, w, b, mean, var, eps)
    rewrite: |
      factors = gain(scale, var, eps)
      weights = w * by_outputs(factors, conv, w, group)
      Convolution(x, weights, normalized(b, factors, shift, mean), group=group, **attrs)
    examples:
      - given: |
          (float[1,1,3] x) => (float[1,2,3] y) <float[2,1,1] w = {1, 2}, float[2] p = {3, 4}> {
            c = Conv(x, w)
            y = BatchNormalization(c, p, p, p, p)
          }
        becomes: y = Conv(x, _, _)
      - given: |
          (float[1,4,3] x) => (float[1,4,3] y)
          <float[4,2,1] w = {1, 2, 3, 4, 5, 6, 7, 8}, float[4] p = {1, 2, 3, 4}> {
            c = ConvTranspose<group=2>(x, w, p)
            y = BatchNormalization(c, p, p, p, p)
          }
        becomes: y = ConvTranspose(x, _, _, group=2)
      - given: |
          (float[2,1,3] x) => (float[2,2,3] y) <float[2,1,1] w = {1, 2}, float[2] p = {3, 4}> {
            c = Conv(x, w)
            y, mean, var = BatchNormalization<training_mode=1>(c, p, p, p, p)
          }
        unchanged: true

  - id: conv-batchnorm-float16
    why: The same in float16, where the new weights are rounded to 11 bits in every layer.
    fidelity: lossy
    match: |
      conv = Convolution(x, w, b?, group=group, **attrs)
      BatchNormalization(conv, scale, shift, mean, var, epsilon=eps, momentum=_)
    where: w.dtype == float16 and foldable(w) and const(b, scale, shift, mean, var)
    rewrite: |
      factors = gain(widened(scale), widened(var), eps)
      weights = widened(w) * by_outputs(factors, conv, w, group)
      bias = normalized(b and widened(b), factors, widened(shift), widened(mean))
      Convolution(x, Cast(weights, to=float16), Cast(bias, to=float16), group=group, **attrs)
    examples:
      - why: ONNX's text syntax gives a float16 by its bits. These are 1 and 2.
        given: |
          (float16[1,1,3] x) => (float16[1,1,3] y)
          <float16[1,1,1] w = {15360}, float16[1] p = {16384}> {
            c = Conv(x, w)
            y = BatchNormalization(c, p, p, p, p)
          }
        becomes: y = Conv(x, _, _)
      - why: These are 512, and the new weight would overflow.
        given: |
          (float16[1,1,3] x) => (float16[1,1,3] y)
          <float16[1,1,1] w = {24576}, float16[1] scale = {24576}, float16[1] p = {15360}> {
            c = Conv(x, w)
            y = BatchNormalization(c, scale, p, p, p)
          }
        unchanged: true

  - id: conv-scale
    why: A factor for each channel can go into the weights and the bias.
    fidelity: rounding
    match: |
      conv = Convolution(x, w, b?, group=group, **attrs)
      y = Scale(conv, c)
    where:
      - scalable(w) and const(b) and is_per_channel(c, conv, w, group)
      - can_distribute(b, c, y) and can_round_anew(y, w) and can_magnify(w, c, y)
    rewrite: |
      factors = spread(c, channels(conv, w, group))
      weights = Scale(w, by_outputs(factors, conv, w, group))
      Convolution(x, weights, b and Scale(b, factors), group=group, **attrs)
    examples:
      - given: |
          (float[1,1,2] x) => (float[1,2,2] y) <float[2,1,1] w = {4, 6}, float[2,1] c = {4, 2}> {
            conv = Conv(x, w)
            y = Div(conv, c)
          }
        becomes: Conv(x, [[[1]], [[3]]])
      - why: There are as many factors as channels, but they lie along the width.
        given: |
          (float[1,1,2] x) => (float[1,2,2] y) <float[2,1,1] w = {4, 6}, float[2] c = {4, 2}> {
            conv = Conv(x, w)
            y = Mul(conv, c)
          }
        unchanged: true
      - why: The new weight would overflow.
        given: |
          (float[1,1,2] x) => (float[1,1,2] y) <float[1,1,1] w = {1e20}, float c = {1e20}> {
            conv = Conv(x, w)
            y = Mul(conv, c)
          }
        unchanged: true

  - id: conv-shift
    why: A term for each channel can go into the bias.
    fidelity: rounding
    match: |
      conv = Convolution(x, w, b?, group=group, **attrs)
      y = Shift(conv, c)
    where:
      - foldable(c) and const(b) and is_per_channel(c, conv, w, group)
      - can_add(b, c, y) and not is_quantized(w)
    rewrite: |
      bias = Shift(b or 0, spread(c, channels(conv, w, group)))
      Convolution(x, w, bias, group=group, **attrs)
    examples:
      - given: |
          (float[1,1,2] x, float[2,1,1] w) => (float[1,2,2] y) <float c = {3}> {
            conv = Conv(x, w)
            y = Sub(conv, c)
          }
        becomes: Conv(x, w, [-3, -3])
      - given: |
          (float[1,1,2] x, float[2,1,1] w) => (float[1,2,2] y) <float[2] c = {3, 4}> {
            conv = Conv(x, w)
            y = Add(conv, c)
          }
        unchanged: true

  - id: scale-into-conv
    why: A factor for each input channel can go into the weights. Zero padding is unaffected.
    fidelity: rounding
    match: |
      scaled = Scale(x, c)
      y = Conv(scaled, w, b?, group=group, **attrs)
    let:
      inputs: w.shape[1] * group
    where:
      - scalable(w) and along(c, w.rank, 1, inputs) and within(c, x)
      - can_scale_weights(scaled, c) and can_round_anew(y, w)
    rewrite: Conv(x, Scale(w, by_columns(spread(c, inputs), w, group)), b, group=group, **attrs)
    examples:
      - given: |
          (float[1,2,3] x) => (float[1,2,5] y) <float[2,1,1] w = {1, 2}, float[2,1] c = {3, 4}> {
            s = Mul(x, c)
            y = Conv<group=2, pads=[1,1]>(s, w)
          }
        becomes: Conv(x, [[[3]], [[8]]], group=2, pads=[1, 1])
      - why: It is the factors that make two channels of one.
        given: |
          (float[1,1,3] x) => (float[1,1,3] y) <float[1,2,1] w = {1, 2}, float[2,1] c = {3, 4}> {
            s = Mul(x, c)
            y = Conv(s, w)
          }
        unchanged: true

  - id: shift-into-conv
    why: Without padding, a term for each input channel adds the same to every window.
    fidelity: rounding
    match: |
      shifted = Shift(x, c)
      y = Conv(shifted, w, b?, group=group, pads=pads, **attrs)
    let:
      inputs: w.shape[1] * group
    where:
      - const(w, b) and is_wide(w) and all(size == 0 for size in pads)
      - along(c, w.rank, 1, inputs) and within(c, x) and is_modest(c)
      - shifted is not fused_by_runtimes() and can_pass_weights(c, w) and not is_sensitive(y)
    rewrite: |
      terms = w * by_columns(spread(c, inputs), w, group)
      added = ReduceSum(terms, axes=range(1, w.rank), keepdims=0)
      Conv(x, w, Shift(b or 0, added), group=group, **attrs)
    examples:
      - given: |
          (float[1,1,3] x) => (float[1,1,2] y) <float[1,1,2] w = {1, 2}, float c = {3}> {
            s = Sub(x, c)
            y = Conv(s, w)
          }
        becomes: Conv(x, _, [-9])
      - why: The padding is not shifted.
        given: |
          (float[1,1,3] x) => (float[1,1,3] y) <float[1,1,2] w = {1, 2}, float c = {3}> {
            s = Sub(x, c)
            y = Conv<auto_pad="SAME_UPPER">(s, w)
          }
        unchanged: true

  - id: batchnorm-into-conv
    why: Without padding, a Conv can take in the BatchNormalization before it.
    fidelity: rounding
    match: |
      y = Conv(batchnorm(x, scale, shift, mean, var, eps), w, b?, group=group, pads=pads, **attrs)
    where:
      - scalable(w) and const(b) and all(size == 0 for size in pads)
      - is_centred(mean, var, eps, 16) and can_pass_weights(shift, w) and not is_sensitive(y)
      - largest_magnitude(mean) == 0 or can_pass_weights(scale, w)
    rewrite: |
      factors = gain(scale, var, eps)
      terms = w * by_columns(normalized(none, factors, shift, mean), w, group)
      bias = (b or 0) + ReduceSum(terms, axes=range(1, w.rank), keepdims=0)
      Conv(x, w * by_columns(factors, w, group), bias, group=group, **attrs)
    examples:
      - given: |
          (float[1,2,3] x) => (float[1,1,3] y) <float[1,2,1] w = {1, 2}, float[2] p = {3, 4}> {
            n = BatchNormalization(x, p, p, p, p)
            y = Conv(n, w)
          }
        becomes: y = Conv(x, _, _)
      - given: |
          (float[1,2,3] x) => (float[1,1,4] y) <float[1,2,1] w = {1, 2}, float[2] p = {3, 4}> {
            n = BatchNormalization(x, p, p, p, p)
            y = Conv<pads=[1,0]>(n, w)
          }
        unchanged: true
      - why: The scale does what a tiny variance would.
        given: |
          (float[1,1,3] x) => (float[1,1,3] y)
          <float[1,1,1] w = {0.7}, float[1] scale = {1e6}, float[1] p = {3}> {
            n = BatchNormalization(x, scale, p, p, p)
            y = Conv(n, w)
          }
        unchanged: true
      - why: The weights take the difference of two large shifts.
        given: |
          (float[1,2,3] x) => (float[1,1,3] y)
          <float[2] p = {1, 1}, float[2] b = {1e7, 1e7}, float[1,2,1] w = {1, -1}> {
            n = BatchNormalization(x, p, b, p, p)  y = Conv(n, w)
          }
        unchanged: true

  - id: conv-chain
    why: A pointwise Conv only mixes the channels of the one before, and one Conv is less work.
    fidelity: rounding
    match: y = Conv(Conv(x, w, b?, **attrs), mix, c?)
    let:
      outputs: mix.shape[0]
    where:
      - scalable(w) and scalable(mix) and const(b, c)
      - all(size == 1 for size in mix.shape[2:]) and mix.shape[1] == w.shape[0]
      - x.shape[1] == w.shape[1]
      - outputs * prod(w.shape[1:]) <= prod(w.shape) + prod(mix.shape)
      - can_chain(w, b, mix, y)
    rewrite: |
      matrix = Flatten(mix)
      weights = Reshape(MatMul(matrix, Flatten(w)), shape=[outputs] + w.shape[1:])
      Conv(x, weights, MatMul(matrix, b) + (c or 0) if b else c, **attrs)
    examples:
      - given: |
          (float[1,1,3] x) => (float[1,1,2] y)
          <float[2,1,2] w = {1, 2, 3, 4}, float[2] b = {0.5, 1}, float[1,2,1] m = {1, 10}> {
            c = Conv(x, w, b)
            y = Conv(c, m)
          }
        becomes: Conv(x, [[[31, 42]]], [10.5])
      - why: The first is a bottleneck, and one Conv would be more work.
        given: |
          (float[1,3,2] x) => (float[1,3,2] y)
          <float[1,3,1] w = {1, 2, 3}, float[3,1,1] m = {1, 2, 3}> {
            c = Conv(x, w)
            y = Conv(c, m)
          }
        unchanged: true
      - why: The second layer takes the difference of two large terms.
        given: |
          (float[1,1,3] x) => (float[1,1,3] y)
          <float[2,1,1] w = {1, 2}, float[2] b = {1e7, 9999999}, float[1,2,1] v = {1, -1}> {
            c = Conv(x, w, b)  y = Conv(c, v)
          }
        unchanged: true
