# Where as arithmetic on its mask, for a target that has no way to pick elements. The rules of
# masks.yaml are for one that has a Gather.
version: 1
use: builtin:lowering/clamp.yaml

ops:
  Overflowing: [Exp, Log, Pow, Reciprocal, Sqrt, Softmax, LogSoftmax]

patterns:
  # Where is how models keep such results out, so there the data is not taken to be finite.
  may_be_infinite(): step(step(step(Overflowing(*_, **_) | quotient() | masked())))
  masked():
    match: Broadcasting(*operands, **_)
    where: any(const(c) and prod(c.shape) <= 65536 and not fits_float16(c) for c in operands)
  quotient():
    match: _ / divisor
    where: not provable(const(divisor) and 0 not in elements(divisor))
  step(x): x | Reshaping(x, *_, **_) | Unary(x, *_, **_) | Broadcasting(*_, x, *_, **_)
  tests_for_infinity(): step(step(step(IsNaN(_) | IsInf(_, **_) | Equal(v, v) | beyond_floats())))
  beyond_floats():
    match: Greater(_, edge) | Less(edge, _)
    where: is_scalar(edge, edge) and number(edge) >= largest(edge.dtype)

functions:
  fits_float16(c): all(abs(e) <= 65504 for e in elements(c))
  # Times 0, this gives 0, even on a target that computes in float16.
  is_tame(x): fits_float16(x) if const(x) else x is not may_be_infinite()

rules:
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
        given: |
          (bool[3] c, float[3] x) => (float[2,3] y) <float[2,1] z = {0, 0}> { y = Where(c, x, z) }
        becomes: x * Cast(c, to=float32) + _ * (1 - _)
      - why: The logarithm is NaN where it is not chosen.
        given: |
          (float[9] x) => (float[9] y) <float z = {0}> {
            c = Greater(x, z)
            l = Log(x)
            y = Where(c, l, z)
          }
        unchanged: true
      - why: A row that is fully masked is NaN, until the second Where.
        given: |
          (bool[3,3] c, float[3,3] x) => (float[3,3] y) <float z = {0}, float low = {-inf}> {
            scores = Where(c, x, low)
            weights = Softmax(scores)
            y = Where(c, weights, z)
          }
        unchanged: true
      - given: |
          (bool[2] c, float[2] x) => (float[2] y) <float z = {0}, float[2] mask = {0, -inf}> {
            masked = Add(x, mask)
            y = Where(c, masked, z)
          }
        unchanged: true
      - given: (float[9] x) => (float[9] y) <float z = {0}> { c = IsNaN(x)  y = Where(c, z, x) }
        unchanged: true
      - given: (float[9] x) => (float[9] y) <float z = {0}> { c = Equal(x, x)  y = Where(c, x, z) }
        unchanged: true
      - given: (bool[9] c, float[9] x) => (float[9] y) <float low = {-inf}> { y = Where(c, x, low) }
        unchanged: true
      - given: (bool[9] c, int64[9] x) => (int64[9] y) <int64 z = {0}> { y = Where(c, x, z) }
        unchanged: true

  - id: where-as-bound
    why: A product cannot hide a huge fill, and an infinite bound can.
    fidelity: finite
    match: y = Where(c, x, fill) | Where(c, fill, x)
    where:
      - not supported(y) and is_usual_float(y) and c is not tests_for_infinity()
      - is_scalar(fill, y) and abs(number(fill)) > 65504 and not const(x) and is_tame(x)
    rewrite: |
      edge = tensor(inf if y is Where(_, x, _) else -inf, y.dtype)
      bound = Where(c, edge, -edge) if const(c) else (Cast(c, to=y.dtype) - 0.5) * edge
      Max(Min(x, bound), Min(-bound, fill))
    examples:
      - given: (bool[9] c, float[9] x) => (float[9] y) <float low = {-inf}> { y = Where(c, x, low) }
        becomes: Max(Min(x, (Cast(c, to=float32) - 0.5) * _), _)
      - given: |
          (bool[9] c, float[9] x) => (float[9] y) <float high = {1e9}> { y = Where(c, high, x) }
        becomes: Max(Min(x, _), Min(_, 1e9))
      - given: |
          (float[2] x) => (float[2] y) <bool[2] c = {1, 0}, float low = {-1e9}> {
            y = Where(c, x, low)
          }
        becomes: Max(Min(x, [inf, -inf]), [-inf, -1e9])
      - given: |
          (bool[9] c, float[9] x) => (float[9] y) <float low = {-inf}> {
            l = Log(x)
            y = Where(c, l, low)
          }
        unchanged: true
