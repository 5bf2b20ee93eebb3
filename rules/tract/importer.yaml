# Ways around what tract 0.23 gets wrong, most of it about symbolic sizes.
version: 1
use: ["builtin:importers.yaml", "builtin:lowering/steps.yaml"]

ops:
  Product: [Mul, Div, Mod]

patterns:
  # tract follows these as formulas of the coordinates.
  positions(): shifted(shifted(shifted(Range(*_))))
  shifted(x): x | Reshaping(x, *_, **_) | Add(x, _) | Sub(x, _) | Cast(x, **_) | Slice(x, *_)
  mask_of_positions():
    match: y = narrowed(narrowed(narrowed(narrowed(Ordering(positions(), positions())))))
    where: not static(y.shape)
  narrowed(x): x | And(x, _) | Reshaping(x, *_, **_) | Expand(x, _) | Cast(x, to=bool, **_)

  # PyTorch computes a Pad's operand from these, by more steps than inference follows.
  pads_from(given): >
    Cast(Reshape(Transpose(Slice(Reshape(Concat(given, _, **_), *_, **_), *_), **_), *_, **_), **_)

functions:
  # A Shape gives symbolic numbers, and a CastLike makes plain ones of them.
  is_size(x): x.dtype == int64 and from_shapes(x.value) and made_by(x) != "CastLike"
  meets_size(x, size): >
    provable(is_size(size) and not static(size.value)) and not provable(const(x) or is_size(x))
  # tract makes one tensor of two equal states, and then fails on a batch of several.
  are_one_tensor(h, c): >
    h is none or c is none or h == c or (const(h, c) and provable(elements(h) == elements(c)))
    or (h is zeros() and c is zeros() and made_by(h) == made_by(c))

rules:
  - id: tract-positions-compared
    why: tract folds a mask of symbolic positions into the wrong shape, and does not look past a Not.
    opset: ">=12"
    for:
      - {Op: Less, Opposite: GreaterOrEqual}
      - {Op: LessOrEqual, Opposite: Greater}
      - {Op: Greater, Opposite: LessOrEqual}
      - {Op: GreaterOrEqual, Opposite: Less}
    match: |
      y = $Op(a, b)
      negations = users(y, Not(y))
      y
    where:
      - is_integer(a.dtype) and a is positions() and b is positions()
      - not static(y.shape) and len(negations) < use_count(y)
    rewrite: Not($Opposite(a, b))
    examples:
      - given: |
          (int64 n) => (bool[?,?] y) <int64 zero = {0}, int64 one = {1}, int64[1] last = {1}> {
            r = Range(zero, n, one)  column = Unsqueeze(r, last)  y = LessOrEqual(r, column)
          }
        becomes: Not(Greater(_, _))
      - given: (int64[N] a, int64[N] b) => (bool[N] y) { y = LessOrEqual(a, b) }
        unchanged: true

  - id: tract-cast-to-int64
    why: In tract a Cast to int64 makes symbolic numbers, which are slow and cannot be an output.
    opset: ">=15"
    match: y = Cast(x, to=int64, **_)
    where: x.dtype != int64 and (x.rank > 1 or is_output(y) or not (static(x.shape) and prod(x.shape) <= 8))
    rewrite: CastLike(x, tensor(0, int64))
    examples:
      - given: (bool[2,3] x) => (int64[2,3] y) { y = Cast<to=7>(x) }
        becomes: CastLike(x, _)
      - why: These may be sizes.
        given: (int32[2] x) => (int64[2] y) { c = Cast<to=7>(x)  y = Abs(c) }
        unchanged: true

  - id: tract-sizes-as-output
    why: Sizes are symbolic numbers in tract, which cannot be an output.
    opset: ">=15"
    for: [{Op: Shape}, {Op: Size}]
    match: y = $Op(x, **attrs)
    where: is_output(y)
    rewrite: CastLike($Op(x, **attrs), tensor(0, int64))
    examples:
      - given: (float[N] x) => (int64[1] y) { y = Shape(x) }
        becomes: CastLike(Shape(x), _)
      - given: (float[N] x) => (int64[1] y) { s = Shape(x)  y = Abs(s) }
        unchanged: true

  - id: tract-size-as-number
    why: tract cannot multiply or divide a tensor by a symbolic number.
    opset: ">=15"
    priority: 1
    match: Product(x, size, **attrs)
    where: meets_size(x, size)
    rewrite: Product(x, CastLike(size, tensor(0, int64)), **attrs)
    examples:
      - given: (int64[N] x) => (int64[N] y) { s = Shape(x)  y = Mul(s, x) }
        becomes: x * CastLike(Shape(x), _)
      - given: (int64[N] x, float[M] z) => (int64[1] y) { s = Shape(x)  t = Shape(z)  y = Mul(s, t) }
        unchanged: true

  - id: tract-first-states
    why: tract cannot make zeros for a symbolic batch, and needs the two states of an LSTM to differ.
    # The first cell is 1e-30, as tract takes any two constants of zeros for one.
    fidelity: rounding
    priority: 3
    match: "*outputs = Recurrent(x, w, r, b?, none, h?, c?, layout=0, **attrs)"
    let:
      has_cell: w.shape[1] == 4 * r.shape[2]
    where:
      - not supported(*outputs) and is_wide(x) and static(w.shape, r.shape)
      - all(state is none or state is zeros() for state in [h, c]) and (h is none or has_cell)
    rewrite: |
      shape = Concat([r.shape[0]], Gather(Shape(x), [1]), [r.shape[2]], axis=0)
      outputs = Recurrent(x, w, r, b, none, Expand(tensor(0, x.dtype), shape),
                          Expand(tensor(1e-30, x.dtype), shape) if has_cell else none, **attrs)
    examples:
      - given: |
          (float[2,N,1] x, float[1,4,1] w, float[1,4,1] r) => (float[2,1,N,1] y) {
            y = LSTM<hidden_size=1>(x, w, r)
          }
        becomes: LSTM(x, w, r, none, none, Expand(_, _), Expand(_, _), **_)
      - given: |
          (float[2,N,1] x, float[1,1,1] w, float[1,N,1] h) => (float[2,1,N,1] y) {
            y = RNN<hidden_size=1>(x, w, w, , , h)
          }
        unchanged: true
