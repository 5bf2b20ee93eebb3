# Attention, for a target that has only MatMul, Softmax and arithmetic.
version: 1
use: builtin:common/attention.yaml

patterns:
  product(): Scale?(MatMul(_, _), _)

functions:
  # [batch, heads, sequence, size], from that or from [batch, sequence, hidden].
  in_heads(x, count): >
    x if x.rank == 4
    else Transpose(Reshape(x, shape=[0, 0, count, x.shape[2] // count]), perm=[0, 2, 1, 3])
  laid_out_like(heads, x): heads if x.rank == 4 else joined(Transpose(heads, perm=[0, 2, 1, 3]))
  # The steps broadcast what the op takes to be equal, so their result has to be told its sizes.
  sized_like(heads, x): >
    heads if provable(heads.shape[:3] == x.shape[:3])
    else Reshape(heads, Concat(Slice(Shape(x), [0], [3]), [heads.shape[3]], axis=0))
  one_for_each(heads, count): >
    heads if heads.shape[1] in [1, count]
    else Gather(heads, [head * heads.shape[1] // count for head in range(count)], axis=1)
  is_past(length): "[[true] * (i + 1) + [false] * (length - i - 1) for i in range(length)]"
  hiding_the_future(length): "[[0] * (i + 1) + [-inf] * (length - i - 1) for i in range(length)]"
  # For each row of a mask, whether any key shows. The runtime takes the lowest number for -inf.
  shows_a_key(mask, axis): Greater(ReduceMax(mask, axes=[axis]), -3.4028234663852886e38)
  # A Softmax of the sum, but with zeros in a row that is masked all along.
  weights_or_zeros(scores, mask): |
    is_seen = shows_a_key(mask, mask.rank - 1)
    Softmax(scores + Where(is_seen, mask, 0)) * Cast(is_seen, to=float32)

rules:
  - id: attention-written-out
    why: That is its definition, by which a row that is fully masked gives zeros.
    fidelity: finite
    opset: ">=23"
    match: |
      y = Attention(q, k, v, mask?, scale=scale, is_causal=causal,
                    q_num_heads=q_heads, kv_num_heads=kv_heads)
    let:
      lengths: "[q.shape[-2], k.shape[-2]]"
    where:
      - not supported(y) and q.dtype == v.dtype == float32
      - static(q.shape[-1], k.shape[-1], v.shape[-1])
      - (q.rank == 3 or static(q.shape[1], k.shape[1])) and k.shape[-2] == v.shape[-2]
      - not provable(prod(q.shape + v.shape) == 0) and (scale is none or is_scale(scale))
      - mask is none or (mask.dtype in [float32, bool] and mask.rank in [2, 4])
      # A mask that is too short is padded, and not broadcast.
      - mask is none or mask.shape[-2:] in [lengths, [1, lengths[1]]]
      # Runtimes differ on where the future starts, unless there is a key for each query.
      - causal == 0 or lengths[0] == lengths[1] <= 512
    rewrite: |
      queries = in_heads(q, q_heads)
      keys, values = [one_for_each(in_heads(x, kv_heads), queries.shape[1]) for x in [k, v]]
      scores = MatMul(queries * scale_of(scale, queries), Transpose(keys, perm=[0, 1, 3, 2]))
      added = Where(mask, tensor(0, float32), -inf) if mask and mask.dtype == bool else mask
      # Not a sum, which is refused for constants that are not finite.
      both = Where(tensor(is_past(lengths[0]), bool), added, -inf) if added and causal else added
      weights = (weights_or_zeros(scores, both) if added else
                 Softmax(scores + hiding_the_future(lengths[0]) if causal else scores))
      laid_out_like(MatMul(weights, values), q)
    examples:
      - given: |
          (float[B,4,2,4] q, float[B,2,2,4] k) => (float[B,4,2,4] y) {
            y = Attention<is_causal=1>(q, k, k)
          }
        becomes: Softmax(MatMul(q * 0.5, _) + [[0, -inf], [0, 0]])
      - given: |
          (float[B,S,4] q, float[B,T,4] k, float[B,T,6] v, float[B,1,S,T] mask) => (float[B,S,6] y) {
            y = Attention<q_num_heads=2, kv_num_heads=2, scale=2.0>(q, k, v, mask)
          }
        becomes: y = Reshape(heads_first(MatMul(Softmax(_ + Where(_, mask, 0)) * _, _)), [0, 0, 6])
      - given: |
          (float[B,1,1,2] q, float[B,1,2,2] k) => (float[B,1,1,2] y) {
            y = Attention<is_causal=1>(q, k, k)
          }
        unchanged: true
      - given: (float[B,2,3,4] q) => (float[B,2,3,4] y) { y = Attention<softcap=2.0>(q, q, q) }
        unchanged: true

  - id: rotary-embedding-written-out
    why: That is its definition.
    fidelity: rounding
    opset: ">=23"
    match: y = RotaryEmbedding(x, cos, sin, positions?, num_heads=count)
    where:
      - not supported(y) and is_usual_float(x) and static(x.shape[-1])
      - not provable(prod(x.shape) == 0)
      - not provable(any(not 0 <= place < cos.shape[0] for place in elements(positions)))
    rewrite: |
      heads = in_heads(x, count)
      low, high = Split(heads, axis=3, split=[cos.shape[-1]] * 2)
      c, s = [Unsqueeze(Gather(t, positions) if positions else t, axes=[1]) for t in [cos, sin]]
      laid_out_like(sized_like(Concat(low * c - high * s, high * c + low * s, axis=3), heads), x)
    examples:
      - given: |
          (float[B,S,8] x, float[B,S,2] cos, float[B,S,2] sin) => (float[B,S,8] y) {
            y = RotaryEmbedding<num_heads=2>(x, cos, sin)
          }
        becomes: y = Reshape(heads_first(Concat(_ - _, _ + _, axis=3)), [0, 0, 8])
      - given: |
          (float[1,2,3,4] x, float[5,2] cos, float[5,2] sin) => (float[1,2,3,4] y)
          <int64[1,3] positions = {4, 0, 2}> { y = RotaryEmbedding(x, cos, sin, positions) }
        becomes: _ * Unsqueeze(Gather(cos, _), axes=[1])
      - given: |
          (float[B,2,S,4] x, float[B,S,2] cos, float[B,S,2] sin) => (float[B,2,S,4] y) {
            y = RotaryEmbedding<interleaved=1>(x, cos, sin)
          }
        unchanged: true
      - why: There is nothing to rotate.
        given: |
          (float[1,1,0,2] x, float[1,0,1] c) => (float[1,1,0,2] y) {
            y = RotaryEmbedding(x, c, c)
          }
        unchanged: true

  - id: nan-guard-from-mask
    why: Finite scores give NaN only in a row that is fully masked, which the mask alone determines.
    fidelity: finite
    opset: ">=13"
    match: |
      scores = product()
      y = nan_as_zero(Softmax(Add?(scores, mask), axis=-1))
    where: not supported(y) and y.dtype == float32 and (mask is none or mask.rank > 0)
    rewrite: weights_or_zeros(scores, mask) if mask else Softmax(scores)
    examples:
      - given: |
          (float[2,3] q, float[3,2] k) => (float[2,2] y)
          <float[2,2] mask = {0, -inf, -inf, -inf}, float zero = {0}> {
            scores = MatMul(q, k)  logits = Add(scores, mask)  w = Softmax(logits)
            nan = IsNaN(w)  y = Where(nan, zero, w)
          }
        becomes: Softmax(MatMul(q, k) + [[0, -inf], [0, 0]]) * [[1], [0]]
      - why: These scores may have a mask in them already.
        given: |
          (float[2,2] scores) => (float[2,2] y) <float zero = {0}> {
            w = Softmax(scores)  nan = IsNaN(w)  y = Where(nan, zero, w)
          }
        unchanged: true
