# Logic as arithmetic on floats that are 0 or 1. Inputs and outputs keep their types: a Cast
# stands wherever a bool is made or needed.
version: 1
use: builtin:definitions.yaml

ops:
  Logic: [And, Or, Xor, Not]

functions:
  as_arithmetic(op, xs, dtype): |
    a = Cast(xs[0], to=dtype)
    (1 - a if op == "Not"
     else a * Cast(xs[1], to=dtype) if op == "And"
     else Max(a, Cast(xs[1], to=dtype)) if op == "Or"
     else Abs(a - Cast(xs[1], to=dtype)))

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
