# Rotary position embeddings. Each pair of a head's elements is turned by an angle: the pairs are
# neighbours, or lie half a head apart.
version: 1
use: builtin:definitions.yaml

ops:
  Wave: [Cos, Sin]

patterns:
  # Steps that treat all elements alike, and keep the last axis.
  treated(t):
    match: y = Reshaping?(Cast?(Scale?(Wave?(t), factor), **_), *_, **_)
    where: y.shape[-1] == t.shape[-1] and (factor is none or is_scalar(factor, t))
  # Rows of a constant.
  rows_from(table):
    match: y = treated(Gather(table, _, axis=0) | Slice(table, _, _, axes=a) | table)
    where:
      - const(table) and y.shape[-1] == table.shape[-1] and (table.rank >= 2 or y == table)
      - a is none or table.rank - 1 not in a

  # The op takes one angle for each pair, so a table as wide as the head must have each twice.
  doubled():
    match: treated(treated(Concat(half, half, axis=-1))) | rows_from(table)
    let:
      width: table.shape[-1]
      items: elements(table)
    where: >
      table is none
      or all(items[i::width] == items[i + width // 2::width] for i in range(width // 2))
  doubled_in_place():
    match: treated(treated(each_twice())) | rows_from(table)
    where: table is none or elements(table)[::2] == elements(table)[1::2]
  # PyTorch's repeat_interleave, which may work on another axis between Transposes.
  each_twice():
    match: |
      wide = Expand(single, _) | Tile(single, _) | Concat(single, single, **_)
      flat = Reshaping(wide, *_, **_)
      Transpose?(flat, perm=p)
    let:
      axis: p[-1] if p is not none else flat.rank - 1
      copies: first_difference(single.shape, wide.shape)
    where:
      - single.rank == wide.rank and single.shape[copies] == 1 and wide.shape[copies] == 2
      - flat.shape[axis] % 2 == 0 and flat.shape[axis + 1:] == wide.shape[copies + 1:]

  # x * cos + rotate_half(x) * sin, or the two halves of that.
  rotated_halves(x, cos, sin):
    match: |
      low, high = Split(x, axis=3, split=[half, half], **_)
      y = (x * cos + Concat(-high, low, axis=3) * sin
           | Concat(low * cos - high * sin, high * cos + low * sin, axis=3))
    where:
      - x.rank == 4 and is_rotation(x, cos, sin, y)
      - made_by(y) == "Concat" or (cos is doubled() and sin is doubled())
  # The same for neighbours. x may have an axis of its own for them.
  rotated_neighbours(x, cos, sin):
    match: |
      even = every_other(x, 0) | Squeeze(first_of_two(x), axes=[4])
      odd = every_other(x, 1) | Squeeze(second_of_two(x), axes=[4])
      y = (x * cos + alternating(-odd, even) * sin
           | alternating(even * cos - odd * sin, odd * cos + even * sin))
    where:
      - is_rotation(x, cos, sin, y) and (x.rank == 4 or x.shape[4:] == [2])
      - made_by(y) != "Add" or (cos is doubled_in_place() and sin is doubled_in_place())
  every_other(x, first):
    match: |
      Slice(x, starts=[first], ends=[end], axes=[3], steps=[2]) | Gather(x, indices=first, axis=4)
    where: end is none or (x.rank == 4 and end >= x.shape[3])
  first_of_two(x): part, _ = Split(x, _?, axis=4, **_); part
  second_of_two(x): _, part = Split(x, _?, axis=4, **_); part
  alternating(a, b):
    match: |
      pairs = Concat(Unsqueeze(a, axes=[4]), Unsqueeze(b, axes=[4]), axis=4)
      y = Reshaping(pairs, *_, **_)
    where: y.shape == pairs.shape[:3] + [2 * pairs.shape[3]]

functions:
  # The heads lie along the axis on which the tables do not vary: 1, or else 2.
  heads_axis(cos, sin): >
    [axis for axis in [1, 2] if all(provable(padded(t.shape, 4)[axis] == 1) for t in [cos, sin])][0]
  is_rotation(x, cos, sin, y): |
    size = y.shape[3]
    width = size if made_by(y) == "Add" else size // 2
    (is_usual_float(x) and y.rank == 4 and prod(x.shape[3:]) == size and static(size) and width > 0
     and all(t.rank <= 4 and t.shape[-1] == width for t in [cos, sin]) and heads_axis(cos, sin) > 0)
  # To [batch, heads, sequence, size], and back.
  heads_at_1(x, axis): x if axis == 1 else Transpose(x, perm=[0, 2, 1, 3])
  # ONNX Runtime broadcasts neither x nor the tables to the result, y.
  whole_heads(x, y, axis): |
    heads = x if x.rank == 4 else Reshape(x, [0, 0, 0, y.shape[3]])
    stretched(heads_at_1(heads, axis), y.shape[0], y.shape[3 - axis])
  # Whether the op can rotate the first `size` elements of x, between these two Transposes or none.
  is_part_of_heads(x, size, p, q): >
    x.rank == 4 and static(size, x.shape[3]) and size % 2 == x.shape[3] % 2 == 0
    and (q is none if p is none else p == [0, 2, 1, 3] and q == p)
  # [count, sequence, pairs]
  cache(t, count, y, axis, interleaved): |
    pairs = y.shape[3] // 2
    step = 1 + interleaved
    once = (t if t.shape[-1] == pairs
            else Slice(t, starts=[0], ends=[pairs * step], axes=[-1], steps=[step]))
    rows = Squeeze(once, axes=[t.rank + axis - 4]) if t.rank + axis >= 4 else once
    sizes = [count, y.shape[3 - axis], pairs]
    rows if provable(rows.shape == sizes) else Expand(rows, sizes)

rules:
  - id: rotary-embedding
    why: This is a RotaryEmbedding of [batch, heads, sequence, size].
    fidelity: rounding
    opset: ">=23"
    for:
      - {rotated: rotated_halves, interleaved: 0}
      - {rotated: rotated_neighbours, interleaved: 1}
    match: y = $rotated(x, cos, sin)
    let:
      axis: heads_axis(cos, sin)
    rewrite: |
      tables = [cache(t, y.shape[0], y, axis, $interleaved) for t in [cos, sin]]
      heads_at_1(RotaryEmbedding(whole_heads(x, y, axis), *tables, interleaved=$interleaved), axis)
    examples:
      - given: |
          (float[B,2,S,4] x, float[S,2] angles) => (float[B,2,S,4] y) {
            both = Concat<axis=-1>(angles, angles)
            cos = Cos(both)
            sin = Sin(both)
            low, high = Split<axis=-1, num_outputs=2>(x)
            n = Neg(high)
            turned = Concat<axis=-1>(n, low)
            a = Mul(x, cos)
            b = Mul(turned, sin)
            y = Add(a, b)
          }
        becomes: RotaryEmbedding(Expand?(x, _), _, _)
      - why: The sequence comes before the heads, and the tables have one angle for each pair.
        given: |
          (float[B,S,3,4] x, float[S,1,2] cos, float[S,1,2] sin) => (float[B,S,3,4] y) {
            low, high = Split<axis=-1, num_outputs=2>(x)
            a = Mul(low, cos)  b = Mul(high, sin)  first = Sub(a, b)
            c = Mul(high, cos)  d = Mul(low, sin)  second = Add(c, d)
            y = Concat<axis=-1>(first, second)
          }
        becomes: y = Transpose(RotaryEmbedding(Transpose(x, **_), _, _), perm=[0, 2, 1, 3])
      - why: The pairs are neighbours.
        given: |
          (float[B,2,3,4] x, float[3,2,1] angles) => (float[B,2,3,4] y)
          <int64[1] zero = {0}, int64[1] one = {1}, int64[1] two = {2}, int64[1] last = {-1},
           int64[1] end = {4}, int64[3] twice = {1, 1, 2}, int64[4] s = {0, 0, 0, 4}> {
            wide = Tile(angles, twice)  both = Flatten(wide)  cos = Cos(both)  sin = Sin(both)
            even = Slice(x, zero, end, last, two)  odd = Slice(x, one, end, last, two)
            n = Neg(odd)  first = Unsqueeze(n, last)  second = Unsqueeze(even, last)
            pairs = Concat<axis=-1>(first, second)  turned = Reshape(pairs, s)
            a = Mul(x, cos)  b = Mul(turned, sin)  y = Add(a, b)
          }
        becomes: RotaryEmbedding(x, _, _, interleaved=1)
      - why: The pairs are neighbours, but the angles are laid out for halves.
        given: |
          (float[B,2,3,4] x, float[3,1,2] angles) => (float[B,2,3,4] y)
          <int64[1] zero = {0}, int64[1] one = {1}, int64[1] two = {2}, int64[1] last = {-1},
           int64[1] end = {4}, int64[3] twice = {1, 2, 1}, int64[4] s = {0, 0, 0, 4}> {
            wide = Tile(angles, twice)  both = Flatten(wide)  cos = Cos(both)  sin = Sin(both)
            even = Slice(x, zero, end, last, two)  odd = Slice(x, one, end, last, two)
            n = Neg(odd)  first = Unsqueeze(n, last)  second = Unsqueeze(even, last)
            pairs = Concat<axis=-1>(first, second)  turned = Reshape(pairs, s)
            a = Mul(x, cos)  b = Mul(turned, sin)  y = Add(a, b)
          }
        unchanged: true
      - why: Nothing says that the halves of these tables are the same.
        given: |
          (float[B,2,S,4] x, float[S,4] cos, float[S,4] sin) => (float[B,2,S,4] y) {
            low, high = Split<axis=-1, num_outputs=2>(x)
            n = Neg(high)
            turned = Concat<axis=-1>(n, low)
            a = Mul(x, cos)
            b = Mul(turned, sin)
            y = Add(a, b)
          }
        unchanged: true

  - id: rotary-partial
    why: The op can rotate the first part of each head, and pass the rest.
    opset: ">=23"
    match: |
      first, rest = Split(x, axis=3, split=[size, _], **_)
      whole = Transpose?(first, perm=p)
      rotated = RotaryEmbedding(whole, cos, sin, positions?, interleaved=pairs)
      Concat(Transpose?(rotated, perm=q), rest, axis=3)
    where: is_part_of_heads(x, size, p, q)
    rewrite: |
      axis = 1 if p is none else 2
      heads_at_1(RotaryEmbedding(heads_at_1(x, axis), cos, sin, positions, interleaved=pairs,
                                 rotary_embedding_dim=size), axis)
    examples:
      - given: |
          (float[B,2,S,6] x, float[B,S,1] cos, float[B,S,1] sin) => (float[B,2,S,6] y)
          <int64[2] s = {2, 4}> {
            first, rest = Split<axis=-1>(x, s)
            r = RotaryEmbedding(first, cos, sin)
            y = Concat<axis=-1>(r, rest)
          }
        becomes: RotaryEmbedding(x, cos, sin, rotary_embedding_dim=2)
      - given: |
          (float[B,2,S,6] x, float[B,S,1] cos, float[B,S,1] sin) => (float[B,2,S,6] y)
          <int64[2] s = {4, 2}> {
            rest, last = Split<axis=-1>(x, s)
            r = RotaryEmbedding(last, cos, sin)
            y = Concat<axis=-1>(rest, r)
          }
        unchanged: true

  - id: rotary-before-heads
    why: The op can find the heads in [batch, sequence, hidden] by itself, and so can an Attention.
    opset: ">=23"
    match: |
      heads = Reshape(x, _, **_)
      whole = Expand?(Transpose(heads, perm=[0, 2, 1, 3]), sizes)
      RotaryEmbedding(whole, *tables, num_heads=_, **attrs)
    where:
      - static(heads.shape[2:]) and x.shape == heads.shape[:2] + [prod(heads.shape[2:])]
      - sizes is none or (sizes.shape == [4] and sizes.value[1::2] == [1, 1])
      - min(heads.shape[2:]) > 0
    rewrite: |
      rows = Expand(x, Gather(sizes, [0, 2, 3])) if sizes else x
      rotated = RotaryEmbedding(rows, *tables, num_heads=heads.shape[2], **attrs)
      Transpose(Reshape(rotated, shape=[0, 0] + heads.shape[2:]), perm=[0, 2, 1, 3])
    examples:
      - given: |
          (float[B,S,8] x, float[B,S,2] cos, float[B,S,2] sin) => (float[B,2,S,4] y)
          <int64[4] s = {0, 0, 2, 4}> {
            r = Reshape(x, s)
            t = Transpose<perm=[0,2,1,3]>(r)
            y = RotaryEmbedding(t, cos, sin)
          }
        becomes: Transpose(Reshape(RotaryEmbedding(x, cos, sin, num_heads=2), _), perm=[0, 2, 1, 3])
      - given: |
          (float[B,2,8] x, float[B,2,2] cos, float[B,2,2] sin) => (float[B,2,2,4] y)
          <int64[4] s = {0, 0, 2, 4}> {
            r = Reshape(x, s)
            y = RotaryEmbedding(r, cos, sin)
          }
        unchanged: true
