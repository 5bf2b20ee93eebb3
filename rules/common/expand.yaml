# Expands and fills that a broadcast makes needless.
version: 1
use: builtin:definitions.yaml

ops:
  # Not Div or Mod: an Expand to nothing may be all that keeps an integer from a divisor of 0.
  Total: [Add, Sub, Mul, Pow, Max, Min, Where, And, Or, Xor,
          Equal, Less, LessOrEqual, Greater, GreaterOrEqual]
  Elementwise: [Unary, Broadcasting]

patterns:
  # A Tile of axes of size 1 is an Expand.
  tiled(x):
    match: Tile(x, repeats)
    where: all(provable(size == 1) or repeats.value[i] == 1 for i, size in enumerate(x.shape))
  read_elementwise(): y = Tile(_, _); Elementwise(*_, y, *_, **_); y

rules:
  - id: expand-before-broadcast
    why: The op would broadcast to the same shape by itself.
    match: y = Broadcasting(*before, Expand(x, _), *after, **attrs)
    where: broadcast(*before, x, *after) == y.shape
    rewrite: y = Broadcasting(*before, x, *after, **attrs)
    shared: true
    examples:
      - given: |
          (float[3] x, float[2,3] w) => (float[2,3] y) <int64[2] s = {2, 3}> {
            e = Expand(x, s)
            y = Sub(w, e)
          }
        becomes: Sub(w, x)
      - why: The target is computed, but it is the other operand's own shape.
        given: |
          (float[1,3] x, float[N,3] w) => (float[N,3] y) {
            s = Shape(w)
            e = Expand(x, s)
            y = Mul(e, w)
          }
        becomes: Mul(x, w)
      - why: N may be 1, and then only the Expand makes four rows.
        given: |
          (float[1,3] x, float[N,3] w) => (float[4,3] y) <int64[2] s = {4, 3}> {
            e = Expand(x, s)
            y = Mul(e, w)
          }
        unchanged: true
      - given: |
          (float[3] x, float[2,1] a, float[1] b) => (float[2,3] y) <int64[2] s = {2, 3}> {
            e = Expand(x, s)
            y = Max(a, e, b)
          }
        becomes: Max(a, x, b)

  - id: tile-as-expand
    why: Only axes of size 1 are repeated, and an elementwise op may broadcast those by itself.
    match: y = Tile(x, repeats)
    where:
      - y is tiled(_) and y is read_elementwise()
      - x.dtype in [bool, int32, int64, float16, float32, float64]
    rewrite: Expand(x, repeats)
    examples:
      - given: |
          (float[N,3] x, float[1,3] p) => (float[N,3] y) <int64[1] one = {1}> {
            n = Shape<end=1>(x)
            r = Concat<axis=0>(n, one)
            t = Tile(p, r)
            y = Add(x, t)
          }
        becomes: x + Expand(p, _)
      - given: |
          (float[4,3] x, float[2,3] p) => (float[4,3] y) <int64[2] r = {2, 1}> {
            t = Tile(p, r)
            y = Add(x, t)
          }
        unchanged: true

  - id: expand-before-matmul
    why: A MatMul broadcasts one matrix to the whole batch by itself.
    match: |
      wide = Expand(w, _) | tiled(w)
      y = MatMul(x, wide)
    where:
      - x.rank == y.rank >= w.rank >= 2 and x.shape[:-2] == y.shape[:-2]
      - w.shape == padded(wide.shape[-2:], w.rank)
    rewrite: MatMul(x, w)
    shared: true
    examples:
      - given: |
          (float[N,2,3] x, float[1,3,2] w) => (float[N,2,2] y) <int64[2] ones = {1, 1}> {
            n = Shape<end=1>(x)
            r = Concat<axis=0>(n, ones)
            t = Tile(w, r)
            y = MatMul(x, t)
          }
        becomes: MatMul(x, w)
      - given: |
          (float[1,2,3] x, float[1,3,2] w) => (float[4,2,2] y) <int64[3] s = {4, 1, 1}> {
            e = Expand(w, s)
            y = MatMul(x, e)
          }
        unchanged: true

  - id: expand-before-prelu-slope
    why: PRelu broadcasts its slope to the data, and never the data to the slope.
    match: y = PRelu(x, Expand(slope, _))
    where: y.shape == x.shape
    rewrite: PRelu(x, slope)
    shared: true
    examples:
      - given: |
          (float[2,3] x, float[3] slope) => (float[2,3] y) <int64[2] s = {2, 3}> {
            e = Expand(slope, s)
            y = PRelu(x, e)
          }
        becomes: PRelu(x, slope)
      - given: |
          (float[3] x, float[2,3] slope) => (float[2,3] y) <int64[2] s = {2, 3}> {
            e = Expand(x, s)
            y = PRelu(e, slope)
          }
        unchanged: true
      - given: |
          (float[N] x, float[1] slope) => (float[?] y) <int64[1] s = {3}> {
            e = Expand(slope, s)
            y = PRelu(x, e)
          }
        unchanged: true

  - id: fill-before-broadcast
    why: The op would broadcast one element to the same shape by itself.
    match: y = Broadcasting(*before, uniform(fill), *after, **attrs)
    where: len(before + after) > 0 and broadcast(*before, *after) == y.shape
    rewrite: y = Broadcasting(*before, Reshape(fill, shape=[]), *after, **attrs)
    shared: true
    examples:
      - given: |
          (float[N] x) => (float[N] y) {
            s = Shape(x)
            f = ConstantOfShape<value=float[1] {2}>(s)
            y = Min(x, f)
          }
        becomes: Min(x, 2)
      - given: |
          (float[1] x, float[N] like) => (float[N] y) {
            s = Shape(like)
            f = ConstantOfShape(s)
            y = Add(x, f)
          }
        unchanged: true

  - id: expand-after-broadcast
    why: The op has fewer elements to work on, and the next may make the Expand needless.
    match: y = Total(*before, Expand(x, shape), *after, **attrs)
    where: not provable(broadcast(*before, x, *after) == y.shape)
    rewrite: y = Expand(Total(*before, x, *after, **attrs), shape)
    examples:
      - given: |
          (bool[3] c, float a, float b) => (float[2,3] y) <int64[2] s = {2, 3}> {
            e = Expand(c, s)
            y = Where(e, a, b)
          }
        becomes: Expand(Where(c, a, b), [2, 3])
      - given: |
          (float[3] x, float a) => (float[2,3] y, float[2,3] e) <int64[2] s = {2, 3}> {
            e = Expand(x, s)
            y = Add(e, a)
          }
        unchanged: true

  - id: expand-after-unary
    why: The op has fewer elements to work on, and the next may make the Expand needless.
    match: y = Unary(Expand(x, shape), *bounds, **attrs)
    # ONNX Runtime cannot expand the narrowest types.
    where: y.dtype in [bool, int32, int64, float16, float32, float64]
    rewrite: Expand(Unary(x, *bounds, **attrs), shape)
    examples:
      - given: |
          (float[3] x) => (int32[2,3] y) <int64[2] s = {2, 3}> {
            e = Expand(x, s)
            y = Cast<to=6>(e)
          }
        becomes: Expand(Cast(x, to=int32), [2, 3])
      - given: |
          (float[3] x) => (float[2,3] y, float[2,3] e) <int64[2] s = {2, 3}> {
            e = Expand(x, s)
            y = Exp(e)
          }
        unchanged: true

  - id: expand-chain
    why: The second Expand alone gives the same shape.
    match: y = Expand(Expand(x, _), shape)
    where: broadcast(x, shape.value) == y.shape
    rewrite: Expand(x, shape)
    shared: true
    examples:
      - given: |
          (float[1] x) => (float[2,3] y) <int64[1] row = {3}, int64[2] s = {2, 3}> {
            e = Expand(x, row)
            y = Expand(e, s)
          }
        becomes: Expand(x, [2, 3])
      - given: |
          (float[1] x) => (float[2,3] y) <int64[1] row = {3}, int64[2] s = {2, 1}> {
            e = Expand(x, row)
            y = Expand(e, s)
          }
        unchanged: true
