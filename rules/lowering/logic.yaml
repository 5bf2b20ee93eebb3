# Logic and choice as arithmetic on floats that are 0 or 1. Inputs and outputs keep their types: a
# Cast stands wherever a bool is made or needed.
version: 1
use: builtin:definitions.yaml

ops:
  Logic: [And, Or, Xor, Not]
  Overflowing: [Div, Exp, Log, Pow, Reciprocal, Sqrt]

patterns:
  # Where is how models keep such results out, so there the data is not taken to be finite.
  may_be_infinite(): step(step(step(Overflowing(*_))))
  step(x): x | Reshaping(x, *_, **_) | Unary(x, *_, **_) | Broadcasting(*_, x, *_, **_)
  tests_for_infinity(): step(step(step(IsNaN(_) | IsInf(_, **_))))

functions:
  as_arithmetic(op, xs, dtype): |
    a = Cast(xs[0], to=dtype)
    (1 - a if op == "Not"
     else a * Cast(xs[1], to=dtype) if op == "And"
     else Max(a, Cast(xs[1], to=dtype)) if op == "Or"
     else Abs(a - Cast(xs[1], to=dtype)))
  # Times 0, this gives 0, even on a target that computes in float16.
  is_tame(x): all(abs(e) <= 65504 for e in elements(x)) if const(x) else x is not may_be_infinite()

rules:
  - id: logic-as-arithmetic
    why: The result is wanted as a float, so the operands can be floats too.
    opset: ">=8"
    match: |
      y = Logic(*xs)
      wanted = Cast(y, to=dtype, **_)
    where: not supported(y) and is_usual_float(wanted)
    rewrite: as_arithmetic(made_by(y), xs, dtype)
    shared: true
    examples:
      - given: (bool[9] a, bool[9] b) => (float[9] y) { c = Xor(a, b)  y = Cast<to=1>(c) }
        becomes: Abs(Cast(a, to=float32) - Cast(b, to=float32))
      - why: Any number but 0 is true, -1 and 0.5 too, so the Cast to bool stays.
        given: (float[9] x) => (float[9] y) { b = Cast<to=9>(x)  n = Not(b)  y = Cast<to=1>(n) }
        becomes: 1 - Cast(Cast(x, to=bool), to=float32)
      - given: (bool[9] a) => (int64[9] y) { n = Not(a)  y = Cast<to=7>(n) }
        unchanged: true

  - id: logic-output-as-arithmetic
    why: An output is computed in floats, and is a bool again at the very end.
    opset: ">=8"
    match: y = Logic(*xs)
    where: not supported(y) and is_output(y)
    rewrite: Cast(as_arithmetic(made_by(y), xs, float32), to=bool)
    examples:
      - given: (bool[9] a, bool[9] b) => (bool[9] y) { y = Or(a, b) }
        becomes: Cast(Max(Cast(a, to=float32), Cast(b, to=float32)), to=bool)
      - given: (bool[9] a, int64[9] i) => (int64[9] y) { n = Not(a)  y = Where(n, i, i) }
        unchanged: true

  - id: where-as-blend
    why: Each side is multiplied by 1 where it is chosen, and by 0 elsewhere.
    fidelity: finite
    match: y = Where(c, a, 0) | Where(c, 0, b) | Where(c, a, b)
    where:
      - not supported(y) and is_usual_float(y)
      - all(x is none or is_tame(x) for x in [a, b]) and c is not tests_for_infinity()
    rewrite: |
      mask = Cast(c, to=y.dtype)
      a * mask if b is none else b * (1 - mask) if a is none else a * mask + b * (1 - mask)
    examples:
      - given: (bool[9] c, float[9] x) => (float[9] y) <float z = {0}> { y = Where(c, x, z) }
        becomes: y = x * Cast(c, to=float32)
      - why: The zeros give the result its shape.
        given: (bool[3] c, float[3] x) => (float[2,3] y) <float[2,1] z = {0, 0}> { y = Where(c, x, z) }
        becomes: x * Cast(c, to=float32) + _ * (1 - _)
      - why: The logarithm is NaN where it is not chosen.
        given: |
          (float[9] x) => (float[9] y) <float z = {0}> {
            c = Greater(x, z)
            l = Log(x)
            y = Where(c, l, z)
          }
        unchanged: true
      - given: (float[9] x) => (float[9] y) <float z = {0}> { c = IsNaN(x)  y = Where(c, z, x) }
        unchanged: true
      - given: (bool[9] c, float[9] x) => (float[9] y) <float low = {-inf}> { y = Where(c, x, low) }
        unchanged: true
      - given: (bool[9] c, int64[9] x) => (int64[9] y) <int64 z = {0}> { y = Where(c, x, z) }
        unchanged: true
