# Remainders, powers, roundings and other operators, from simpler ones.
version: 1
use: builtin:lowering/steps.yaml

ops:
  Extreme: [Min, Max]

functions:
  # With the sign of a, since a quotient of integers is rounded toward 0.
  remainder(a, b): a - a / b * b
  # By repeated squaring, for a count from 1 to 31.
  power(x, count): |
    result, square = [none, x]
    for bit in [bit for bit in range(5) if 2 ** bit <= count]:
      square = square * square if bit > 0 else square
      result = result if count // 2 ** bit % 2 == 0 else result * square if result else square
    result

rules:
  - id: mod-written-out
    why: It is a - a / b * b, plus b where that has the wrong sign.
    opset: ">=10"
    match: y = Mod(a, b, fmod=keeps_sign)
    where: not supported(y) and y.dtype in [int32, int64]
    rewrite: |
      rest = remainder(a, b)
      (rest if keeps_sign or (is_nonnegative(a) and is_nonnegative(b))
       # Then adding it once more cannot overflow.
       else remainder(rest + b, b) if is_within(b, 2 ** 30 - 1)
       else Where(Less(rest * Sign(b), 0), rest + b, rest))
    examples:
      - given: (int64[9] a) => (int64[9] y) <int64 b = {3}> { y = Mod<fmod=1>(a, b) }
        becomes: y = a - a / 3 * 3
      - given: (int32[9] a) => (int32[9] y) <int32 b = {-3}> { y = Mod(a, b) }
        becomes: y = shifted - shifted / -3 * -3
      - given: |
          (int64[9] a, int64[9] n) => (int64[9] y) <int64 one = {1}> {
            even = Add(n, n)  b = Add(even, one)  y = Mod(a, b)
          }
        becomes: Where(Less(rest * Sign(_), 0), rest + _, rest)
      - given: (float[9] a) => (float[9] y) <float b = {3}> { y = Mod<fmod=1>(a, b) }
        unchanged: true

  - id: mod-of-floats-as-fmod
    why: The two remainders differ by b where their signs differ.
    fidelity: rounding
    opset: ">=28"
    match: y = Mod(a, b)
    where: not supported(y) and is_float(y.dtype)
    rewrite: |
      rest = Mod(a, b, fmod=1)
      Where(Less(rest * Sign(b), 0), rest + b, rest)
    examples:
      - given: (float[9] a, float[9] b) => (float[9] y) { y = Mod(a, b) }
        becomes: Where(_, rest + b, Mod(a, b, fmod=1))
      - given: (float[9] a, float[9] b) => (float[9] y) { y = Mod<fmod=1>(a, b) }
        unchanged: true

  - id: mod-by-power-of-two
    why: The quotient by a power of two is exact, and so is its whole part.
    fidelity: rounding
    opset: ">=10"
    match: y = Mod(a, b, fmod=1)
    where:
      - not supported(y) and is_wide(y) and const(b)
      - all(abs(e) in [2 ** n for n in range(32)] for e in elements(b))
    rewrite: a - Sign(a) * Floor(Abs(a) / Abs(b)) * Abs(b)
    examples:
      - given: (float[9] a) => (float[9] y) <float b = {1}> { y = Mod<fmod=1>(a, b) }
        becomes: a - Sign(a) * Floor(_) * 1
      - given: (float[9] a) => (float[9] y) <float b = {3}> { y = Mod<fmod=1>(a, b) }
        unchanged: true

  - id: pow-as-products
    why: A small whole power is a few products.
    fidelity: rounding
    match: y = Pow(x, n)
    let:
      count: "[i for i in range(1, 17) if abs(number(n)) == i][0]"
    where:
      - not supported(y) and is_scalar(n, x) and count > 0
      - is_wide(x) or (x.dtype == float16 and number(n) > 0)
    rewrite: power(x, count) if number(n) > 0 else power(1 / x, count)
    examples:
      - given: (float[9] x) => (float[9] y) <float n = {3}> { y = Pow(x, n) }
        becomes: y = x * (x * x)
      - given: (float[9] x) => (float[9] y) <float n = {-2}> { y = Pow(x, n) }
        becomes: y = (1 / x) * _
      - given: (float[9] x) => (float[9] y) <float n = {2.5}> { y = Pow(x, n) }
        unchanged: true

  - id: pow-as-sqrt
    why: The power of 1/2 is the root, except at minus infinity.
    fidelity: finite
    once: true
    match: y = Pow(x, n)
    where: not supported(y) and is_usual_float(x) and is_scalar(n, x) and abs(number(n)) == 0.5
    rewrite: Sqrt(x) if number(n) > 0 else 1 / Sqrt(x)
    examples:
      - given: (float[9] x) => (float[9] y) <float n = {-0.5}> { a = Abs(x)  y = Pow(a, n) }
        becomes: 1 / Sqrt(Abs(x))
      - given: (float[9] x) => (float[9] y) <float n = {2}> { y = Pow(x, n) }
        unchanged: true

  - id: sub-as-add
    why: To subtract is to add the product with -1.
    match: y = Sub(a, b)
    where: not supported(y) and (is_wide(y) or y.dtype in [float16, int32, int64])
    rewrite: a + b * -1
    examples:
      - given: (float[9] a, float[9] b) => (float[9] y) { y = Sub(a, b) }
        becomes: a + b * -1
      - given: (uint8[9] a, uint8[9] b) => (uint8[9] y) { y = Sub(a, b) }
        unchanged: true

  - id: div-as-mul
    why: To divide by a constant is to multiply by its reciprocal.
    fidelity: rounding
    match: y = Div(a, b)
    where:
      - not supported(y) and const(b) and not is_thresholded(y)
      - (is_wide(b) and is_moderate(b))
        or (b.dtype == float16 and largest_magnitude(b) <= 256 and smallest_magnitude(b) >= 1 / 256)
    rewrite: a * (1 / b)
    examples:
      - given: (float[9] a) => (float[9] y) <float b = {4}> { y = Div(a, b) }
        becomes: a * 0.25
      - why: A multiple of 49 would fall just short of a whole number.
        given: (float[9] a) => (float[9] y) <float b = {49}> { q = Div(a, b)  y = Floor(q) }
        unchanged: true

  - id: extreme-by-pairs
    why: The inputs can be compared one by one.
    opset: ">=8"
    match: y = Extreme(first, *others)
    where: not supported(y) and len(others) > 1 and are_few(others)
    rewrite: |
      best = first
      for x in others:
        best = Extreme(best, x)
      best
    examples:
      - given: (float[N] a, float[1] b, float[N] c) => (float[N] y) { y = Max(a, b, c) }
        becomes: Max(Max(a, b), c)
      - given: (float[N] a, float[1] b) => (float[N] y) { y = Max(a, b) }
        unchanged: true

  - id: floor-and-ceil-mirrored
    why: To round up is to round the negation down, and the other way round.
    for: [{Op: Ceil, Mirror: Floor}, {Op: Floor, Mirror: Ceil}]
    once: true
    match: y = $Op(x)
    where: not supported(y) and is_usual_float(x)
    rewrite: -$Mirror(-x)
    examples:
      - given: (float[9] x) => (float[9] y) { y = Ceil(x) }
        becomes: -Floor(-x)
      - given: (double[9] x) => (double[9] y) { y = Ceil(x) }
        unchanged: true

  - id: round-as-floor
    why: It rounds up beyond a half, and at a half if that gives an even number.
    # A zero may change its sign.
    fidelity: rounding
    opset: ">=11"
    match: y = Round(x)
    where: not supported(y) and x.dtype == float32
    rewrite: |
      low = Floor(x)
      is_odd = Greater(low, Floor(low * 0.5) * 2)
      Where(Or(Greater(x - low, 0.5), And(Equal(x - low, 0.5), is_odd)), low + 1, low)
    examples:
      - given: |
          (float[9] x) => (float[9] y) <float h = {0.5}> {
            c = Ceil(x)  t = Add(c, h)  y = Round(t)
          }
        becomes: Where(_, Floor(_) + 1, Floor(_))
      - given: (double[9] x) => (double[9] y) { y = Round(x) }
        unchanged: true

  - id: sign-as-clips
    why: Two large factors take even the smallest number beyond 1. Runtimes differ on NaN.
    fidelity: finite
    opset: ">=9"
    match: y = Sign(x)
    where: not supported(y) and is_usual_float(x)
    rewrite: |
      large = 2.0 ** (12 if x.dtype == float16 else 75)
      Clip(Clip(x * large, min=-1, max=1) * large, min=-1, max=1)
    examples:
      - given: (float[9] x) => (float[9] y) { y = Sign(x) }
        becomes: Clip(Clip(x * _, min=-1, max=1) * _, min=-1, max=1)
      - given: (int64[9] x) => (int64[9] y) { y = Sign(x) }
        unchanged: true
