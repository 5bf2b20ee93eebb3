# Rotary position embeddings, as ONNX Runtime's own op.
version: 1
use: ["builtin:common/rotary.yaml", "builtin:onnxruntime/release.yaml"]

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
  signed_rotation(x, cos, sin):
    match: |
      low, high = Split(x, axis=3, split=[half, half], **_)
      x * cos + Concat(high, low, axis=3) * sin
    where: x.rank == 4 and static(half) and half > 0

functions:
  # The second half of each row, for each position of each of `count` items of the batch.
  rows_of(t, count, y): |
    half = y.shape[3] // 2
    second = Slice(t, starts=[half], ends=[2 * half], axes=[-1])
    sizes = [count, 1, y.shape[2], half]
    whole = second if provable(padded(second.shape, 4) == sizes) else Expand(second, sizes)
    Reshape(whole, shape=[-1, half])

rules:
  - id: ort-rotary-embedding
    why: This is a RotaryEmbedding of [batch, heads, sequence, size].
    fidelity: rounding
    opset: ">=11"
    match: y = rotation(x, cos, sin) | signed_rotation(x, cos, signed_sin)
    let:
      tables: "[cos, sin or signed_sin]"
      is_shared: all(provable(padded(t.shape, 4)[0] == 1) for t in tables)
    where:
      - runs_from("1.20") and x.dtype == float32 and is_table_for(cos, x)
      - is_table_for(sin, x) if sin else signed_sin is signed() and spans_heads(signed_sin, x)
      # The op refuses tables with fewer rows than the sequence has.
      - is_shared or empty_only_with_inputs(y.shape[:1])
    rewrite: |
      # A single position stands for those that count on from it.
      positions = (tensor([0], int64) if is_shared else
                   Reshape(Range(tensor(0, int64), y.shape[0] * y.shape[2], 1),
                           [y.shape[0], y.shape[2]]))
      com.microsoft.RotaryEmbedding(stretched(x, y.shape[0], y.shape[2]), positions,
                                    *[rows_of(t, 1 if is_shared else y.shape[0], y) for t in tables])
    imports: {com.microsoft: 1}
    examples:
      - given: |
          (float[B,2,S,4] x, float[S,2] angles) => (float[B,2,S,4] y) {
            both = Concat<axis=-1>(angles, angles)  cos = Cos(both)  sin = Sin(both)
            low, high = Split<axis=-1, num_outputs=2>(x)
            n = Neg(high)  turned = Concat<axis=-1>(n, low)
            a = Mul(x, cos)  b = Mul(turned, sin)  y = Add(a, b)
          }
        becomes: com.microsoft.RotaryEmbedding(Expand?(x, _), [0], _, _)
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
        becomes: com.microsoft.RotaryEmbedding(Expand?(x, _), Reshape(Range(*_), _, **_), _, _)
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
