# Tests and logic from other tests and logic, for a target that has bools.
version: 1
use: ["builtin:lowering/clamp.yaml", "builtin:lowering/logic.yaml"]

rules:
  - id: is-nan-as-equal
    why: Only NaN differs from itself.
    opset: ">=11"
    match: y = IsNaN(x)
    where: not supported(y) and (is_wide(x) or x.dtype == float16)
    rewrite: Not(Equal(x, x))
    examples:
      - given: (float[9] x) => (bool[9] y) { l = Log(x)  y = IsNaN(l) }
        becomes: Not(Equal(Log(x), _))
      - given: (bfloat16[9] x) => (bool[9] y) { y = IsNaN(x) }
        unchanged: true

  - id: is-inf-as-greater
    why: Only an infinity lies beyond the largest number.
    opset: ">=10"
    priority: -1
    match: y = IsInf(x, detect_positive=above, detect_negative=below)
    where: not supported(y) and is_usual_float(x) and (above != 0 or below != 0)
    rewrite: Greater(x if below == 0 else -x if above == 0 else Abs(x), largest(x.dtype))
    examples:
      - given: (float[9] x) => (bool[9] y) { r = Relu(x)  l = Log(r)  y = IsInf(l) }
        becomes: Greater(Abs(Log(_)), _)
      - given: (double[9] x) => (bool[9] y) { y = IsInf(x) }
        unchanged: true

  - id: comparison-mirrored
    why: The two sides can change places.
    for:
      - {Op: Less, Mirror: Greater}
      - {Op: Greater, Mirror: Less}
      - {Op: LessOrEqual, Mirror: GreaterOrEqual}
      - {Op: GreaterOrEqual, Mirror: LessOrEqual}
    priority: -1
    once: true
    match: y = $Op(a, b)
    where: not supported(y)
    rewrite: $Mirror(b, a)
    examples:
      - given: (float[9] a, float[9] b) => (bool[9] y) { y = Less(a, b) }
        becomes: Greater(b, a)
      - given: (float[9] a, float[9] b) => (bool[9] y) { y = Equal(a, b) }
        unchanged: true

  - id: equal-as-bounds
    why: Each of the two is at least the other.
    priority: -1
    once: true
    match: y = Equal(a, b)
    where:
      - not supported(y) and (is_float(a.dtype) or is_integer(a.dtype) or a.dtype == bool)
      # Other rules have to see a test for NaN.
      - a != b
    rewrite: |
      (Not(Xor(a, b)) if a.dtype == bool
       else And(GreaterOrEqual(a, b), GreaterOrEqual(b, a)) if is_float(a.dtype)
       else Not(Or(Greater(a, b), Greater(b, a))))
    examples:
      - given: (int64[9] a, int64[9] b) => (bool[9] y) { y = Equal(a, b) }
        becomes: Not(Or(Greater(a, b), Greater(b, a)))
      - given: (float[9] a, float[9] b) => (bool[9] y) { y = Equal(a, b) }
        becomes: And(GreaterOrEqual(a, b), GreaterOrEqual(b, a))
      - given: (string[2] a, string[2] b) => (bool[2] y) { y = Equal(a, b) }
        unchanged: true

  - id: cast-to-bool-as-equal
    why: Any number but 0 is true.
    opset: ">=11"
    once: true
    match: y = Cast(x, to=bool, **_)
    where: not supported(y) and x.dtype in [float32, int32, int64]
    rewrite: Not(Equal(x, 0))
    examples:
      - given: (int64[9] x) => (bool[9] y) { y = Cast<to=9>(x) }
        becomes: Not(Equal(x, 0))
      - given: (int64[9] x) => (float[9] y) { y = Cast<to=1>(x) }
        unchanged: true

  - id: logic-between-casts
    why: On floats that are 0 or 1, logic is arithmetic.
    opset: ">=8"
    priority: -1
    once: true
    match: y = Logic(*xs)
    where: not supported(y)
    rewrite: Cast(as_arithmetic(made_by(y), xs, float32), to=bool)
    examples:
      - given: |
          (bool[9] a, bool[9] b, float[9] x) => (float[9] y) {
            c = And(a, b)  n = Neg(x)  y = Where(c, x, n)
          }
        becomes: Cast(Cast(a, to=float32) * Cast(b, to=float32), to=bool)
      - given: (bool[9] a, bool[9] b) => (bool[9] y) { y = Equal(a, b) }
        unchanged: true
