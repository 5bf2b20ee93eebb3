# Masks with no bool tensor: a mask is a float that is 0 or 1. A Where asks for its mask as a Cast
# to floats, which moves up to where the mask is made, and becomes arithmetic there.
# `logic.yaml` does And, Or, Xor and Not, and `where.yaml` a Where of data, which has to be finite.
version: 1
use: ["builtin:lowering/logic.yaml", "builtin:lowering/steps.yaml"]

ops:
  Comparison: [Equal, Less, Greater, LessOrEqual, GreaterOrEqual]
  Picking: [Moving, GatherND, GatherElements, Trilu]

functions:
  is_number(x): is_wide(x) or x.dtype == float16 or is_integer(x.dtype)
  # The type in which to compute a mask that is wanted as y.
  float_for(y): y.dtype if is_usual_float(y) else float32
  # For a float that is whole: 1 if it is above 0, and else 0.
  unit_step(whole): Clip(whole, min=0, max=1)
  # A comparison, from whole numbers with the sign of a - b, and of b - a.
  compared(op, above, below): >
    1 - unit_step(above * above) if op == "Equal"
    else unit_step(above) if op == "Greater" else unit_step(below) if op == "Less"
    else 1 - unit_step(above) if op == "LessOrEqual" else 1 - unit_step(below)
  # A float32 holds it and its neighbours, so rounding moves no other integer onto it or past it.
  is_small(v): is_within(v, 2 ** 24 - 1)
  is_finite(c): const(c) and largest_magnitude(c) < inf

rules:
  - id: where-of-constants
    why: Of two finite constants, each is multiplied by 1 where it is chosen, and by 0 elsewhere.
    # A zero may change its sign.
    fidelity: rounding
    match: y = Where(c, a, 0) | Where(c, 0, b) | Where(c, a, b)
    where:
      - not supported(y) and is_usual_float(y)
      - all(side is none or is_finite(side) for side in [a, b])
    rewrite: |
      mask = Cast(c, to=y.dtype)
      mask * a if b is none else (1 - mask) * b if a is none else mask * a + (1 - mask) * b
    examples:
      - given: |
          (bool[9] c) => (float[9] y) <float z = {0}, float low = {-3e38}> { y = Where(c, z, low) }
        becomes: y = (1 - Cast(c, to=float32)) * _
      - given: |
          (bool[9,1] c) => (float[9,2] y) <float[2] a = {1, 2}, float b = {3}> {
            y = Where(c, a, b)
          }
        becomes: mask * [1, 2] + (1 - mask) * 3
      - given: (bool[9] c, float[9] x) => (float[9] y) <float z = {0}> { y = Where(c, x, z) }
        unchanged: true

  - id: where-of-infinity
    why: 1 - 1 / mask is 0 where the mask is 1, and minus infinity where it is 0.
    match: y = Where(shown, 0, -inf) | Where(hidden, -inf, 0)
    where: not supported(y) and is_usual_float(y) and y.shape == (shown or hidden).shape
    rewrite: 1 - 1 / (Cast(shown, to=y.dtype) if shown else 1 - Cast(hidden, to=y.dtype))
    examples:
      - given: |
          (bool[9] c) => (float[9] y) <float z = {0}, float low = {-inf}> { y = Where(c, z, low) }
        becomes: 1 - 1 / Cast(c, to=float32)
      - given: |
          (bool[9] c) => (float[9] y) <float z = {0}, float low = {-inf}> { y = Where(c, low, z) }
        becomes: 1 - 1 / (1 - Cast(c, to=float32))
      - given: (bool[9] c, float[9] x) => (float[9] y) <float low = {-inf}> { y = Where(c, x, low) }
        unchanged: true

  - id: where-of-integers
    why: Each side is multiplied by 1 where it is chosen, and by 0 elsewhere.
    priority: -1
    match: y = Where(c, a, b)
    where: not supported(y) and y.dtype in [int32, int64]
    rewrite: |
      mask = Cast(c, to=y.dtype)
      a * mask + b * (1 - mask)
    examples:
      - given: (bool[9] c, int64[9] a, int64[1] b) => (int64[9] y) { y = Where(c, a, b) }
        becomes: a * mask + b * (1 - mask)
      - given: (bool[9] c, float[9] a, float[1] b) => (float[9] y) { y = Where(c, a, b) }
        unchanged: true

  - id: cast-before-moving
    why: The op only moves elements, so they can have their new type already.
    for:
      - {moved: "Picking(x, *rest, **attrs)", again: "Picking(Cast(x, to=dtype), *rest, **attrs)"}
      - moved: Concat(x, *rest, axis=a)
        again: Concat(*[Cast(v, to=dtype) for v in [x] + rest], axis=a)
    match: |
      moved = $moved
      y = Cast(moved, to=dtype, **_)
    where:
      - not supported(moved, y)
      - (x.dtype == bool and (is_usual_float(y) or y.dtype in [int32, int64]))
        or (is_integer(x.dtype) and is_usual_float(y))
    rewrite: y = $again
    shared: true
    examples:
      - given: |
          (bool[2,3] c) => (float[2,1,3] y) <int64[1] a = {1}> {
            u = Unsqueeze(c, a)  y = Cast<to=1>(u)
          }
        becomes: Unsqueeze(Cast(c, to=float32), axes=[1])
      - given: |
          (int64[2] a, int64[1] b) => (float[3] y) {
            j = Concat<axis=0>(a, b)  y = Cast<to=1>(j)
          }
        becomes: Concat(Cast(a, to=float32), Cast(b, to=float32), axis=0)
      - given: (float[2,3] x) => (bool[3,2] y) { t = Transpose(x)  y = Cast<to=9>(t) }
        unchanged: true

  - id: logic-as-integers
    why: The result is wanted as a number, so the operands can be floats.
    opset: ">=8"
    match: |
      mask = Logic(*xs)
      y = Cast(mask, to=dtype, **_)
    where: not supported(mask) and is_number(y) and not is_usual_float(y)
    rewrite: y = Cast(as_arithmetic(made_by(mask), xs, float32), to=dtype)
    shared: true
    examples:
      - given: (bool[9] a) => (int64[9] y) { n = Not(a)  y = Cast<to=7>(n) }
        becomes: Cast(1 - Cast(a, to=float32), to=int64)
      - given: (bool[9] a) => (float[9] y) { n = Not(a)  y = Cast<to=1>(n) }
        unchanged: true

  - id: integer-mask-as-clip
    why: The square of any integer but 0 is at least 1.
    match: |
      mask = Cast(x, to=bool, **_)
      y = Cast(mask, to=dtype, **_)
    where: not supported(mask, y) and is_integer(x.dtype) and is_number(y)
    rewrite: |
      whole = Cast(x, to=float_for(y))
      y = as_type(unit_step(whole * whole), dtype)
    shared: true
    examples:
      - given: (int64[9] x) => (float[9] y) { b = Cast<to=9>(x)  y = Cast<to=1>(b) }
        becomes: Clip(Cast(x, to=float32) * _, min=0, max=1)
      - given: (float[9] x) => (float[9] y) { b = Cast<to=9>(x)  y = Cast<to=1>(b) }
        unchanged: true

  - id: integer-comparison-as-clip
    why: Two integers that differ do so by at least 1.
    match: |
      mask = Comparison(a, b)
      y = Cast(mask, to=dtype, **_)
    let:
      op: made_by(mask)
      as_floats: is_small(a) or is_small(b)
    where:
      - not supported(mask, y) and is_number(y) and (is_integer(a.dtype) or a.dtype == bool)
      # A difference that wraps around has the wrong sign, but is not 0.
      - as_floats or (is_within(a, 2 ** 61) and is_within(b, 2 ** 61))
        or (op == "Equal" and a.dtype == int64)
    rewrite: |
      left, right = [as_type(v, float32 if as_floats else int64) for v in [a, b]]
      above, below = [as_type(d, float32) for d in [left - right, right - left]]
      y = as_type(compared(op, above, below), dtype)
    shared: true
    examples:
      - given: |
          (int64[9] x) => (float[9] y) <int64 one = {1}> {
            e = Equal(x, one)  y = Cast<to=1>(e)
          }
        becomes: 1 - Clip((Cast(x, to=float32) - 1) * _, min=0, max=1)
      - given: (int32[9] a, int32[9] b) => (int32[9] y) { l = Less(a, b)  y = Cast<to=6>(l) }
        becomes: Cast(Clip(Cast(Cast(b, to=int64) - _, to=float32), min=0, max=1), to=int32)
      - given: (int64[9] a, int64[9] b) => (float[9] y) { l = Less(a, b)  y = Cast<to=1>(l) }
        unchanged: true

  - id: float-mask-as-sign
    why: Any number but 0 has a sign of 1 or -1. NaN has none.
    fidelity: finite
    opset: ">=9"
    match: |
      mask = Cast(x, to=bool, **_)
      y = Cast(mask, to=dtype, **_)
    where: not supported(mask, y) and is_usual_float(x) and is_number(y)
    rewrite: y = as_type(Abs(Sign(x)), dtype)
    shared: true
    examples:
      - given: (float[9] x) => (float[9] y) { r = Relu(x)  b = Cast<to=9>(r)  y = Cast<to=1>(b) }
        becomes: Abs(Sign(Relu(x)))
      - given: (int64[9] x) => (float[9] y) { b = Cast<to=9>(x)  y = Cast<to=1>(b) }
        unchanged: true

  - id: float-comparison-as-sign
    why: The sign of the difference says which is larger.
    fidelity: finite
    opset: ">=9"
    match: |
      mask = Comparison(a, b)
      y = Cast(mask, to=dtype, **_)
    where:
      - not supported(mask, y) and is_usual_float(a) and is_number(y)
      # A test for an infinity or for NaN expects to meet one.
      - a != b and all(not const(v) or is_finite(v) for v in [a, b])
    rewrite: y = as_type(compared(made_by(mask), Sign(a - b), Sign(b - a)), dtype)
    shared: true
    examples:
      - given: (float[9] a, float[9] b) => (float[9] y) { g = Greater(a, b)  y = Cast<to=1>(g) }
        becomes: Clip(Sign(a - b), min=0, max=1)
      - given: |
          (float[9] a) => (float[9] y) <float low = {-inf}> {
            e = Equal(a, low)  y = Cast<to=1>(e)
          }
        unchanged: true
      - given: (float[9] a) => (float[9] y) { e = Equal(a, a)  y = Cast<to=1>(e) }
        unchanged: true
