# Identities of arithmetic and logic. A number in a pattern is exact, and never widens the result.
version: 1
use: builtin:definitions.yaml

ops:
  Idempotent: [Abs, Ceil, Floor, Relu, Round, Sign]
  Involution: [Neg, Not, BitwiseNot]
  Commuting: [Add, Mul]
  Increasing: [Exp, Log, Sqrt]
  Normalizing: [Softmax, LogSoftmax]
  OuterScale: [Scale]
  OuterShift: [Shift]

functions:
  # Two constants become one that is no larger than the larger.
  can_join(a, b): scalable(a) and scalable(b) and (within(a, b) or within(b, a))

rules:
  - id: add-zero
    why: It changes nothing but the sign of a zero, which matters only at a pole.
    fidelity: rounding
    match: y = x + 0 | x - 0
    # A sum of products is never -0.
    where: is_integer(x.dtype) or made_by(x) in ["Conv", "Gemm", "MatMul"] or not is_sensitive(y)
    rewrite: x
    examples:
      - given: (float[2] x) => (float[2] y) <float[2] z = {0, 0}> { s = Add(z, x)  y = Neg(s) }
        becomes: Neg(x)
      - given: (float[2] x) => (float[2] y) <float z = {0}> { y = Sub(z, x) }
        unchanged: true
      - given: (float[2] x) => (float[2] y) <float z = {1e-12}> { s = Add(x, z)  y = Neg(s) }
        unchanged: true
      - why: The Add makes 0 of a -0, and so decides the sign of the infinity.
        given: (float[2] x) => (float[2] y) <float z = {0}> { s = Add(x, z)  y = Reciprocal(s) }
        unchanged: true

  - id: mul-one
    why: It changes nothing.
    match: x * 1 | x / 1
    rewrite: x
    examples:
      - given: (int64[2] x) => (int64[2] y) <int64 one = {1}> { p = Div(x, one)  y = Neg(p) }
        becomes: Neg(x)
      - why: The one raises the rank.
        given: (float[2] x) => (float[1,2] y) <float[1,1] one = {1}> { y = Mul(x, one) }
        unchanged: true

  - id: pow-one
    why: It changes nothing.
    match: x ** 1
    where: is_float(x.dtype)
    rewrite: x
    examples:
      - given: (float[2] x) => (float[2] y) <float one = {1}> { p = Pow(x, one)  y = Neg(p) }
        becomes: Neg(x)
      - given: (float[2] x) => (float[2] y) <float one = {1}> { y = Pow(one, x) }
        unchanged: true

  - id: logic-noop
    why: It changes nothing.
    match: And(x, true) | Or(x, false) | Xor(x, false)
    rewrite: x
    examples:
      - given: (bool[2] x) => (bool[2] y) <bool t = {1}> { a = And(t, x)  y = Not(a) }
        becomes: Not(x)
      - given: (bool[2] x) => (bool[2] y) <bool t = {1}> { y = Or(x, t) }
        unchanged: true

  - id: idempotent
    why: The second time there is nothing left to do.
    match: |
      once = Idempotent(_)
      Idempotent(once)
    rewrite: once
    shared: true
    examples:
      - given: (float[4] x) => (float[4] y) { r = Relu(x)  y = Relu(r) }
        becomes: y = Relu(x)
      - given: (float[4] x) => (float[4] y) { r = Floor(x)  y = Relu(r) }
        unchanged: true

  - id: involution
    why: The second time undoes the first.
    match: Involution(Involution(x))
    rewrite: x
    shared: true
    examples:
      - given: (float[2] x) => (float[2] y) { a = Neg(x)  b = Neg(a)  y = Relu(b) }
        becomes: Relu(x)
      - given: (float[2] x) => (float[2] y) { a = Neg(x)  b = Relu(a)  y = Neg(b) }
        unchanged: true

  - id: add-negation
    why: Adding a negation is subtracting, and the other way round.
    match: y = Shift(a, -b)
    where: is_float(a.dtype)
    rewrite: a - b if made_by(y) == "Add" else a + b
    examples:
      - given: (float[2] a, float[2] b) => (float[2] y) { n = Neg(b)  y = Add(n, a) }
        becomes: a - b
      - given: (float[2] a, float[2] b) => (float[2] y) { n = Neg(b)  y = Sub(a, n) }
        becomes: a + b
      - given: (float[2] a, float[2] b) => (float[2] y) { n = Neg(b)  y = Sub(n, a) }
        unchanged: true

  - id: mul-reciprocal
    why: One division does the work of a division and a product.
    fidelity: rounding
    match: y = a * (1 / b | Reciprocal(b))
    where: is_float(a.dtype) and not is_thresholded(y)
    rewrite: a / b
    examples:
      - given: (float[2] a, float[1] b) => (float[2] y) { r = Reciprocal(b)  y = Mul(r, a) }
        becomes: a / b
      - why: Between integers, 1 / b is nearly always 0.
        given: |
          (int32[2] a) => (int32[2] y) <int32 one = {1}, int32 b = {2}> {
            r = Div(one, b)
            y = Mul(r, a)
          }
        unchanged: true
      - why: 41 * (1 / 41) is just under 1.
        given: |
          (float[2] a, float[2] b) => (float[2] y) {
            r = Reciprocal(b)
            p = Mul(r, a)
            y = Floor(p)
          }
        unchanged: true

  - id: scale-chain
    why: Two constant factors are one.
    fidelity: rounding
    match: |
      inner = Scale(x, a)
      y = OuterScale(inner, b)
    where: can_join(a, b) and is_moderate(a) and is_moderate(b) and not is_sensitive(y)
    rewrite: Scale(x, a * b if made_by(inner) == made_by(y) else a / b)
    examples:
      - given: |
          (float[2] x) => (float[2] y) <float a = {6}, float b = {3}> {
            d = Div(x, a)
            y = Mul(b, d)
          }
        becomes: x / 2
      - why: A bucket's number must not change in the last digit.
        given: |
          (float[2] x) => (int64[2] y) <float a = {0.3}, float b = {3}> {
            d = Div(x, a)
            p = Mul(d, b)
            y = Cast<to=7>(p)
          }
        unchanged: true
      - why: The product of the two is no float32.
        given: (float[2] x) => (float[2] y) <float a = {1e-25}> { p = Mul(x, a)  y = Mul(p, a) }
        unchanged: true

  - id: shift-chain
    why: Two constant terms are one.
    fidelity: rounding
    match: |
      inner = Shift(x, a)
      y = OuterShift(inner, b)
    let:
      sign: 1 if made_by(inner) == made_by(y) else -1
    where:
      - can_join(a, b) and can_add(a, b, y)
      # Terms that cancel take digits from a small x, and the joined one would not.
      - 256 * abs(number(a) + sign * number(b)) >= abs(number(a))
    rewrite: Shift(x, a + b if sign == 1 else a - b)
    examples:
      - given: |
          (float[2] x) => (float[2] y) <float a = {6}, float b = {2}> {
            s = Sub(x, a)
            y = Add(s, b)
          }
        becomes: x - 4
      - why: This rounds x to a whole number.
        given: (float[2] x) => (float[2] y) <float a = {12582912}> { s = Add(x, a)  y = Sub(s, a) }
        unchanged: true
      - why: The epsilon would be lost beside the 1.
        given: |
          (float[2] x) => (float[2] y) <float one = {1}, float eps = {1e-8}> {
            s = Add(x, one)
            y = Add(s, eps)
          }
        unchanged: true
      - why: One of the terms is an epsilon.
        given: |
          (float[2] x) => (float[2] y) <float one = {1}, float[2] c = {1, 1e-8}> {
            s = Add(x, one)
            y = Add(s, c)
          }
        unchanged: true

  - id: constant-on-the-right
    why: Some converters look for a constant only in the second input. It saves no node.
    enabled: false
    match: Commuting(*operands)
    where: const(operands[0]) and not const(operands[1])
    rewrite: Commuting(*reversed(operands))
    examples:
      - given: (float[2] x) => (float[2] y) <float c = {3}> { y = Add(c, x) }
        becomes: x + 3
      - given: (float[2] x) => (float[2] y) <float c = {3}> { y = Add(x, c) }
        unchanged: true

  - id: where-not
    why: The two choices can change places instead.
    match: Where(Not(c), a, b)
    rewrite: Where(c, b, a)
    shared: true
    examples:
      - given: |
          (bool[4] c, float[4] a, float[4] b) => (float[4] y) { n = Not(c)  y = Where(n, a, b) }
        becomes: Where(c, b, a)
      - given: (bool[4] c, float[4] a, float[4] b) => (float[4] y) { y = Where(c, a, b) }
        unchanged: true

  - id: where-decided
    why: Every element comes from the same side.
    match: y = Where(true, x, _) | Where(false, _, x) | Where(_, x, x)
    where: y.shape == x.shape
    rewrite: x
    examples:
      - given: |
          (float[2] a, float[1] b) => (float[2] y) <bool t = {1}> { w = Where(t, a, b)  y = Neg(w) }
        becomes: Neg(a)
      - why: The other side gives the result its shape.
        given: (float[1] a, float[2] b) => (float[2] y) <bool t = {1}> { y = Where(t, a, b) }
        unchanged: true

  - id: log-softmax
    why: One op does both, and stays finite where the Softmax underflows and its Log is -inf.
    fidelity: finite
    match: Log(Softmax(x, axis=a))
    rewrite: LogSoftmax(x, axis=a)
    examples:
      - given: (float[2,3] x) => (float[2,3] y) { s = Softmax<axis=0>(x)  y = Log(s) }
        becomes: LogSoftmax(x, axis=0)
      - given: (float[2,3] x) => (float[2,3] y, float[2,3] s) { s = Softmax(x)  y = Log(s) }
        unchanged: true

  - id: argmax-of-softmax
    why: Along its axis a Softmax keeps the order, but for scores that it rounds to a tie.
    fidelity: lossy
    opset: ">=13"
    match: ArgMax(Normalizing(x, axis=a), axis=a, **attrs)
    rewrite: ArgMax(x, axis=a, **attrs)
    examples:
      - given: (float[2,3] x) => (int64[2,1] y) { s = Softmax(x)  y = ArgMax<axis=1>(s) }
        becomes: ArgMax(x, axis=1)
      - given: (float[2,3] x) => (int64[1,3] y) { s = Softmax(x)  y = ArgMax<axis=0>(s) }
        unchanged: true

  - id: argmax-of-increasing
    why: The function keeps the order, where it is defined and does not overflow into a tie.
    fidelity: lossy
    match: ArgMax(Increasing(x), **attrs)
    rewrite: ArgMax(x, **attrs)
    examples:
      - given: (float[5] x) => (int64[1] y) { e = Exp(x)  y = ArgMax(e) }
        becomes: ArgMax(x)
      - given: (float[5] x) => (int64[1] y) { e = Abs(x)  y = ArgMax(e) }
        unchanged: true
