# Elementwise ops that older opsets lack, or lack for some element types.
version: 1
use: builtin:lowering/steps.yaml

ops:
  Arithmetic: [Add, Sub, Mul, Div, Min, Max]
  Extreme: [ReduceMax, ReduceMin]
  Bitwise: [BitwiseAnd, BitwiseOr, BitwiseXor]

functions:
  is_narrow(x): x.dtype in [int8, uint8, int16, uint16]
  # The digit of each power of two, along a new last axis.
  digits_of(x, powers): |
    column = Unsqueeze(x, axes=[-1])
    Mod((column - Mod(column, powers)) / powers, 2)
  # The bits that two int64 tensors have in common, among so many of the lowest.
  common_bits(a, b, count): |
    powers = [2 ** i for i in range(min(count, 63))]
    low = MatMul(digits_of(a, powers) * digits_of(b, powers), powers)
    low if count < 64 else Where(And(Less(a, 0), Less(b, 0)), low - 2 ** 62 - 2 ** 62, low)

rules:
  - id: or-equal-written-out
    why: Of two integers, one that is not beyond the other is short of it or equal. NaN is neither.
    opset: ">=12"
    for:
      - {Op: LessOrEqual, Strict: Less, Opposite: Greater}
      - {Op: GreaterOrEqual, Strict: Greater, Opposite: Less}
    match: y = $Op(a, b)
    where: not supported(y) and (is_float(a.dtype) or is_integer(a.dtype))
    rewrite: Or($Strict(a, b), Equal(a, b)) if is_float(a.dtype) else Not($Opposite(a, b))
    examples:
      - given: (int64[9] a, int64[9] b) => (bool[9] y) { y = LessOrEqual(a, b) }
        becomes: Not(Greater(a, b))
      - given: (float[9] a, float[9] b) => (bool[9] y) { y = GreaterOrEqual(a, b) }
        becomes: Or(Greater(a, b), Equal(a, b))
      - given: (float[9] a, float[9] b) => (bool[9] y) { y = Less(a, b) }
        unchanged: true

  - id: gelu-written-out
    why: That is its definition.
    fidelity: rounding
    opset: ">=20"
    match: y = Gelu(x)
    where: not supported(y) and is_float(x.dtype)
    rewrite: x * (Erf(x / 2 ** 0.5) + 1) * 0.5
    examples:
      - given: (float[9] x) => (float[9] y) { y = Gelu(x) }
        becomes: x * (Erf(x / ~(2 ** 0.5)) + 1) * 0.5
      - given: (float[9] x) => (float[9] y) { y = Gelu<approximate="tanh">(x) }
        unchanged: true

  - id: celu-as-elu
    why: It is an Elu at another scale.
    fidelity: rounding
    opset: ">=12"
    match: y = Celu(x, alpha=alpha)
    where: not supported(y) and alpha > 0
    rewrite: Elu(x) if alpha == 1 else Elu(x / alpha) * alpha
    examples:
      - given: (float[9] x) => (float[9] y) { y = Celu<alpha=2.0>(x) }
        becomes: Elu(x / 2) * 2
      - given: (float[9] x) => (float[9] y) { y = Celu<alpha=-2.0>(x) }
        unchanged: true

  - id: narrow-integers-as-int32
    why: An int32 holds each of them, and the Cast back wraps around as they do.
    match: y = Arithmetic(*xs)
    where: not supported(y) and is_narrow(y)
    rewrite: Cast(Arithmetic(*[Cast(x, to=int32) for x in xs]), to=y.dtype)
    examples:
      - given: (uint8[9] a, uint8[9] b) => (uint8[9] y) { y = Max(a, b) }
        becomes: Cast(Max(Cast(a, to=int32), Cast(b, to=int32)), to=uint8)
      - given: (int64[9] a, int64[9] b) => (int64[9] y) { y = Add(a, b) }
        unchanged: true

  - id: integer-extreme-as-where
    why: A comparison says which of two is the one.
    opset: ">=12"
    for: [{Op: Min, Beyond: Less}, {Op: Max, Beyond: Greater}]
    match: y = $Op(first, *others)
    where: not supported(y) and is_integer(y.dtype) and not is_narrow(y) and are_few(others)
    rewrite: |
      best = first
      for x in others:
        best = Where($Beyond(x, best), x, best)
      best
    examples:
      - given: (int64[9] a, int64[1] b) => (int64[9] y) { y = Min(a, b) }
        becomes: Where(Less(b, a), b, a)
      - why: NaN would be lost.
        given: (float[9] a, float[9] b) => (float[9] y) { y = Max(a, b) }
        unchanged: true

  - id: integer-clip-as-min-max
    why: A Clip is a Max and then a Min, and a Relu is the first of those.
    opset: ">=12"
    match: y = Clip(x, low?, high?) | Relu(x)
    where: not supported(y) and is_integer(x.dtype) and all(v.rank == 0 for v in [low, high] if v)
    rewrite: |
      raised = Max(x, low) if low else Max(x, 0) if made_by(y) == "Relu" else x
      Min(raised, high) if high else raised
    examples:
      - given: (int64[9] x, int64 a, int64 b) => (int64[9] y) { y = Clip(x, a, b) }
        becomes: Min(Max(x, a), b)
      - given: (int32[9] x) => (int32[9] y) { y = Relu(x) }
        becomes: Max(x, 0)
      - given: (float[9] x) => (float[9] y) { y = Relu(x) }
        unchanged: true

  - id: pow-of-one-type
    why: Both operands can be cast to a float that holds them.
    fidelity: rounding
    opset: ">=12"
    match: y = Pow(x, power)
    let:
      common: float32 if is_usual_float(x) and power.dtype != float64 else float64
      is_product: is_integer(x.dtype) and is_scalar(power, x) and number(power) in [2, 3]
    where: not supported(y) and (x.dtype != power.dtype or is_integer(x.dtype))
    rewrite: |
      (as_type(as_type(x, common) ** as_type(power, common), x.dtype) if not provable(is_product)
       else x * x if number(power) == 2 else x * x * x)
    examples:
      - given: (float[9] x) => (float[9] y) <int64 n = {3}> { y = Pow(x, n) }
        becomes: x ** 3
      - given: (int64[9] x) => (int64[9] y) <int64 n = {2}> { y = Pow(x, n) }
        becomes: x * x
      - given: (float[9] x) => (float[9] y) <float n = {3}> { y = Pow(x, n) }
        unchanged: true

  - id: other-type-as-float32
    why: A float32 holds every value of these types.
    fidelity: rounding
    for:
      - {Op: Extreme, types: "[int8, uint8, bool]"}
      - {Op: MaxPool, types: "[int8, uint8]"}
      - {Op: CumSum, types: "[float16, bfloat16]"}
      - {Op: IsInf, types: "[float16, bfloat16]"}
    match: y = $Op(x, *rest, **attrs)
    where: not supported(y) and x.dtype in $types and not provable(prod(x.shape) == 0)
    rewrite: |
      wide = $Op(Cast(x, to=float32), *rest, **attrs)
      # Of no elements, the largest is minus infinity, which stands for false.
      Greater(wide, 0) if x.dtype == bool else as_type(wide, y.dtype)
    examples:
      - given: (bool[3,2] x) => (bool[3,1] y) <int64[1] a = {1}> { y = ReduceMax(x, a) }
        becomes: Greater(ReduceMax(Cast(x, to=float32), axes=[1]), 0)
      - given: (int8[1,1,4] x) => (int8[1,1,3] y) { y = MaxPool<kernel_shape=[2]>(x) }
        becomes: Cast(MaxPool(Cast(x, to=float32), **_), to=int8)
      - given: (int64[3] x) => (int64[1] y) { y = ReduceMax(x) }
        unchanged: true

  - id: bit-cast-as-cast
    why: Between integers of one width, a Cast keeps the bits.
    opset: ">=26"
    match: y = BitCast(x, to=dtype)
    where:
      - not supported(y)
      - all(is_narrow(v) or v.dtype in [int32, uint32, int64, uint64] for v in [x, y])
    rewrite: Cast(x, to=dtype)
    examples:
      - given: (int8[9] x) => (uint8[9] y) { y = BitCast<to=2>(x) }
        becomes: Cast(x, to=uint8)
      - given: (float[9] x) => (int32[9] y) { y = BitCast<to=6>(x) }
        unchanged: true

  - id: bitwise-not-as-sub
    why: In two's complement, it is -1 - x.
    opset: ">=18"
    match: y = BitwiseNot(x)
    where: not supported(y) and is_integer(x.dtype)
    rewrite: as_type(-1 - as_type(x, int64), x.dtype)
    examples:
      - given: (uint8[9] x) => (uint8[9] y) { y = BitwiseNot(x) }
        becomes: Cast(-1 - Cast(x, to=int64), to=uint8)
      - given: (bool[9] x) => (bool[9] y) { y = Not(x) }
        unchanged: true

  - id: bitwise-as-arithmetic
    why: The common bits are products of binary digits, and the other two follow from those.
    opset: ">=18"
    match: y = Bitwise(left, right)
    where: not supported(y) and is_integer(y.dtype)
    rewrite: |
      a, b = [as_type(x, int64) for x in [left, right]]
      both = common_bits(a, b, bits_of(y.dtype))
      as_type(both if made_by(y) == "BitwiseAnd"
              else a + (b - both) if made_by(y) == "BitwiseOr" else (a - both) + (b - both),
              y.dtype)
    examples:
      - given: (uint8[9] a, uint8[9] b) => (uint8[9] y) { y = BitwiseAnd(a, b) }
        becomes: Cast(MatMul(Mod(_, 2) * Mod(_, 2), _), to=uint8)
      - given: (int64[9] a, int64[1] b) => (int64[9] y) { y = BitwiseXor(a, b) }
        becomes: (a - both) + (b - both)
      - given: (bool[9] a, bool[9] b) => (bool[9] y) { y = And(a, b) }
        unchanged: true

  - id: dropout-as-identity
    why: At inference it drops nothing, whatever its ratio, and its mask keeps every element.
    opset: ">=12"
    match: y, mask? = Dropout(x, _?, training_mode=false, **_)
    where: not supported(y)
    rewrite: |
      mask = Expand(tensor(true, bool), Shape(x)) if mask else none
      y = x
    examples:
      - given: |
          (float[N] x, float z) => (float[N] y, bool[N] m) {
            r = Sigmoid(z)  d, m = Dropout(x, r)  y = Neg(d)
          }
        becomes: m = Expand(_, Shape(x))
      - given: (float[N] x, float r, bool t) => (float[N] y) { y = Dropout(x, r, t) }
        unchanged: true
