# Tensors that hold one number throughout, such as the mask of ones that stands in for a missing
# attention mask. The number is computed now, and a broadcast then takes the tensor's place.
version: 1
use: builtin:definitions.yaml

functions:
  scalar(value): Reshape(value, shape=[])
  # Small tensors are left to `fold-constants`. ONNX Runtime cannot expand the narrowest types.
  can_fill(y): >
    from_shapes(y.shape) and not provable(prod(y.shape) <= 1024)
    and y.dtype in [bool, int32, int64, float16, float32, float64]

rules:
  - id: unary-of-fill
    why: One element can be computed now, in place of all of them later.
    match: y = Unary(uniform(value), *bounds, **attrs)
    where: const(*bounds) and can_fill(y)
    rewrite: Expand(Unary(scalar(value), *bounds, **attrs), y.shape)
    shared: true
    examples:
      - given: |
          (float[N] x) => (float[N,1] y) <int64[1] a = {1}> {
            s = Shape(x)
            f = ConstantOfShape<value=float[1] {2}>(s)
            u = Unsqueeze(f, a)
            y = Neg(u)
          }
        becomes: y = Expand(-2, _)
      - given: |
          (float[N] x) => (float[N,2] y) <int64[1] two = {2}, float[2] c = {1, 2}> {
            n = Shape(x)
            s = Concat<axis=0>(n, two)
            e = Expand(c, s)
            y = Neg(e)
          }
        unchanged: true

  - id: broadcast-of-fills
    why: One element can be computed now, in place of all of them later.
    match: y = Broadcasting(*(uniform(values) | Constant(value=constants)), **attrs)
    where:
      - any(value is not none for value in values) and can_fill(y)
      - all(c is none or prod(c.shape) == 1 for c in constants)
      # A fill of nothing may be all that keeps an integer from a divisor of 0.
      - is_float(y.dtype) or made_by(y) not in ["Div", "Mod"]
    rewrite: |
      Expand(Broadcasting(*[scalar(v or c) for v, c in zip(values, constants)], **attrs), y.shape)
    shared: true
    examples:
      - given: |
          (float[N] x) => (float[N,1] y) <int64[1] a = {1}, float c = {3}> {
            s = Shape(x)
            f = ConstantOfShape<value=float[1] {1}>(s)
            u = Unsqueeze(f, a)
            y = Sub(c, u)
          }
        becomes: y = Expand(2, _)
      - given: |
          (float[N] x) => (float[N,2] y) <int64[1] a = {1}, float[2] c = {3, 4}> {
            s = Shape(x)
            f = ConstantOfShape<value=float[1] {1}>(s)
            u = Unsqueeze(f, a)
            y = Sub(c, u)
          }
        unchanged: true

  - id: concat-of-fills
    why: All the pieces hold the same number.
    match: y = Concat(uniform(value), *uniform(value), axis=_)
    where: can_fill(y) and (not is_float(y.dtype) or number(value) != 0)
    rewrite: Expand(scalar(value), y.shape)
    shared: true
    examples:
      - given: |
          (float[N] x, float[M] z) => (float[?] y) <float one = {1}> {
            n = Shape(x)  a = Expand(one, n)
            m = Shape(z)  b = Expand(one, m)
            y = Concat<axis=0>(a, b)
          }
        becomes: y = Expand(1, _)
      - given: |
          (float[N] x, float[M] z) => (float[?] y) <float one = {1}, float two = {2}> {
            n = Shape(x)  a = Expand(one, n)
            m = Shape(z)  b = Expand(two, m)
            y = Concat<axis=0>(a, b)
          }
        unchanged: true

  - id: logic-as-expand
    why: The constant changes nothing but the shape, and the next op may broadcast by itself.
    match: y = And(x, c) | Or(x, c)
    where:
      - const(c) and not const(x) and prod(c.shape) <= 65536
      - all(e == (made_by(y) == "And") for e in elements(c))
    rewrite: Expand(x, c.shape)
    examples:
      - given: (bool[1,3] x) => (bool[2,3] y) <bool[2,1] c = {1, 1}> { y = And(c, x) }
        becomes: Expand(x, [2, 1])
      - given: (bool[1,3] x) => (bool[2,3] y) <bool[2,1] c = {1, 1}> { y = Or(c, x) }
        unchanged: true
