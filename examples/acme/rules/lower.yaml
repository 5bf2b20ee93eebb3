# yaml-language-server: $schema=../../../schemas/rules.json
use: ../chip.yaml

rules:
  - id: acme.minus
    why: The chip only adds and multiplies.
    for:
      - {written: Neg(a), lowered: a * -1}
      - {written: "Sub(a, b)", lowered: a + b * -1}
    match: y = $written
    where: is_image(y)
    rewrite: y = $lowered
    examples:
      - given: (float[1,2,3,3] x, float[1,2,1,1] m) => (float[1,2,3,3] y) { y = Sub(x, m) }
        becomes: Add(x, Mul(m, -1))
      - why: The chip could not run the result either.
        given: (float[2] x) => (float[2] y) { y = Neg(x) }
        unchanged: true

  - id: acme.hard-sigmoid
    why: Old firmware lacks it.
    fidelity: rounding
    match: y = HardSigmoid(x, alpha=alpha, beta=beta)
    where: is_image(x) and not supported(y)
    rewrite: y = Clip(x * alpha + beta, 0, 1)
    examples:
      - given: (float[1,2,3,3] x) => (float[1,2,3,3] y) { y = HardSigmoid(x) }
        becomes: Clip(Add(Mul(x, _), _), _, _)

  - id: acme.wide-max-pool
    why: Each 3x3 window reaches one element further than the one before.
    fidelity: finite
    match: y = MaxPool(x, kernel_shape=[k, k], pads=[p, p, p, p])
    where: k > 3 and k == 2 * p + 1
    rewrite: |
      pooled = x
      for _ in range(p):
        pooled = MaxPool(pooled, kernel_shape=[3, 3], pads=[1, 1, 1, 1])
      y = pooled
    examples:
      - given: >
          (float[1,2,8,8] x) => (float[1,2,8,8] y) { y = MaxPool<kernel_shape=[5,5], pads=[2,2,2,2]>(x) }
        becomes: MaxPool(MaxPool(x, **_), **_)
      - why: Without padding the result is smaller.
        given: (float[1,2,8,8] x) => (float[1,2,4,4] y) { y = MaxPool<kernel_shape=[5,5]>(x) }
        unchanged: true

  - id: acme.gelu
    why: A scaled sigmoid stays within 0.021 of it.
    fidelity: lossy
    tolerance: 0.021
    match: Gelu(x, **_)
    where: is_image(x)
    rewrite: x * Sigmoid(x * 1.702)
    examples:
      - given: (float[1,2,3,3] x) => (float[1,2,3,3] y) { y = Gelu(x) }
        becomes: Mul(x, Sigmoid(_))
