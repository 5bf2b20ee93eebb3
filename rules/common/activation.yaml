# Activations that exporters write out, as the one op that the opset has for them.
version: 1
use: builtin:definitions.yaml

patterns:
  product(a, b, c): a * (b * c) | b * (a * c) | c * (a * b)
  # x * (1 + v) / 2, however it is grouped.
  gated(x, v): product(x, 0.5, 1 + v) | x * (1 + v) / 2 | x * ((1 + v) / 2) | x / 2 * (1 + v)
  # x + 0.044715 * x ** 3
  cubic(x): x + ~0.044715 * (x ** 3 | x * (x * x)) | x * (1 + product(x, x, ~0.044715))
  ramp(x): Clip(x + 3, min=0, max=6)
  sixth(x): x / 6 | x * ~(1 / 6)
  # The op takes no other shapes, and its slope is a float32.
  swish_gated(gate, values, slope, factor):
    match: (Swish(gate, alpha=slope) | gate * Sigmoid(gate | gate * factor)) * values
    where:
      - is_usual_float(gate) and gate.shape == values.shape
      - factor is none or is_scalar(factor, gate)

functions:
  as_swiglu(gate, values, slope, factor): >
    SwiGLU(gate, values, alpha=number(factor) if factor else slope)

rules:
  - id: hard-sigmoid
    why: Clip(x + 3, 0, 6) / 6 is a HardSigmoid.
    fidelity: rounding
    match: y = sixth(ramp(x))
    where: is_usual_float(x) and not is_sensitive(y)
    rewrite: HardSigmoid(x, alpha=1 / 6, beta=0.5)
    examples:
      - given: |
          (float[8] x) => (float[8] y) <float zero = {0}, float three = {3}, float six = {6}> {
            s = Add(x, three)
            c = Clip(s, zero, six)
            y = Div(c, six)
          }
        becomes: HardSigmoid(x, alpha=~(1 / 6))
      - given: |
          (float[8] x) => (float[8] y) <float zero = {0}, float three = {3}, float six = {6}> {
            s = Add(x, three)
            c = Clip(s, zero, three)
            y = Div(c, six)
          }
        unchanged: true
      - why: Near -3 the op has fewer digits, which a pole shows.
        given: |
          (float[8] x) => (float[8] y) <float zero = {0}, float three = {3}, float six = {6}> {
            s = Add(x, three)  c = Clip(s, zero, six)  d = Div(c, six)  y = Reciprocal(d)
          }
        unchanged: true

  - id: hard-sigmoid-gate
    why: The division by 6 belongs to the gate, though it is written after the product.
    fidelity: rounding
    match: y = sixth(v * ramp(x))
    where: is_usual_float(x) and not is_thresholded(y)
    rewrite: v * HardSigmoid(x, alpha=1 / 6, beta=0.5)
    examples:
      - opset: 9
        given: |
          (float[8] x) => (float[8] y) <float three = {3}, float six = {6}> {
            s = Add(x, three)
            c = Clip<min=0.0, max=6.0>(s)
            p = Mul(x, c)
            y = Div(p, six)
          }
        becomes: x * HardSigmoid(x, alpha=~(1 / 6))
      - opset: 9
        given: |
          (float[8] x) => (float[8] y) <float three = {3}, float six = {6}> {
            s = Add(x, three)
            c = Clip<min=0.0, max=6.0>(s)
            p = Mul(x, c)
            y = Div(six, p)
          }
        unchanged: true

  - id: hard-swish
    why: x * HardSigmoid(x), at a slope of 1/6, is a HardSwish.
    fidelity: rounding
    opset: ">=14"
    match: x * HardSigmoid(x, alpha=slope, beta=0.5)
    # Some exporters write the slope with seven digits.
    where: abs(slope - 1 / 6) < 5e-8
    rewrite: HardSwish(x)
    examples:
      - given: (float[8] x) => (float[8] y) { g = HardSigmoid<alpha=0.16666667>(x)  y = Mul(g, x) }
        becomes: HardSwish(x)
      - why: The default slope is 1/5.
        given: (float[8] x) => (float[8] y) { g = HardSigmoid(x)  y = Mul(g, x) }
        unchanged: true

  - id: gelu
    why: x * (1 + Erf(x / sqrt(2))) / 2 is a Gelu.
    fidelity: rounding
    opset: ">=20"
    match: gated(x, Erf(x / ~(2 ** 0.5) | x * ~(2 ** -0.5)))
    where: is_usual_float(x)
    rewrite: Gelu(x)
    examples:
      - given: |
          (float[8] x) => (float[8] y)
          <float root = {1.4142135}, float one = {1}, float half = {0.5}> {
            d = Div(x, root)
            e = Erf(d)
            s = Add(e, one)
            p = Mul(x, s)
            y = Mul(p, half)
          }
        becomes: Gelu(x)
      - given: |
          (float[8] x) => (float[8] y) <float root = {1.41}, float one = {1}, float half = {0.5}> {
            d = Div(x, root)
            e = Erf(d)
            s = Add(e, one)
            p = Mul(x, s)
            y = Mul(p, half)
          }
        unchanged: true

  - id: gelu-tanh
    why: This is the formula of Gelu's approximation by Tanh.
    fidelity: rounding
    opset: ">=20"
    match: |
      gated(x, Tanh(~0.7978845608 * cubic(x)
                    | x * ~0.7978845608 * (1 + product(x, x, ~0.044715))))
    where: is_usual_float(x)
    rewrite: Gelu(x, approximate="tanh")
    examples:
      - given: |
          (float[8] x) => (float[8] y)
          <float three = {3}, float a = {0.044715}, float b = {0.7978846}, float one = {1},
           float half = {0.5}> {
            h = Mul(x, half)
            cube = Pow(x, three)
            small = Mul(cube, a)
            sum = Add(x, small)
            inner = Mul(sum, b)
            t = Tanh(inner)
            gate = Add(t, one)
            y = Mul(h, gate)
          }
        becomes: Gelu(x, approximate="tanh")
      - given: |
          (float[8] x) => (float[8] y)
          <float two = {2}, float a = {0.044715}, float b = {0.7978846}, float one = {1},
           float half = {0.5}> {
            h = Mul(x, half)
            square = Pow(x, two)
            small = Mul(square, a)
            sum = Add(x, small)
            inner = Mul(sum, b)
            t = Tanh(inner)
            gate = Add(t, one)
            y = Mul(h, gate)
          }
        unchanged: true

  - id: mish
    why: x * Tanh(Softplus(x)) is a Mish.
    fidelity: rounding
    opset: ">=18"
    match: x * Tanh(Softplus(x))
    rewrite: Mish(x)
    examples:
      - given: (float[8] x) => (float[8] y) { s = Softplus(x)  t = Tanh(s)  y = Mul(x, t) }
        becomes: Mish(x)
      - given: |
          (float[8] x, float[8] z) => (float[8] y) { s = Softplus(z)  t = Tanh(s)  y = Mul(x, t) }
        unchanged: true

  - id: swiglu
    why: A Swish that gates another tensor is a SwiGLU.
    fidelity: rounding
    opset: ">=29"
    match: swish_gated(gate, values, slope, factor)
    rewrite: as_swiglu(gate, values, slope, factor)
    examples:
      - given: |
          (float[N,4] x, float[4,8] w, float[4,8] v) => (float[N,8] y) {
            a = MatMul(x, w)  b = MatMul(x, v)  s = Sigmoid(a)  g = Mul(a, s)  y = Mul(b, g)
          }
        becomes: SwiGLU(MatMul(x, w), MatMul(x, v))
      - given: |
          (float[8] a, float[8] b) => (float[8] y) <float c = {1.75}> {
            t = Mul(c, a)  s = Sigmoid(t)  g = Mul(a, s)  y = Mul(g, b)
          }
        becomes: SwiGLU(a, b, alpha=1.75)
      - given: (float[8] a, float[8] b) => (float[8] y) { g = Swish<alpha=2.0>(a)  y = Mul(g, b) }
        becomes: SwiGLU(a, b, alpha=2)
      - why: The op does not broadcast.
        given: (float[N] a, float[M] b) => (float[?] y) { g = Swish(a)  y = Mul(g, b) }
        unchanged: true

  - id: swiglu-at-opset-28
    why: The same at the opset that brought the op, where ONNX Runtime 1.32 runs only the steps.
    enabled: false
    fidelity: rounding
    opset: ">=28"
    match: swish_gated(gate, values, slope, factor)
    rewrite: as_swiglu(gate, values, slope, factor)
    examples:
      - opset: 29
        given: (float[8] a, float[8] b) => (float[8] y) { g = Swish(a)  y = Mul(g, b) }
        becomes: SwiGLU(a, b)
      - given: (float[8] a, float[1] b) => (float[8] y) { g = Swish(a)  y = Mul(g, b) }
        unchanged: true

  - id: geglu
    why: A Gelu that gates another tensor is a GeGLU.
    fidelity: rounding
    opset: ">=29"
    match: Gelu(gate, approximate=form) * values
    where: is_usual_float(gate) and gate.shape == values.shape
    rewrite: GeGLU(gate, values, approximate=form)
    examples:
      - given: |
          (float[8] a, float[8] b) => (float[8] y) { g = Gelu<approximate="tanh">(a)  y = Mul(b, g) }
        becomes: GeGLU(a, b, approximate="tanh")
      - why: The op does not broadcast.
        given: (float[2,8] a, float[8] b) => (float[2,8] y) { g = Gelu(a)  y = Mul(g, b) }
        unchanged: true

  - id: log1p
    why: Log(1 + x) is a Log1p, which also keeps the digits of a small x.
    fidelity: rounding
    opset: ">=29"
    match: y = Log(x + 1)
    where: not is_sensitive(y)
    rewrite: Log1p(x)
    examples:
      - given: |
          (float[8] x) => (float[8] y) <float one = {1}> { a = Abs(x)  s = Add(one, a)  y = Log(s) }
        becomes: Log1p(Abs(x))
      - why: For a tiny x the steps give 0, and the op does not.
        given: |
          (float[8] x) => (float[8] y) <float one = {1}> { s = Add(x, one)  l = Log(s)  y = Sign(l) }
        unchanged: true

  - id: expm1
    why: Exp(x) - 1 is an Expm1, which also keeps the digits of a small x.
    fidelity: rounding
    opset: ">=29"
    match: y = Exp(x) - 1 | Exp(x) + -1
    where: not is_sensitive(y)
    rewrite: Expm1(x)
    examples:
      - given: (float[8] x) => (float[8] y) <float one = {1}> { e = Exp(x)  y = Sub(e, one) }
        becomes: Expm1(x)
      - given: (float[8] x) => (float[8] y) <float one = {1}> { e = Exp(x)  y = Sub(one, e) }
        unchanged: true
