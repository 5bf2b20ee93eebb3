# Integers as floats, for a target that can only look them up in a table, or has none at all.
version: 1
use: builtin:lowering/steps.yaml

ops:
  Arithmetic: [Add, Sub, Mul, Neg, Abs, Min, Max]
  Accumulating: [CumSum, ReduceSum, ReduceMax, ReduceMin]

patterns:
  cast_of_whole(x):
    match: Cast(x, **_)
    where: is_integer(x.dtype) or x.dtype == bool

rules:
  - id: cast-as-lookup
    why: These integers index another tensor, so a table can hold every value that they may have.
    opset: ">=11"
    once: true
    match: |
      rows = Gather(data, ids, axis=a)
      y = Cast(ids, to=dtype, **_)
    let:
      size: data.shape[a]
    where:
      - not supported(y) and is_usual_float(y) and is_input(ids) and const(data)
      - size <= 262144 and prod(data.shape) > 0
    rewrite: |
      # A negative index counts from the back.
      table = Unsqueeze(Cast(tensor(range(size) + range(-size, 0), int64), to=dtype), axes=[1])
      y = Squeeze(Gather(table, ids), axes=[ids.rank])
    examples:
      - given: |
          (int64[2] ids) => (float[2] y, float[2] rows) <float[4] t = {5, 6, 7, 8}> {
            rows = Gather(t, ids)  y = Cast<to=1>(ids)
          }
        becomes: y = Squeeze(Gather([[0], [1], [2], [3], [-4], [-3], [-2], [-1]], ids), axes=[1])
      - given: (int64[2] ids) => (float[2] y) { y = Cast<to=1>(ids) }
        unchanged: true

  - id: small-integers-as-floats
    why: The result is wanted as a float, and a float32 holds every value on the way.
    # A zero may change its sign.
    fidelity: rounding
    for: &steps
      - op: Arithmetic(*xs)
        operands: xs
        again: Arithmetic(*[Cast(x, to=float32) for x in xs])
      - op: cast_of_whole(x)
        operands: "[x]"
        again: Cast(x, to=float32)
      - op: Accumulating(x, *rest, **attrs)
        operands: "[x]"
        again: Accumulating(Cast(x, to=float32), *rest, **attrs)
    match: &wanted_as_float |
      whole = $op
      y = Cast(whole, to=float32, **_)
    where:
      - not supported(whole, y) and whole.dtype in [int32, int64]
      - all(is_within(v, 2 ** 24) for v in [whole] + $operands)
    rewrite: y = $again
    shared: true
    examples:
      - given: |
          (bool[9] b) => (float[9] y) <int64 a = {0}> {
            i = Cast<to=7>(b)  s = CumSum(i, a)  y = Cast<to=1>(s)
          }
        becomes: CumSum(Cast(b, to=float32), 0)
      - why: The sum of so many may be beyond 2^24.
        given: |
          (bool[N] b) => (float[N] y) <int64 a = {0}> {
            i = Cast<to=7>(b)  s = CumSum(i, a)  y = Cast<to=1>(s)
          }
        unchanged: true

  - id: integer-arithmetic-as-floats
    why: The same where nothing is known of the values, which are taken to be within 2^24.
    fidelity: lossy
    for: *steps
    match: *wanted_as_float
    where: not supported(whole, y) and whole.dtype in [int32, int64]
    rewrite: y = $again
    shared: true
    examples:
      - given: (int64[9] a, int64[9] b) => (float[9] y) { p = Mul(a, b)  y = Cast<to=1>(p) }
        becomes: Cast(a, to=float32) * Cast(b, to=float32)
      - given: (int32[9] x) => (float[9] y) <int64 a = {0}> { s = CumSum(x, a)  y = Cast<to=1>(s) }
        becomes: CumSum(Cast(x, to=float32), 0)
      - given: (float[9] x) => (float[9] y) { w = Cast<to=7>(x)  y = Cast<to=1>(w) }
        unchanged: true

  - id: gather-as-matmul
    why: A product with rows that are 1 at one place, and 0 elsewhere, picks those places.
    fidelity: finite
    opset: ">=11"
    priority: -3
    match: y = Gather(x, indices, axis=a)
    let:
      size: x.shape[a]
    where:
      - not supported(y) and is_usual_float(x) and a >= 0 and static(size) and 0 < size <= 65536
      - not provable(prod(indices.shape) * size > 2 ** 22 or prod(y.shape) == 0)
    rewrite: |
      wanted = Reshape(Cast(indices, to=float32), shape=[1, -1])
      places = tensor([[i] for i in range(size)], float32)
      # An index may count from the front or from the back.
      hits = Relu(1 - Abs(wanted - places)) + Relu(1 - Abs(wanted - (places - size)))
      picked = along_axis(x, a, as_type(hits, x.dtype))
      picked if indices.rank == 1 else Reshape(picked, shape=y.shape)
    examples:
      - given: (float[N,3] x) => (float[N,2] y) <int64[2] i = {-1, 0}> { y = Gather<axis=1>(x, i) }
        becomes: MatMul(x, [[0, 1], [0, 0], [1, 0]])
      - given: |
          (float[3,2] x, int64[2,2] j) => (float[2,2,2] y) <int64 n = {3}> {
            i = Mod<fmod=1>(j, n)  y = Gather(x, i)
          }
        becomes: Reshape(Transpose(MatMul(Transpose(x), Relu(_) + Relu(_))), [2, 2, 2])
      - given: (float[N] x) => (float[2] y) <int64[2] i = {1, 0}> { y = Gather(x, i) }
        unchanged: true
