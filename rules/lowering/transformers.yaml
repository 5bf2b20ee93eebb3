# All the forms of Attention and RotaryEmbedding. `attention.yaml` has the common ones in fewer
# kinds of ops.
version: 1
use: ["builtin:lowering/attention.yaml", "builtin:lowering/steps.yaml"]

functions:
  after(past, x): Concat(past, x, axis=2) if past else x
  # What a mask adds to the scores. One that is too short hides the keys beyond it.
  bias_from(mask, keys): |
    added = Where(mask, tensor(0, float32), -inf) if mask.dtype == bool else as_type(mask, float32)
    missing = size_of(keys, 2) - size_of(mask, mask.rank - 1)
    (added if provable(mask.shape[-1] == keys.shape[2])
     else Pad(added, missing * ([0] * (2 * mask.rank - 1) + [1]), -inf))
  hiding(hidden, bias): Where(hidden, -inf, bias or tensor(0, float32))

rules:
  - id: attention-as-defined
    why: That is its definition, by which a row that is fully masked gives zeros.
    fidelity: rounding
    opset: ">=23"
    match: |
      y, all_keys?, all_values?, shown? = Attention(
        q, k, v, mask?, past_k?, past_v?, lengths?, scale=scale, is_causal=causal, softcap=cap,
        q_num_heads=q_heads, kv_num_heads=kv_heads, qk_matmul_output_mode=stage,
        left_window_size=left, right_window_size=right, softmax_precision=_)
    where:
      - not supported(y) and is_usual_float(q) and is_usual_float(v)
      - static(q.shape[-1], k.shape[-1], v.shape[-1])
      - q.rank == 3 or static(q.shape[1], k.shape[1])
      - not provable(prod(q.shape + v.shape) == 0) and (scale is none or is_scale(scale))
      - mask is none or (mask.rank >= 2 and (is_float(mask.dtype) or mask.dtype == bool))
    rewrite: |
      queries = in_heads(q, q_heads)
      keys = after(past_k, in_heads(k, kv_heads))
      values = after(past_v, in_heads(v, kv_heads))
      turned = Transpose(one_for_each(widened(keys), queries.shape[1]), perm=[0, 1, 3, 2])
      scores = MatMul(widened(queries) * scale_of(scale, queries), turned)
      capped = Tanh(scores / cap) * cap if cap > 0 else scores

      places = counting(size_of(keys, 2), 0)
      ends = Unsqueeze(lengths, axes=[1, 2, 3]) if lengths else none
      given = bias_from(mask, keys) if mask else none
      unpadded = hiding(Not(Less(places, ends)), given) if ends else given
      count = size_of(queries, 2)
      first = ends - count if ends else size_of(past_k, 2) if past_k else none
      own = counting(count, 1) + first if first else counting(count, 1)
      ahead = 0 if causal else right
      recent = hiding(Less(places, own - left), unpadded) if left >= 0 else unpadded
      bias = hiding(Greater(places, own + ahead if ahead else own), recent) if ahead >= 0 else recent

      logits = capped + bias if bias else capped
      is_seen = shows_a_key(bias, -1) if mask or ends or left >= 0 else none
      weights = Where(is_seen, Softmax(logits), 0) if is_seen else Softmax(logits)
      heads = MatMul(weights, one_for_each(widened(values), queries.shape[1]))
      all_keys = all_keys and keys
      all_values = all_values and values
      shown = shown and as_type([scores, capped, logits, weights][stage], q.dtype)
      y = laid_out_like(as_type(sized_like(heads, queries), q.dtype), q)
    examples:
      - given: |
          (float[1,4,S,4] q, float[1,2,S,4] k, float[1,2,P,4] past) =>
          (float[1,4,S,4] y, float[1,2,?,4] keys, float[1,2,?,4] values) {
            y, keys, values = Attention<is_causal=1, softcap=2.0>(q, k, k, , past, past)
          }
        becomes: Softmax(Tanh(_ / 2) * 2 + Where(Greater(_, _), -inf, 0))
      - given: |
          (float[2,3,4] q, float[2,5,4] k, bool[3,5] mask) => (float[2,3,4] y) {
            y = Attention<q_num_heads=2, kv_num_heads=2>(q, k, k, mask)
          }
        becomes: Where(_, Softmax(_ + Where(mask, 0, -inf)), 0)
      - opset: 25
        given: |
          (float[1,2,5,4] q) => (float[1,2,5,4] y) {
            y = Attention<left_window_size=2, right_window_size=1>(q, q, q)
          }
        becomes: Where(_, Softmax(_ + _), 0)
      - why: The scale depends on the size of a head.
        given: (float[1,2,3,D] q) => (float[1,2,3,D] y) { y = Attention(q, q, q) }
        unchanged: true

  - id: rotary-embedding-of-halves
    why: The pairs can be sorted into two halves, and what is not rotated can be set aside.
    fidelity: rounding
    opset: ">=23"
    match: |
      y = RotaryEmbedding(x, cos, sin, positions?, num_heads=count, interleaved=alternates,
                          rotary_embedding_dim=part)
    let:
      size: x.shape[3] if x.rank == 4 else x.shape[2] // count
      width: part or size
      order: range(0, width, 2) + range(1, width, 2) if alternates else range(width)
    where:
      - not supported(y) and (alternates != 0 or part != 0)
      - static(size) and 0 < width <= size and width % 2 == 0 and not provable(prod(x.shape) == 0)
    rewrite: |
      heads = in_heads(x, count)
      halves = Gather(heads, order, axis=3) if alternates else Slice(heads, [0], [width], [3])
      rotated = RotaryEmbedding(halves, cos, sin, positions)
      front = Gather(rotated, inverse(order), axis=3) if alternates else rotated
      laid_out_like(Concat(front, Slice(heads, [width], [size], [3]), axis=3) if width < size
                    else front, x)
    examples:
      - given: |
          (float[B,S,12] x, float[B,S,2] cos, float[B,S,2] sin) => (float[B,S,12] y) {
            y = RotaryEmbedding<num_heads=2, interleaved=1, rotary_embedding_dim=4>(x, cos, sin)
          }
        becomes: |
          Gather(RotaryEmbedding(Gather(_, [0, 2, 1, 3], axis=3), cos, sin), [0, 2, 1, 3], axis=3)
      - given: |
          (float[B,2,S,4] x, float[B,S,2] cos, float[B,S,2] sin) => (float[B,2,S,4] y) {
            y = RotaryEmbedding(x, cos, sin)
          }
        unchanged: true
