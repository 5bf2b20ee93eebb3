version: 1

ops:
  # Never PRelu, whose data does not broadcast to its slope.
  Broadcasting: [Add, Sub, Mul, Div, Mod, Pow, Max, Min, Sum, Mean, Where, And, Or, Xor,
                 Equal, Less, LessOrEqual, Greater, GreaterOrEqual,
                 BitShift, BitwiseAnd, BitwiseOr, BitwiseXor]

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

  - id: expand-before-prelu-slope
    why: PRelu broadcasts its slope to the data, and never the data to the slope.
    match: PRelu(x, Expand(slope, _))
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
