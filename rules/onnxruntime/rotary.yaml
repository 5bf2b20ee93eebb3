# Rotary position embeddings, as ONNX Runtime's own op.
version: 1
use: builtin:common/rotary.yaml

patterns:
  # Sines whose first half `rotation-sign-into-sine` has negated.
  signed():
    match: y = doubled() * signs | stored
    let:
      half: y.shape[-1] // 2
      items: elements(stored)
    where: >
      (const(signs) and signs.value == [-1] * half + [1] * half) if signs else
      (const(stored) and
       all([-e for e in items[i::2 * half]] == items[i + half::2 * half] for i in range(half)))

functions:
  # One row for each position, or for each position of each item of the batch.
  has_rows_for(t, x): >
    t.rank <= 4 and padded(t.shape, 4)[1:] == [1] + x.shape[2:]
    and (padded(t.shape, 4)[0] == 1 or t.shape[0] == x.shape[0])
  second_half(t, half): >
    Reshape(Slice(t, starts=[half], ends=[2 * half], axes=[-1]), shape=[-1, half])

rules:
  - id: ort-rotary-embedding
    why: This is a RotaryEmbedding of [batch, heads, sequence, size].
    fidelity: rounding
    opset: ">=11"
    match: |
      low, high = Split(x, axis=3, split=[half, half], **_)
      x * cos + (Concat(-high, low, axis=3) * sin | Concat(high, low, axis=3) * signed_sin)
    let:
      sines: sin or signed_sin
    where:
      - x.dtype == float32 and x.rank == 4 and static(half) and half > 0
      - has_rows_for(cos, x) and padded(sines.shape, 4) == padded(cos.shape, 4)
      - cos is doubled() and (sin is doubled() if sin else signed_sin is signed())
    rewrite: |
      # A single position stands for those that count on from it.
      positions = (tensor([0], int64) if provable(padded(cos.shape, 4)[0] == 1) else
                   Reshape(Range(tensor(0, int64), x.shape[0] * x.shape[2], 1),
                           [x.shape[0], x.shape[2]]))
      com.microsoft.RotaryEmbedding(x, positions, second_half(cos, half), second_half(sines, half))
    imports: {com.microsoft: 1}
    examples:
      - given: |
          (float[B,2,S,4] x, float[S,2] angles) => (float[B,2,S,4] y) {
            both = Concat<axis=-1>(angles, angles)  cos = Cos(both)  sin = Sin(both)
            low, high = Split<axis=-1, num_outputs=2>(x)
            n = Neg(high)  turned = Concat<axis=-1>(n, low)
            a = Mul(x, cos)  b = Mul(turned, sin)  y = Add(a, b)
          }
        becomes: com.microsoft.RotaryEmbedding(x, [0], _, _)
      - why: Each item of the batch has positions of its own, and the sign is in the sines.
        given: |
          (float[B,2,S,4] x, float[B,1,S,2] angles) => (float[B,2,S,4] y)
          <float[4] signs = {-1, -1, 1, 1}> {
            both = Concat<axis=-1>(angles, angles)  cos = Cos(both)  sin = Sin(both)
            signed = Mul(sin, signs)
            low, high = Split<axis=-1, num_outputs=2>(x)
            turned = Concat<axis=-1>(high, low)
            a = Mul(x, cos)  b = Mul(turned, signed)  y = Add(a, b)
          }
        becomes: com.microsoft.RotaryEmbedding(x, Reshape(Range(*_), _, **_), _, _)
      - given: |
          (float[B,2,2,2] x) => (float[B,2,2,2] y)
          <float[2,2] cos = {1, 1, 0.6, 0.6}, float[2,2] sin = {0, 0, -0.8, 0.8}> {
            low, high = Split<axis=-1, num_outputs=2>(x)
            turned = Concat<axis=-1>(high, low)
            a = Mul(x, cos)  b = Mul(turned, sin)  y = Add(a, b)
          }
        becomes: com.microsoft.RotaryEmbedding(x, [0], _, [[0], [~0.8]])
      - why: Neither the data nor the sines are negated.
        given: |
          (float[B,2,2,2] x) => (float[B,2,2,2] y)
          <float[2,2] cos = {1, 1, 0.6, 0.6}, float[2,2] sin = {0, 0, 0.8, 0.8}> {
            low, high = Split<axis=-1, num_outputs=2>(x)
            turned = Concat<axis=-1>(high, low)
            a = Mul(x, cos)  b = Mul(turned, sin)  y = Add(a, b)
          }
        unchanged: true
