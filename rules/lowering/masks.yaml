# Where, for a target that lacks it. A product with a mask of 0 and 1 would turn an infinity that
# it hides into NaN, and other masks are made of infinities, so no rule here multiplies.
version: 1
use: builtin:definitions.yaml

functions:
  # The elements of a side, from the axis on, in one row. A single number stays single.
  row(side, y, axis): >
    Expand(Reshape(side, shape=[1]), y.shape[:axis] + [1]) if is_scalar(side, y)
    else Reshape(side if provable(side.shape == y.shape) else Expand(side, y.shape),
                 shape=y.shape[:axis] + [prod(y.shape[axis:])])
  places(side, y, axis, start): >
    tensor(start, int64) if is_scalar(side, y)
    else Reshape(tensor(range(start, start + prod(y.shape[axis:])), int64), shape=y.shape[axis:])

rules:
  - id: where-as-bias
    why: Adding the lowest number hides a score as well, and the layers can share what is added.
    fidelity: finite
    match: |
      product = Scale?(MatMul(_, _), _)
      scores = Add?(product, bias)
      y = Where(hidden, fill, scores) | Where(shown, scores, fill)
    let:
      # Another mask and this one would add up to -inf, where the Where gives its own number.
      is_apart: bias is none or number(fill) == -inf or provable(is_modest(bias))
    where:
      - not supported(y) and is_scalar(fill, scores) and number(fill) <= -1e38
      - made_by(hidden or shown) not in ["IsNaN", "IsInf"] and not const(scores)
    rewrite: |
      rest = 0 if is_apart else bias
      added = Where(hidden, fill, rest) if hidden else Where(shown, rest, fill)
      (scores if is_apart else product) + added
    shared: true
    examples:
      - given: |
          (float[2,3] q, float[3,2] k, bool[2] shown) => (float[2,2] y) <float fill = {-inf}> {
            scores = MatMul(q, k)
            y = Where(shown, scores, fill)
          }
        becomes: MatMul(q, k) + Where(shown, 0, -inf)
      - given: |
          (float[2,3] q, float[3,2] k, float[2] padding, bool[2,2] shown) => (float[2,2] y)
          <float fill = {-3e38}> {
            product = MatMul(q, k)
            scores = Add(product, padding)
            y = Where(shown, scores, fill)
          }
        becomes: MatMul(q, k) + Where(shown, padding, _)
      - given: |
          (float[2,3] q, float[3,2] k, bool[2] shown) => (float[2,2] y) <float fill = {-10000}> {
            scores = MatMul(q, k)
            y = Where(shown, scores, fill)
          }
        unchanged: true

  - id: where-as-gather
    why: With the two sides end to end, a constant mask is a list of places.
    match: y = Where(mask, a, b)
    let:
      axis: "[axis for axis, size in enumerate(padded(mask.shape, y.rank)) if size > 1][0]"
      count: prod(y.shape[axis:])
    where:
      - not supported(y) and const(mask) and not const(a, b)
      - 0 < count <= 262144 and not provable(prod(y.shape) == 0)
      # An Expand to open sizes would be no better than the Where.
      - static(y.shape) or a.shape == b.shape == y.shape
    rewrite: |
      first = row(a, y, axis)
      chosen = Where(mask, places(a, y, axis, 0), places(b, y, axis, first.shape[axis]))
      both = Concat(first, row(b, y, axis), axis=axis)
      Gather(both, Reshape(chosen, shape=y.shape[axis:]), axis=axis)
    examples:
      - given: |
          (float[3,2,2] x) => (float[3,2,2] y) <bool[2,2] mask = {1, 0, 1, 1}, float fill = {-inf}> {
            y = Where(mask, x, fill)
          }
        becomes: Gather(Concat(Reshape(x, [3, 4]), _, axis=1), [[0, 4], [2, 3]], axis=1)
      - given: |
          (int64[2,2] a, int64[1,2] b) => (int64[2,2] y) <bool[2,1] mask = {0, 1}> {
            y = Where(mask, a, b)
          }
        becomes: Gather(_, [[4, 5], [2, 3]])
      - given: |
          (float[N,2] a, float[N,2] b) => (float[N,2] y) <bool[2] mask = {0, 1}> {
            y = Where(mask, a, b)
          }
        becomes: Gather(Concat(_, _, axis=1), [2, 1], axis=1)
      - given: (float[2] a, float[2] b, bool[2] mask) => (float[2] y) { y = Where(mask, a, b) }
        unchanged: true
