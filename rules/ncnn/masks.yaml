# ncnn has no Cast, and takes integers only as the indices of an embedding. So a function of a fed
# integer is a table, and a Clip keeps the index inside it. ncnn passes small integers through a
# Clip as they are, and its embedding clamps them instead.
version: 1
use: builtin:ncnn/release.yaml

ops:
  Ordering: [Less, LessOrEqual, Greater, GreaterOrEqual]

patterns:
  # 1 - mask, in floats.
  inverted(x): 1 - Cast(x, to=float32, **_)
  # A mask that holds no infinity.
  finite_mask():
    match: drawn_from(Where(_, a, b))
    where: const(a, b) and max(largest_magnitude(a), largest_magnitude(b)) < inf

functions:
  # The integers that stand for all: the last row is also that of -1.
  cases(top, x): tensor(range(top + 1) + [-1], x.dtype)
  looked_up(values, x): |
    rows = Gather(Unsqueeze(values, axes=[1]), Reshape(x, shape=[1, -1]))
    Reshape(rows, shape=x.shape)
  # pnnx tries the model with integers that are all 7.
  top_for(k): max(k + 1, 7)

rules:
  - id: mask-as-table
    why: All that matters of an integer is whether it is the constant.
    opset: ">=12"
    priority: 2
    match: y = Cast(Cast(x, to=bool, **_) | Equal(x, c), to=float32, **_)
    let:
      k: 0 if c is none else number(c)
    where:
      - not supported(y) and x is fed() and is_full(x)
      - (c is none or is_scalar(c, x)) and 0 <= k < 2 ** 18
    rewrite: |
      hits = Cast(Equal(cases(top_for(k), x), k), to=float32)
      looked_up(1 - hits if c is none else hits, Clip(x, min=-1, max=top_for(k)))
    shared: true
    examples:
      - given: (int64[2,9] x) => (float[2,9] y) { b = Cast<to=9>(x)  y = Cast<to=1>(b) }
        becomes: Gather(_, Reshape(Clip(x, min=-1, max=7), _))
      - given: (int64[9] x) => (float[9] y) <int64 c = {1}> { b = Equal(x, c)  y = Cast<to=1>(b) }
        becomes: Gather(_, _)
      - given: (int64[9] x) => (float[9] y) <int64 c = {-1}> { b = Equal(x, c)  y = Cast<to=1>(b) }
        unchanged: true

  - id: threshold-as-table
    why: All that matters of an integer is on which side of the constant it lies.
    opset: ">=12"
    priority: 2
    match: |
      mask = Ordering(x, c)
      y = Cast(mask, to=float32, **_)
    let:
      # Then the negative ones are on the side of 0.
      least: 0 if made_by(mask) in ["Greater", "LessOrEqual"] else 1
    where:
      - not supported(y) and x is fed() and is_full(x)
      - is_scalar(c, x) and least <= number(c) < 2 ** 18
    rewrite: |
      top = top_for(number(c))
      values = Cast(Ordering(tensor(range(top + 1), x.dtype), number(c)), to=float32)
      y = looked_up(values, Clip(x, min=0, max=top))
    shared: true
    examples:
      - given: (int64[9] x) => (float[9] y) <int64 c = {0}> { b = Greater(x, c)  y = Cast<to=1>(b) }
        becomes: Gather(_, Reshape(Clip(x, min=0, max=7), _))
      - given: (int64[9] x) => (float[9] y) <int64 c = {0}> { b = Less(x, c)  y = Cast<to=1>(b) }
        unchanged: true

  - id: additive-mask-as-table
    why: Times a number this large, every integer but 0, 1 and 2 gives an infinity.
    opset: ">=12"
    priority: 2
    match: y = inverted(x) * fill
    where:
      - x is fed() and is_full(x) and y.shape == x.shape
      - is_scalar(fill, x) and 1.8e38 < abs(number(fill)) < inf
    rewrite: looked_up((1 - Cast(cases(7, x), to=float32)) * number(fill), Clip(x, min=-1, max=7))
    shared: true
    examples:
      - given: |
          (int64[1,9] x) => (float[1,9] y) <float one = {1}, float fill = {-3.4028234e38}> {
            m = Cast<to=1>(x)
            hidden = Sub(one, m)
            y = Mul(hidden, fill)
          }
        becomes: Gather(_, _)
      - given: |
          (int64[1,9] x) => (float[1,9] y) <float one = {1}, float fill = {-10000}> {
            m = Cast<to=1>(x)
            hidden = Sub(one, m)
            y = Mul(hidden, fill)
          }
        unchanged: true

  - id: inverted-mask-as-equal
    why: Only for an integer of 1 is the difference 0, which is then the value that the Where keeps.
    opset: ">=11"
    priority: 2
    match: |
      hidden = inverted(x)
      y = Where(Cast(hidden, to=bool, **_), fill, hidden | 0)
    where: not supported(y) and is_integer(x.dtype) and is_scalar(fill, x) and y.shape == x.shape
    rewrite: y = Where(Equal(x, 1), 0, fill)
    shared: true
    examples:
      - given: |
          (int64[9] x) => (float[9] y) <float one = {1}, float fill = {-9}> {
            m = Cast<to=1>(x)
            hidden = Sub(one, m)
            c = Cast<to=9>(hidden)
            y = Where(c, fill, hidden)
          }
        becomes: Where(Equal(x, 1), 0, -9)
      - given: |
          (float16[9] x) => (float[9] y) <float one = {1}, float fill = {-9}> {
            m = Cast<to=1>(x)
            hidden = Sub(one, m)
            c = Cast<to=9>(hidden)
            y = Where(c, fill, hidden)
          }
        unchanged: true

  - id: sum-of-masks-as-and
    why: No integer cancels a number this large, so the sum is 0 only where both terms are.
    opset: ">=11"
    priority: 2
    match: y = Equal(causal + Cast(x, to=float32, **_), zero)
    where:
      - not supported(y) and is_integer(x.dtype) and is_scalar(zero, x) and number(zero) == 0
      - const(causal) and smallest_magnitude(causal) > 2.0 ** 65
    rewrite: y = And(Equal(causal, 0), Equal(x, 0))
    shared: true
    examples:
      - given: |
          (int64[1,2] x) => (bool[2,2] y) <float[2,2] c = {0, -3e38, 0, 0}, float zero = {0}> {
            m = Cast<to=1>(x)  s = Add(c, m)  y = Equal(s, zero)
          }
        becomes: And(_, Equal(x, 0))
      - given: |
          (int64[1,2] x) => (bool[2,2] y) <float[2,2] c = {0, -10000, 0, 0}, float zero = {0}> {
            m = Cast<to=1>(x)  s = Add(c, m)  y = Equal(s, zero)
          }
        unchanged: true

  - id: nan-guard-of-finite-mask
    why: Finite scores give NaN only in a row that infinities hide.
    fidelity: finite
    priority: 2
    match: |
      weights = Softmax(Scale?(MatMul(_, _), _) + finite_mask(), **_)
      y = Where(IsNaN(weights), 0, weights)
    where: not supported(y) and y.dtype == float32
    rewrite: y = weights
    shared: true
    examples:
      - given: |
          (float[2,2] q, bool[2,2] shown) => (float[2,2] y) <float zero = {0}, float fill = {-3e38}> {
            p = MatMul(q, q)  m = Where(shown, zero, fill)  s = Add(p, m)  w = Softmax(s)
            n = IsNaN(w)  y = Where(n, zero, w)
          }
        becomes: y = Softmax(_)
      - given: |
          (float[2,2] q, bool[2,2] shown) => (float[2,2] y) <float zero = {0}, float fill = {-inf}> {
            p = MatMul(q, q)  m = Where(shown, zero, fill)  s = Add(p, m)  w = Softmax(s)
            n = IsNaN(w)  y = Where(n, zero, w)
          }
        unchanged: true
