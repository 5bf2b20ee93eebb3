# Rotary position embeddings, as transformers writes them: x * cos + rotate_half(x) * sin.
version: 1
use: builtin:definitions.yaml

ops:
  Wave: [Cos, Sin]

patterns:
  # The op takes one angle for each pair, so the two halves of the last axis must be the same.
  doubled(): computed_twice() | stored_twice()
  computed_twice():
    match: |
      wave = Wave(Concat(angles, angles, axis=-1))
      y = Reshaping?(Cast?(Scale?(wave, factor), **_), *_, **_)
    where: y.shape[-1] == wave.shape[-1] and (factor is none or is_scalar(factor, wave))
  stored_twice():
    match: y = Reshaping?(Gather(table, _, axis=0) | Slice(table, _, _, axes=a) | table, *_, **_)
    let:
      width: table.shape[-1]
      items: elements(table)
    where:
      - const(table) and y.shape[-1] == width and (table.rank >= 2 or y == table)
      - a is none or table.rank - 1 not in a
      - all(items[i::width] == items[i + width // 2::width] for i in range(width // 2))
  rotation(x, cos, sin):
    match: |
      low, high = Split(x, axis=3, split=[half, half], **_)
      x * cos + Concat(-high, low, axis=3) * sin
    where: x.rank == 4 and static(half) and half > 0

functions:
  spans_heads(t, x): t.rank <= 4 and t.shape[-1] == x.shape[3] and padded(t.shape, 4)[1] == 1
  is_table_for(t, x): t is doubled() and spans_heads(t, x)
  # ONNX Runtime does not broadcast it to the result, y.
  cache(t, y): |
    pairs = y.shape[3] // 2
    half = Slice(t, starts=[0], ends=[pairs], axes=[-1])
    Expand(Squeeze(half, axes=[1]) if t.rank == 4 else half, [y.shape[0], y.shape[2], pairs])

rules:
  - id: rotary-embedding
    why: This is a RotaryEmbedding of [batch, heads, sequence, size].
    fidelity: rounding
    opset: ">=23"
    match: y = rotation(x, cos, sin)
    where: is_usual_float(x) and is_table_for(cos, x) and is_table_for(sin, x)
    rewrite: RotaryEmbedding(stretched(x, y.shape[0], y.shape[2]), cache(cos, y), cache(sin, y))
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
      Concat(RotaryEmbedding(first, cos, sin, positions?, interleaved=pairs), rest, axis=3)
    where: x.rank == 4 and static(size, x.shape[3]) and x.shape[3] % 2 == 0
    rewrite: RotaryEmbedding(x, cos, sin, positions, interleaved=pairs, rotary_embedding_dim=size)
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
