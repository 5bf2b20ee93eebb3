# Activations and normalizations as their definitions, in forms that do not overflow.
version: 1
use: builtin:lowering/steps.yaml

rules:
  - id: activation-written-out
    why: That is its definition.
    fidelity: rounding
    for:
      - {op: "LeakyRelu(x, alpha=alpha)", steps: "Relu(x) + Relu(-x) * -alpha"}
      - {op: "Elu(x, alpha=alpha)", steps: "Relu(x) + (Exp(-Relu(-x)) - 1) * alpha"}
      - {op: Softplus(x), steps: "Relu(x) + Log(Exp(-Abs(x)) + 1)"}
      - {op: Softsign(x), steps: "x / (Abs(x) + 1)"}
      - {op: "ThresholdedRelu(x, alpha=alpha)", steps: "Where(Greater(x, alpha), x, 0)"}
      - op: Shrink(x, lambd=edge, bias=bias)
        steps: Where(Less(x, -edge), x + bias, Where(Greater(x, edge), x - bias, 0))
    priority: -1
    match: y = $op
    where: not supported(y) and is_usual_float(x) and not is_sensitive(y)
    rewrite: $steps
    examples:
      - given: (float[9] x) => (float[9] y) { y = LeakyRelu<alpha=0.25>(x) }
        becomes: Relu(x) + Relu(-x) * -0.25
      - given: (float[9] x) => (float[9] y) { y = Elu(x) }
        becomes: Relu(x) + (Exp(_) - 1) * 1
      - given: (float[9] x) => (float[9] y) { y = Softplus(x) }
        becomes: Relu(x) + Log(Exp(-Abs(x)) + 1)
      - given: (float[9] x) => (float[9] y) { y = Shrink<bias=0.25>(x) }
        becomes: Where(Less(x, -0.5), x + 0.25, _)
      - why: A tiny result becomes 0, which has no logarithm.
        given: (float[9] x) => (float[9] y) { s = Softplus(x)  y = Log(s) }
        unchanged: true

  - id: relu-as-max
    why: That is its definition.
    fidelity: rounding
    opset: ">=8"
    once: true
    match: y = Relu(x)
    where: not supported(y) and is_usual_float(x)
    rewrite: Max(x, 0)
    examples:
      - given: (float[9] x) => (float[9] y) { y = Relu(x) }
        becomes: Max(x, 0)
      - given: (double[9] x) => (double[9] y) { y = Relu(x) }
        unchanged: true

  - id: sigmoid-and-tanh-exchanged
    why: Each is the other at another scale.
    fidelity: rounding
    for:
      - {Op: Sigmoid, steps: Tanh(x * 0.5) * 0.5 + 0.5}
      - {Op: Tanh, steps: Sigmoid(x * 2) * 2 - 1}
    once: true
    match: y = $Op(x)
    where: not supported(y) and x.dtype == float32 and not is_sensitive(y)
    rewrite: $steps
    examples:
      - given: (float[9] x) => (float[9] y) { y = Tanh(x) }
        becomes: Sigmoid(x * 2) * 2 - 1
      - given: (float[9] x) => (float[9] y) { y = Sigmoid(x) }
        becomes: Tanh(x * 0.5) * 0.5 + 0.5
      - given: (float[9] x) => (float[9] y) { s = Sigmoid(x)  y = Log(s) }
        unchanged: true

  - id: softmax-written-out
    why: That is its definition, with the largest element taken off first.
    fidelity: rounding
    for:
      - {Op: Softmax, result: powers / total}
      - {Op: LogSoftmax, result: shifted - Log(total)}
    opset: ">=13"
    priority: -2
    match: y = $Op(x, axis=a)
    where:
      - not supported(y) and (is_wide(x) or x.dtype == float16)
      - not provable(prod(x.shape) == 0)
    rewrite: |
      wide = widened(x)
      shifted = wide - ReduceMax(wide, axes=[a])
      powers = Exp(shifted)
      total = ReduceSum(powers, axes=[a])
      as_type($result, x.dtype)
    examples:
      - given: (float[N,3] x) => (float[N,3] y) { y = Softmax(x) }
        becomes: powers / ReduceSum(powers, axes=[1])
      - given: (float[2,N] x) => (float[2,N] y) { y = LogSoftmax(x) }
        becomes: (x - ReduceMax(x, axes=[1])) - Log(_)
      - given: (float[2,0] x) => (float[2,0] y) { y = Softmax(x) }
        unchanged: true

  - id: instance-norm-written-out
    why: That is its definition.
    fidelity: rounding
    match: y = InstanceNormalization(x, scale, bias, epsilon=eps)
    where:
      - not supported(y) and is_usual_float(x) and x.rank > 2
      - not provable(prod(x.shape) == 0)
    rewrite: |
      wide = widened(x)
      centred = wide - ReduceMean(wide, axes=range(2, x.rank))
      deviation = Sqrt(ReduceMean(centred * centred, axes=range(2, x.rank)) + eps)
      as_type(centred / deviation, x.dtype) * by_channel(scale, x) + by_channel(bias, x)
    examples:
      - given: |
          (float[N,2,5] x, float[2] s, float[2] b) => (float[N,2,5] y) {
            y = InstanceNormalization(x, s, b)
          }
        becomes: (x - ReduceMean(x, axes=[2])) / Sqrt(_) * Reshape(s, _) + Reshape(b, _)
      - given: |
          (float[1,2,0] x, float[2] s) => (float[1,2,0] y) {
            y = InstanceNormalization(x, s, s)
          }
        unchanged: true

  - id: lp-normalization-written-out
    why: That is its definition, by which a vector of zeros stays as it is.
    fidelity: rounding
    opset: ">=8"
    match: y = LpNormalization(x, axis=a, p=p)
    where: not supported(y) and x.dtype == float32 and p in [1, 2]
    rewrite: |
      norm = ReduceSum(Abs(x), axes=[a]) if p == 1 else Sqrt(ReduceSum(x * x, axes=[a]))
      x / Max(norm, 2.0 ** -126)
    examples:
      - given: (float[N,3] x) => (float[N,3] y) { y = LpNormalization(x) }
        becomes: x / Max(Sqrt(ReduceSum(x * x, axes=[1])), _)
      - given: (double[N,3] x) => (double[N,3] y) { y = LpNormalization(x) }
        unchanged: true

  - id: lrn-as-pool
    why: With the channels as rows, a pool takes the mean of the squares around each.
    fidelity: rounding
    opset: ">=7"
    match: y = LRN(x, size=size, alpha=alpha, beta=beta, bias=bias)
    where:
      - not supported(y) and x.dtype == float32 and x.rank == 4 and size % 2 == 1
      - all(n > 0 for n in x.shape[1:])
    rewrite: |
      squares = AveragePool(Transpose(x * x, perm=[0, 2, 1, 3]), kernel_shape=[size, 1],
                            pads=[size // 2, 0] * 2, count_include_pad=1)
      x / (Transpose(squares, perm=[0, 2, 1, 3]) * alpha + bias) ** beta
    examples:
      - given: (float[N,4,2,2] x) => (float[N,4,2,2] y) { y = LRN<size=3, alpha=0.5>(x) }
        becomes: x / (Transpose(AveragePool(_, **_), **_) * 0.5 + 1) ** 0.75
      - given: (float[1,C,2,2] x) => (float[1,C,2,2] y) { y = LRN<size=3>(x) }
        unchanged: true
