# Elementwise ops, for a target that lacks them, from those that nearly every target has.
version: 1
use: builtin:definitions.yaml

functions:
  is_real(x): is_wide(x) or x.dtype == float16

rules:
  - id: neg-as-mul
    why: To negate is to multiply by -1.
    match: y = Neg(x)
    where: not supported(y) and (is_real(x) or x.dtype in [int32, int64])
    rewrite: x * -1
    examples:
      - given: (float[N] x) => (float[N] y) { y = Neg(x) }
        becomes: x * -1
      - why: Few runtimes multiply bytes.
        given: (int8[N] x) => (int8[N] y) { y = Neg(x) }
        unchanged: true

  - id: hard-swish-as-product
    why: That is its definition.
    fidelity: rounding
    match: y = HardSwish(x)
    where: not supported(y) and is_usual_float(x)
    rewrite: x * HardSigmoid(x, alpha=1 / 6, beta=0.5)
    examples:
      - given: (float[8] x) => (float[8] y) { y = HardSwish(x) }
        becomes: x * HardSigmoid(x, alpha=~(1 / 6))
      - given: (double[8] x) => (double[8] y) { y = HardSwish(x) }
        unchanged: true

  - id: swish-as-product
    why: That is its definition.
    fidelity: rounding
    opset: ">=24"
    match: y = Swish(x, alpha=slope)
    where: not supported(y) and is_usual_float(x)
    rewrite: x * Sigmoid(x if slope == 1 else x * slope)
    examples:
      - given: (float[8] x) => (float[8] y) { y = Swish<alpha=2.0>(x) }
        becomes: x * Sigmoid(x * 2)
      - given: (double[8] x) => (double[8] y) { y = Swish(x) }
        unchanged: true

  - id: gated-unit-as-product
    why: That is its definition.
    fidelity: rounding
    opset: ">=28"
    for:
      - op: SwiGLU(gate, values, alpha=slope)
        activation: gate * Sigmoid(gate if slope == 1 else gate * slope)
      - op: GeGLU(gate, values, approximate=form)
        activation: Gelu(gate, approximate=form)
    match: y = $op
    where: not supported(y)
    rewrite: $activation * values
    examples:
      - opset: 29
        given: (float[8] a, float[8] b) => (float[8] y) { y = SwiGLU<alpha=2.0>(a, b) }
        becomes: a * Sigmoid(a * 2) * b
      - opset: 29
        given: (float[8] a, float[8] b) => (float[8] y) { y = GeGLU<approximate="tanh">(a, b) }
        becomes: Gelu(a, approximate="tanh") * b
      - given: (float[8] a) => (float[8] y) { y = Gelu(a) }
        unchanged: true
