# Ways around what tract 0.23 gets wrong, most of it about symbolic sizes.
version: 1
use: ["builtin:importers.yaml", "builtin:lowering/steps.yaml"]

ops:
  Product: [Mul, Div, Mod]
  Contraction: [MatMul, Gemm, Einsum, Conv]

patterns:
  # tract follows these as formulas of the coordinates.
  positions(): shifted(shifted(shifted(Range(*_))))
  shifted(x): x | Reshaping(x, *_, **_) | Add(x, _) | Sub(x, _) | Cast(x, **_) | Slice(x, *_)
  mask_of_positions():
    match: y = Ordering(a, b)
    where: is_integer(a.dtype) and a is positions() and b is positions() and not static(y.shape)

  # tract drops an Expand before a product, and the result then lacks those copies.
  copies(): turned(turned(Concat(*_, turned(copied()), *_, **_) | copied()))
  copied(): Expand(_, _) | Tile(_, _)
  turned(x): x | Transpose(x, **_) | Squeeze(x, *_, **_) | Unsqueeze(x, *_, **_)
  copied_matrices():
    match: |
      stack = Expand(source, _)
      Transpose?(stack, perm=[0, 1, 3, 2])
    where: source.shape[-2:] == stack.shape[-2:]

  # tract moves the step of a Slice up through these, to a Reshape, if nothing else reads them.
  regrouped(): passed(passed(reshaped_for_one()))
  passed(x): x | moved_for_one(x)
  moved_for_one(x):
    match: y = Slice(x, *_) | Gather(x, _, **_) | Transpose(x, **_) | Unary(x, *_, **_)
    where: use_count(y) == 1
  reshaped_for_one():
    match: y = Reshape(_, _, **_)
    where: use_count(y) == 1 and not from_constants(y) and not provable(y.dtype == int64)

  # PyTorch computes a Pad's operand from these, by more steps than inference follows.
  pads_from(given): >
    Cast(Reshape(Transpose(Slice(Reshape(Concat(given, _, **_), *_, **_), *_), **_), *_, **_), **_)

functions:
  # A Shape gives symbolic numbers, and a CastLike makes plain ones of them.
  is_size(x): x.dtype == int64 and from_shapes(x.value) and made_by(x) != "CastLike"
  meets_size(x, size): >
    provable(is_size(size) and not static(size.value)) and not provable(const(x) or is_size(x))
  loses_copies(x, operands, y): >
    x is copies()
    and not (made_by(y) == "MatMul" and x is copied_matrices()
             and any(provable(v.shape[:-2] == y.shape[:-2]) and v is not copies() for v in operands))
  # tract makes one tensor of two equal states, and then fails on a batch of several.
  are_one_tensor(h, c): >
    h is none or c is none or h == c or (const(h, c) and provable(elements(h) == elements(c)))
    or (h is zeros() and c is zeros() and made_by(h) == made_by(c))

rules:
  - id: tract-positions-compared
    why: tract folds a mask of symbolic positions into the wrong shape, and does not look past an Abs.
    opset: ">=12"
    match: y = Ordering(a, b)
    where: y is mask_of_positions()
    rewrite: Ordering(Abs(Max(a, 0)) + Min(a, 0), b)
    examples:
      - given: |
          (int64 n) => (bool[?,?] y) <int64 start = {-2}, int64 one = {1}, int64[1] last = {1}> {
            r = Range(start, n, one)  column = Unsqueeze(r, last)  y = Greater(r, column)
          }
        becomes: Greater(Abs(_) + Min(_, 0), _)
      - given: (int64[N] a, int64[N] b) => (bool[N] y) { y = LessOrEqual(a, b) }
        unchanged: true

  - id: tract-copies-before-product
    why: Behind a Max that changes nothing, tract keeps the Expand.
    fidelity: rounding
    opset: ">=8"
    priority: 1
    match: y = Contraction(*xs, **attrs)
    where: (is_wide(y) or y.dtype == float16) and any(loses_copies(x, xs, y) for x in xs[:2])
    rewrite: |
      Contraction(*[Max(x, -inf) if loses_copies(x, xs, y) else x for x in xs[:2]], *xs[2:], **attrs)
    examples:
      - given: |
          (float[1,4] x, float[4,5] w) => (float[3,5] y) <int64[2] s = {3, 4}> {
            e = Expand(x, s)  y = MatMul(e, w)
          }
        becomes: MatMul(Max(Expand(x, _), _), w)
      - why: The other operand has as many matrices.
        given: |
          (float[1,2,4] x, float[3,4,5] w) => (float[3,2,5] y) <int64[3] s = {3, 2, 4}> {
            e = Expand(x, s)  y = MatMul(e, w)
          }
        unchanged: true

  - id: tract-range-upward
    why: tract miscounts a Range of symbolic sizes that runs downward.
    opset: ">=11"
    match: y = Range(start, end, step)
    where: not supported(y) and y.dtype == int64 and const(step) and -2 ** 31 < number(step) < 0
    rewrite: start - Range(0, start - end, -step)
    examples:
      - given: |
          (float[N] x) => (int64[?] y) <int64 step = {-1}> { n = Size(x)  m = Neg(n)  y = Range(n, m, step) }
        becomes: Size(x) - Range(0, _, 1)
      - given: |
          (float[N] x) => (int64[?] y) <int64 step = {1}> { n = Size(x)  m = Neg(n)  y = Range(m, n, step) }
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
      - given: (float[2,N,1] x, float[1,1,1] w) => (float[2,1,N,1] y) { y = RNN<hidden_size=1>(x, w, w) }
        becomes: RNN(x, w, w, none, none, Expand(_, _), **_)
      - given: |
          (float[2,N,1] x, float[1,1,1] w, float[1,N,1] h) => (float[2,1,N,1] y) {
            y = RNN<hidden_size=1>(x, w, w, , , h)
          }
        unchanged: true
