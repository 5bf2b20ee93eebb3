# Rotary position embeddings, as ONNX Runtime's own op. The rules follow those for ONNX's op.
version: 1
use:
  - builtin:common/attention-operands.yaml
  - builtin:common/rotary.yaml
  - builtin:onnxruntime/release.yaml

rules:
  - id: ort-rotary-embedding
    why: This is a RotaryEmbedding of [batch, heads, sequence, size].
    fidelity: rounding
    opset: ">=11"
    for:
      - {rotated: rotated_halves, interleaved: 0}
      - {rotated: rotated_neighbours, interleaved: 1}
    match: y = $rotated(x, cos, sin)
    let:
      axis: heads_axis(cos, sin)
      batch: y.shape[0]
      length: y.shape[3 - axis]
      is_shared: all(provable(padded(t.shape, 4)[0] == 1) for t in [cos, sin])
    where:
      - runs_from("1.20")
      # The op refuses tables with fewer rows than the sequence has.
      - is_shared or empty_only_with_inputs([batch])
    rewrite: |
      rows, columns = [Range(tensor(0, int64), count, 1) for count in [batch, length]]
      # A single position stands for those that count on from it.
      positions = tensor([0], int64) if is_shared else Unsqueeze(rows, axes=[1]) * length + columns
      tables = [Flatten(cache(t, 1 if is_shared else batch, y, axis, $interleaved), axis=2)
                for t in [cos, sin]]
      heads_at_1(com.microsoft.RotaryEmbedding(whole_heads(x, y, axis), positions, *tables,
                                               interleaved=$interleaved), axis)
    imports: {com.microsoft: 1}
    examples:
      - given: |
          (float[B,2,S,4] x, float[S,2] angles) => (float[B,2,S,4] y) {
            both = Concat<axis=-1>(angles, angles)  cos = Cos(both)  sin = Sin(both)
            low, high = Split<axis=-1, num_outputs=2>(x)
            n = Neg(high)  turned = Concat<axis=-1>(n, low)
            a = Mul(x, cos)  b = Mul(turned, sin)  y = Add(a, b)
          }
        becomes: com.microsoft.RotaryEmbedding(x, [0], _, _, interleaved=0)
      - why: Each item of the batch has positions of its own, and the pairs are neighbours.
        given: |
          (float[B,S,3,4] x, float[B,S,1,2] cos, float[B,S,1,2] sin) => (float[B,S,3,4] y)
          <int64 zero = {0}, int64 one = {1}, int64[1] last = {-1},
           int64[5] cut = {0, 0, 0, 2, 2}, int64[4] join = {0, 0, 0, 4}> {
            r = Reshape(x, cut)  even = Gather<axis=4>(r, zero)  odd = Gather<axis=4>(r, one)
            a = Mul(even, cos)  b = Mul(odd, sin)  e = Sub(a, b)  first = Unsqueeze(e, last)
            c = Mul(even, sin)  d = Mul(odd, cos)  o = Add(c, d)  second = Unsqueeze(o, last)
            pairs = Concat<axis=-1>(first, second)  y = Reshape(pairs, join)
          }
        becomes: com.microsoft.RotaryEmbedding(_, _ + Range(*_), _, _, interleaved=1)
      - given: |
          (float[B,2,2,2] x) => (float[B,2,2,2] y)
          <float[2,2] cos = {1, 1, 0.6, 0.6}, float[2,2] sin = {0, 0, 0.8, 0.8}> {
            low, high = Split<axis=-1, num_outputs=2>(x)
            n = Neg(high)  turned = Concat<axis=-1>(n, low)
            a = Mul(x, cos)  b = Mul(turned, sin)  y = Add(a, b)
          }
        becomes: com.microsoft.RotaryEmbedding(x, [0], _, [[0], [~0.8]], interleaved=0)
      - why: The elements of a pair have different angles.
        given: |
          (float[B,2,2,2] x) => (float[B,2,2,2] y)
          <float[2,2] cos = {1, 1, 0.6, 0.8}, float[2,2] sin = {0, 0, 0.8, 0.6}> {
            low, high = Split<axis=-1, num_outputs=2>(x)
            n = Neg(high)  turned = Concat<axis=-1>(n, low)
            a = Mul(x, cos)  b = Mul(turned, sin)  y = Add(a, b)
          }
        unchanged: true

  - id: ort-rotary-partial
    why: The op can rotate the first part of each head, and pass the rest.
    match: |
      first, rest = Split(x, axis=3, split=[size, _], **_)
      rotated = com.microsoft.RotaryEmbedding(Transpose?(first, perm=p), *tables, interleaved=pairs)
      Concat(Transpose?(rotated, perm=q), rest, axis=3)
    let:
      axis: 1 if p is none else 2
    where: is_part_of_heads(x, size, p, q) and static(x.shape[axis]) and x.shape[axis] > 0
    rewrite: |
      heads_at_1(com.microsoft.RotaryEmbedding(heads_at_1(x, axis), *tables, interleaved=pairs,
                                               rotary_embedding_dim=size, num_heads=x.shape[axis]),
                 axis)
    examples:
      - given: |
          <ir_version: 10, opset_import: ["" : 21, "com.microsoft" : 1]>
          g (float[B,2,3,6] x, float[3,1] cos, float[3,1] sin) => (float[B,2,3,6] y)
          <int64[2] s = {2, 4}, int64[1] start = {0}> {
            first, rest = Split<axis=-1>(x, s)
            r = com.microsoft.RotaryEmbedding<interleaved=0>(first, start, cos, sin)
            y = Concat<axis=-1>(r, rest)
          }
        becomes: y = com.microsoft.RotaryEmbedding(x, _, cos, sin, rotary_embedding_dim=2, **_)
      - given: |
          <ir_version: 10, opset_import: ["" : 21, "com.microsoft" : 1]>
          g (float[B,2,3,6] x, float[3,1] cos, float[3,1] sin) => (float[B,2,3,6] y)
          <int64[2] s = {4, 2}, int64[1] start = {0}> {
            rest, last = Split<axis=-1>(x, s)
            r = com.microsoft.RotaryEmbedding<interleaved=0>(last, start, cos, sin)
            y = Concat<axis=-1>(rest, r)
          }
        unchanged: true

  - id: ort-rotary-before-heads
    why: The op can find the heads in [batch, sequence, hidden] by itself, as attention needs them.
    match: |
      com.microsoft.RotaryEmbedding(x, *tables, interleaved=pairs, rotary_embedding_dim=size,
                                    num_heads=_)
    where:
      - x is (heads_first(_) | part_of(heads_first(_)))
      - static(x.shape[1], x.shape[3]) and min(x.shape[1], x.shape[3]) > 0
    rewrite: |
      rows = com.microsoft.RotaryEmbedding(joined(heads_at_1(x, 2)), *tables, interleaved=pairs,
                                           rotary_embedding_dim=size, num_heads=x.shape[1])
      heads_at_1(Reshape(rows, [0, 0, x.shape[1], x.shape[3]]), 2)
    examples:
      - given: |
          <ir_version: 10, opset_import: ["" : 21, "com.microsoft" : 1]>
          g (float[B,3,2,4] x, float[3,2] cos, float[3,2] sin) => (float[B,2,3,4] y)
          <int64[1] start = {0}> {
            t = Transpose<perm=[0,2,1,3]>(x)
            y = com.microsoft.RotaryEmbedding(t, start, cos, sin)
          }
        becomes: y = heads_first(Reshape(com.microsoft.RotaryEmbedding(*_, num_heads=2), _))
      - given: |
          <ir_version: 10, opset_import: ["" : 21, "com.microsoft" : 1]>
          g (float[B,2,3,4] x, float[3,2] cos, float[3,2] sin) => (float[B,2,3,4] y)
          <int64[1] start = {0}> { y = com.microsoft.RotaryEmbedding(x, start, cos, sin) }
        unchanged: true
