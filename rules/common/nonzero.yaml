# Assignments under a mask, such as y[m] = f(x[m]). Exporters pick the elements with NonZero, whose
# size depends on the data. Here f moves before the GatherND, and the scatter then becomes a Where.
version: 1
use: builtin:definitions.yaml

ops:
  Carrying: [Unary, Broadcasting, Expand, Reshape, Slice]

patterns:
  places(mask): Transpose(NonZero(mask), perm=[1, 0])

functions:
  # Whether an operand is the same for all the picked rows, which have this rank.
  is_for_all(c, rank): c.rank < rank or (c.rank == rank and c.shape[0] == 1)
  # Whether y comes only from picked elements, and only goes back.
  is_scattered(y): >
    all(v is (GatherND(_, places(_)) | Carrying(*_, **_))
        for v in region(y, "GatherND", "ScatterND"))
  # Elements that were not picked may be anything, such as an integer divisor of 0.
  cannot_fail(y, x): >
    x.dtype != string and (is_float(y.dtype) or made_by(y) not in ["Div", "Mod", "Pow"])
  # ONNX Runtime has a Where for these alone.
  can_choose(x): x.dtype in [float16, float32, float64, uint8, int32, int64]
  chosen(mask, x, data): |
    truth = mask if mask.dtype == bool else Cast(mask, to=bool)
    trailing = range(mask.rank, data.rank)
    Where(Unsqueeze(truth, axes=trailing) if len(trailing) > 0 else truth, x, data)

rules:
  - id: unary-before-masking
    why: The picked elements are only put back, so all can be computed, and a Where can choose.
    match: |
      indices = places(mask)
      y = Unary(GatherND(x, indices), *bounds, **attrs)
    where: x.shape[:mask.rank] == mask.shape and cannot_fail(y, x) and is_scattered(y)
    rewrite: GatherND(Unary(x, *bounds, **attrs), indices)
    shared: true
    examples:
      - given: |
          (float[N,3] x, bool[N,3] m) => (float[N,3] y) {
            n = NonZero(m)  i = Transpose(n)  g = GatherND(x, i)
            r = Relu(g)
            y = ScatterND(x, i, r)
          }
        becomes: GatherND(Relu(x), _)
      - why: The picked elements are the result.
        given: |
          (float[N,3] x, bool[N,3] m) => (float[?] y) {
            n = NonZero(m)  i = Transpose(n)  g = GatherND(x, i)
            y = Relu(g)
          }
        unchanged: true

  - id: broadcast-before-masking
    why: The other operands are picked by the same mask, or are the same for all the elements.
    match: |
      indices = places(mask)
      y = Broadcasting(*(GatherND(lefts, indices) | left_terms), GatherND(x, indices),
                       *(GatherND(rights, indices) | right_terms), **attrs)
    let:
      inputs: lefts + [x] + rights
      terms: left_terms + [none] + right_terms
    where:
      - mask.rank > 0 and cannot_fail(y, x)
      - all(v is none or (v.shape[:mask.rank] == mask.shape and v.rank - mask.rank == y.rank - 1)
            for v in inputs)
      - all(c is none or is_for_all(c, y.rank) for c in terms) and is_scattered(y)
    rewrite: GatherND(Broadcasting(*[v or c for v, c in zip(inputs, terms)], **attrs), indices)
    shared: true
    examples:
      - given: |
          (float[N,3] x, float[N,3] z, bool[N,3] m) => (float[N,3] y) {
            n = NonZero(m)  i = Transpose(n)  g = GatherND(x, i)  h = GatherND(z, i)
            d = Sub(h, g)
            y = ScatterND(x, i, d)
          }
        becomes: GatherND(z - x, _)
      - given: |
          (float[N,2] x, bool[N] m) => (float[N,2] y) <float[2] c = {2, 3}> {
            n = NonZero(m)  i = Transpose(n)  g = GatherND(x, i)
            d = Div(c, g)
            y = ScatterND(x, i, d)
          }
        becomes: GatherND([2, 3] / x, _)
      - why: The mask keeps the divisors of 0 away.
        given: |
          (int32[N] x) => (int32[N] y) <int32 c = {12}> {
            n = NonZero(x)  i = Transpose(n)  g = GatherND(x, i)
            d = Div(c, g)
            y = ScatterND(x, i, d)
          }
        unchanged: true
      - why: There is a term for each picked element.
        given: |
          (float[4] x) => (float[4] y) <bool[4] m = {1, 0, 0, 1}, float[2] c = {2, 3}> {
            n = NonZero(m)  i = Transpose(n)  g = GatherND(x, i)
            d = Add(g, c)
            y = ScatterND(x, i, d)
          }
        unchanged: true

  - id: masked-scatter-as-where
    why: Each element comes from its own place in one tensor or the other.
    match: |
      indices = places(mask)
      updates = Expand?(GatherND(x, indices), _) | Expand(term, _) | uniform(value)
      ScatterND(data, indices, updates)
    let:
      fill: term or value
    where:
      - mask.rank > 0 and data.shape[:mask.rank] == mask.shape and can_choose(data)
      - (x.shape[:mask.rank] == mask.shape and x.rank == data.rank) if fill is none
        else is_for_all(fill, updates.rank)
    rewrite: chosen(mask, x or fill, data)
    shared: true
    examples:
      - given: |
          (float[N,3] x, float[N,3] z, bool[N] m) => (float[N,3] y) {
            n = NonZero(m)  i = Transpose(n)  g = GatherND(z, i)
            y = ScatterND(x, i, g)
          }
        becomes: Where(Unsqueeze(m, axes=[1]), z, x)
      - given: |
          (float[N,3] x, float c) => (float[N,3] y) {
            n = NonZero(x)  i = Transpose(n)
            count = Shape<end=1>(i)
            e = Expand(c, count)
            y = ScatterND(x, i, e)
          }
        becomes: Where(Cast(x, to=bool), c, x)
      - why: The mask covers only the first rows.
        given: |
          (float[3] x, float[3] z, bool[2] m) => (float[3] y) {
            n = NonZero(m)  i = Transpose(n)  g = GatherND(z, i)
            y = ScatterND(x, i, g)
          }
        unchanged: true

  - id: masked-rows-as-where
    why: Whole rows are picked, and put back element by element under the same mask.
    match: |
      laid = Reshaping(mask, *_, **_)
      wide = Expand(laid, _)
      flat = Reshape(GatherND(x, places(mask)), [-1], **_)
      ScatterND(data, places(wide), Slice?(flat, [0], _, _?))
    where:
      - mask.rank > 0 and data.shape[:mask.rank] == mask.shape and can_choose(data)
      - x.shape == data.shape == wide.shape
      - laid.shape == mask.shape + [1] * (data.rank - mask.rank)
    rewrite: chosen(mask, x, data)
    shared: true
    examples:
      - given: |
          (float[N,3] x, float[N,3] z, bool[N] m) => (float[N,3] y) <int64[1] last = {-1}> {
            n = NonZero(m)  i = Transpose(n)  g = GatherND(z, i)  flat = Reshape(g, last)
            s = Shape(x)  u = Unsqueeze(m, last)  wide = Expand(u, s)
            k = NonZero(wide)  j = Transpose(k)
            y = ScatterND(x, j, flat)
          }
        becomes: Where(Unsqueeze(m, axes=[1]), z, x)
      - why: The rows are put back as columns.
        given: |
          (float[3,3] x, float[3,3] z, bool[3] m) => (float[3,3] y)
          <int64[1] last = {-1}, int64[1] first = {0}> {
            n = NonZero(m)  i = Transpose(n)  g = GatherND(z, i)  flat = Reshape(g, last)
            s = Shape(x)  u = Unsqueeze(m, first)  wide = Expand(u, s)
            k = NonZero(wide)  j = Transpose(k)
            y = ScatterND(x, j, flat)
          }
        unchanged: true

  - id: nonzero-as-range
    why: No element is 0, so the indices only count. Old exports write `arange` so.
    opset: ">=11"
    match: |
      ones = uniform(value)
      NonZero(ones)
    where: ones.rank == 1 and value.dtype != string and number(value) not in [0, false]
    rewrite: Unsqueeze(Range(tensor(0, int64), ones.shape[0], 1), axes=[0])
    shared: true
    examples:
      - given: |
          (float[N] x) => (int64[1,N] y) {
            s = Shape(x)
            ones = ConstantOfShape<value=int64[1] {1}>(s)
            y = NonZero(ones)
          }
        becomes: Unsqueeze(Range(0, _, 1), axes=[0])
      - given: |
          (float[N] x) => (int64[1,?] y) { s = Shape(x)  z = ConstantOfShape(s)  y = NonZero(z) }
        unchanged: true
