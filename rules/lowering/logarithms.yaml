# Logarithms and exponentials that keep the digits of small values, and do not overflow.
version: 1
use: builtin:lowering/steps.yaml

functions:
  # Log(Exp(a) + Exp(b)). Two equal infinities have no difference.
  log_sum(a, b): Max(a, b) + Log1p(Exp(-Abs(Where(Equal(a, b), 0, a - b))))

rules:
  - id: log1p-written-out
    why: The logarithm of the rounded sum is scaled by how far the rounding has moved x.
    fidelity: rounding
    opset: ">=29"
    match: y = Log1p(x)
    where: not supported(y)
    rewrite: |
      wide = widened(x)
      total = wide + 1
      kept = total - 1
      scaled = Log(total) * Where(Equal(kept, wide), 1, wide / kept)
      as_type(Where(Equal(kept, 0), wide, scaled), x.dtype)
    examples:
      - given: (float[9] x) => (float[9] y) { a = Abs(x)  y = Log1p(a) }
        becomes: Where(_, _, Log(_ + 1) * _)
      - given: (float[9] x) => (float[9] y) { y = Log(x) }
        unchanged: true

  - id: expm1-written-out
    why: Tanh(x / 2) is (Exp(x) - 1) / (Exp(x) + 1), with no difference to lose digits in.
    fidelity: rounding
    opset: ">=29"
    match: y = Expm1(x)
    where: not supported(y)
    rewrite: |
      wide = widened(x)
      as_type(Tanh(wide * 0.5) * (Exp(wide) + 1), x.dtype)
    examples:
      - given: (float[9] x) => (float[9] y) { y = Expm1(x) }
        becomes: Tanh(x * 0.5) * (Exp(x) + 1)
      - given: (float[9] x) => (float[9] y) { y = Exp(x) }
        unchanged: true

  - id: log-cumsum-exp-by-steps
    why: Each step doubles the number of elements that a result has taken in.
    fidelity: rounding
    opset: ">=29"
    match: y = LogCumSumExp(x, axis=a)
    let:
      size: x.shape[a]
    where: not supported(y) and static(size) and size > 1
    rewrite: |
      result = widened(x)
      for step in [2 ** level for level in range(40) if 2 ** level < size]:
        sums = log_sum(rows_of(result, a, step, size), rows_of(result, a, 0, size - step))
        result = Concat(rows_of(result, a, 0, step), sums, axis=a)
      as_type(result, x.dtype)
    examples:
      - given: (float[N,5] x) => (float[N,5] y) { y = LogCumSumExp<axis=-1>(x) }
        becomes: Concat(_, Max(_, _) + Log1p(_), axis=1)
      - given: (float[N] x) => (float[N] y) { y = LogCumSumExp(x) }
        unchanged: true
