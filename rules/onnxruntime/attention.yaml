# Attention, as ONNX Runtime's own ops. They give [batch, sequence, hidden], so the first two rules
# match up to where the heads are joined. The third takes what they leave, and `heads.yaml` goes on
# from there.
version: 1
use:
  - builtin:common/attention-operands.yaml
  - builtin:onnxruntime/matmul.yaml
  - builtin:onnxruntime/release.yaml

patterns:
  # A single head needs no Transpose, and the default rules have taken it away.
  heads_joined(x):
    match: y = Reshaping(Transpose?(x, perm=p), *_, **_)
    where:
      - p == [0, 2, 1, 3] or (p is none and x.shape[1] == 1)
      - x.rank == 4 and y.shape == [x.shape[0], x.shape[2], x.shape[1] * x.shape[3]]

  # Softmax(scale * q * keys + mask) * v, on [batch, heads, sequence, size].
  attended(q, keys, v, times, over, mask, hidden, shown, fill, zero):
    match: |
      y = MatMul(guarded(softmax(logits(q, keys, times, over, mask, hidden, shown, fill)), zero), v)
    where:
      # Earlier releases broadcast no bias.
      - runs_from("1.20")
      - is_usual_float(q) and q.dtype == v.dtype and y.rank == v.rank == 4
      - static(v.shape[3]) and v.shape[3] > 0 and y.shape[1] == q.shape[1]
      # Release 1.26 crashes on an empty batch.
      - empty_only_with_inputs(y.shape[::2]) and not provable(v.shape[2] == 0)
      - not any(is_quantized(each) for each in [q, keys, v])

  # [batch, sequence, hidden], perhaps with a bias, as [batch, sequence, heads, size].
  cut_into_heads(x, b):
    match: y = Reshape(Add?(x, b), _, **_)
    where:
      - x.rank == 3 and y.rank == 4 and x.shape == y.shape[:2] + [prod(y.shape[2:])]
      - b is none or (const(b) and b.shape == x.shape[2:] and x is not integer_product())
  given_keys():
    match: Scale?(Transpose(Scale?(Cast?(x, **_), _), **_), _)
    where: is_input(x)
  given_values():
    match: Cast?(x, **_)
    where: is_input(x)

functions:
  # The ops broadcast it along batch and heads, but not along queries or keys. Release 1.20 silently
  # misreads one that has a batch and a single head.
  attention_bias(added, heads, sizes): |
    has_batch = added is not none and not provable(padded(added.shape, 4)[0] == 1)
    needed = [heads] + sizes if has_batch and onnxruntime < "1.21" else sizes
    is_whole = added is none or provable(added.rank == 4 and added.shape[-len(needed):] == needed)
    added if is_whole else Expand(added, padded(needed, 4))
  bias_or_zeros(b, x): b or tensor([0] * x.shape[-1], x.dtype)
  # Whether the keys and values come from a cache or go to one. That is too long to be copied in
  # every step, so the op refuses a run in which the two differ in shape.
  are_cached(q, keys, v): |
    pairs = [[keys.shape[0], v.shape[0]], [keys.shape[3], v.shape[2]]]
    (all(provable(a == b) or not (static(a) or static(b)) for a, b in pairs)
     and ((keys is read_from_cache() and v is read_from_cache())
          or (keys is given_keys() and v is given_values() and not is_input(q))
          or (all(provable(a == b) for a, b in pairs) and use_count(v) > 1)))
  # With no keys, release 1.26 multiplies what its buffer held before by 0, which may give NaN.
  zero_without_keys(result, q, keys, v): >
    result if has_keys(q, keys, v) or onnxruntime >= "1.32"
    else Where(Greater(v.shape[2], tensor(0, int64)), result, 0)
  # Attention reads its weights once for each item of the batch, and a MatMul once in all. That
  # costs more than the copies that it saves when they are far larger than a core's cache.
  reads_little(x, w): prod(w.shape) <= 2 ** 19 or provable(x.shape[0] == 1)

rules:
  - id: ort-attention
    why: One op projects and attends. With a mask or large weights, MatMuls do the projecting.
    fidelity: rounding
    match: |
      q, k, v = Split(heads_first(cut_into_heads(MatMul(x, w), b)), _?, axis=1, **_)
      keys = Transpose(k, perm=[0, 1, 3, 2])
      y = heads_joined(attended(q, keys, v, times, over, mask, hidden, shown, fill, zero))
    let:
      width: w.shape[1] // 3
    where:
      - const(w) and w.rank == 2 and prod(w.shape) > 0
      - x.shape[1] == y.shape[1] and q.shape[3] * q.shape[1] == width
      - q.shape[1] == k.shape[1] == v.shape[1] and zero is none
    rewrite: |
      rows = stretched(x, y.shape[0], y.shape[1])
      added = attention_bias(as_added(mask, hidden, shown, fill), q.shape[1], [x.shape[1]] * 2)
      # The runtime's `quantize_dynamic` silently drops the bias of an Attention.
      (com.microsoft.Attention(rows, w, bias_or_zeros(b, w),
                               num_heads=q.shape[1], scale=scale_from(times, over))
       if added is none and reads_little(x, w) else
       com.microsoft.MultiHeadAttention(
           *[MatMul(rows, Slice(w, starts=[start], ends=[start + width], axes=[1]))
             for start in [0, width, 2 * width]],
           b, none, added, num_heads=q.shape[1], scale=scale_from(times, over)))
    imports: {com.microsoft: 1}
    examples:
      - given: |
          (float[B,3,1] x, float[B,1,1,3] mask) => (float[B,3,2] y)
          <float[1,6] w = {1, 2, -1, 0.5, 3, 4}, float[6] b = {1, 0, 2, 1, 0, 3}, float two = {2},
           int64[4] cut = {0, 0, 6, 1}, int64[3] join = {0, 0, 2}> {
            p = MatMul(x, w)  a = Add(p, b)  r = Reshape(a, cut)  t = Transpose<perm=[0,2,1,3]>(r)
            q, k, v = Split<axis=1, num_outputs=3>(t)
            keys = Transpose<perm=[0,1,3,2]>(k)
            qk = MatMul(q, keys)  s = Div(qk, two)  m = Add(s, mask)  weights = Softmax(m)
            o = MatMul(weights, v)  back = Transpose<perm=[0,2,1,3]>(o)  y = Reshape(back, join)
          }
        becomes: com.microsoft.MultiHeadAttention(_, _, _, _, none, Expand(mask, _), scale=0.5, **_)
      - why: The heads are joined without being moved back.
        given: |
          (float[B,3,1] x) => (float[B,3,2] y)
          <float[1,6] w = {1, 2, -1, 0.5, 3, 4}, int64[4] cut = {0, 0, 6, 1},
           int64[3] join = {0, 3, 2}> {
            p = MatMul(x, w)  r = Reshape(p, cut)  t = Transpose<perm=[0,2,1,3]>(r)
            q, k, v = Split<axis=1, num_outputs=3>(t)
            keys = Transpose<perm=[0,1,3,2]>(k)
            qk = MatMul(q, keys)  weights = Softmax(qk)
            o = MatMul(weights, v)  y = Reshape(o, join)
          }
        unchanged: true
      - why: One head needs no Transpose back.
        given: |
          (float[B,S,1] x) => (float[B,S,2] y)
          <float[1,6] w = {1, 2, -1, 0.5, 3, 4}, float[6] b = {1, 0, 2, 1, 0, 3},
           int64[4] cut = {0, 0, 3, 2}, int64[1] one = {1}> {
            p = MatMul(x, w)  a = Add(p, b)  r = Reshape(a, cut)  t = Transpose<perm=[0,2,1,3]>(r)
            q, k, v = Split<axis=1, num_outputs=3>(t)
            keys = Transpose<perm=[0,1,3,2]>(k)
            qk = MatMul(q, keys)  weights = Softmax(qk)
            o = MatMul(weights, v)  y = Squeeze(o, one)
          }
        becomes: com.microsoft.Attention(x, _, _, num_heads=1, scale=1)
      - why: Queries and keys have changed places.
        given: |
          (float[B,S,1] x) => (float[B,S,2] y)
          <float[1,6] w = {1, 2, -1, 0.5, 3, 4}, int64[4] cut = {0, 0, 3, 2}, int64[1] one = {1}> {
            p = MatMul(x, w)  r = Reshape(p, cut)  t = Transpose<perm=[0,2,1,3]>(r)
            k, q, v = Split<axis=1, num_outputs=3>(t)
            keys = Transpose<perm=[0,1,3,2]>(k)
            qk = MatMul(q, keys)  weights = Softmax(qk)  o = MatMul(weights, v)  y = Squeeze(o, one)
          }
        unchanged: true

  - id: ort-attention-of-rows
    why: One op adds the biases, cuts into heads, and attends.
    fidelity: rounding
    match: |
      queries = heads_first(cut_into_heads(q, bq))
      keys = Transpose(cut_into_heads(k, bk), perm=[0, 2, 3, 1])
      values = heads_first(cut_into_heads(v, bv))
      y = heads_joined(attended(queries, keys, values, times, over, mask, hidden, shown, fill,
                                zero))
    where:
      - queries.shape[1] == keys.shape[1] == values.shape[1]
      - zero is none and not is_exposed(keys, fill)
    rewrite: |
      bias = (bq or bk or bv) and Concat(*[bias_or_zeros(b, x)
                                           for x, b in zip([q, k, v], [bq, bk, bv])], axis=0)
      added = as_added(mask, hidden, shown, fill)
      lengths = [y.shape[1], v.shape[1], v.shape[1]]
      result = com.microsoft.MultiHeadAttention(
          *[stretched(x, y.shape[0], length) for x, length in zip([q, k, v], lengths)],
          bias, none, attention_bias(added, queries.shape[1], lengths[:2]),
          num_heads=queries.shape[1], scale=scale_from(times, over))
      zero_without_keys(result, queries, keys, values)
    imports: {com.microsoft: 1}
    examples:
      - given: |
          (float[2,S,2] q, float[2,3,2] k, float[2,3,4] v) => (float[2,S,4] y)
          <float[2] b = {1, 2}, int64[4] cut = {0, 0, 2, -1}, int64[3] join = {0, 0, 4}> {
            qb = Add(q, b)  qr = Reshape(qb, cut)  qt = Transpose<perm=[0,2,1,3]>(qr)
            kr = Reshape(k, cut)  kt = Transpose<perm=[0,2,3,1]>(kr)
            vr = Reshape(v, cut)  vt = Transpose<perm=[0,2,1,3]>(vr)
            qk = MatMul(qt, kt)  weights = Softmax(qk)  o = MatMul(weights, vt)
            back = Transpose<perm=[0,2,1,3]>(o)  y = Reshape(back, join)
          }
        becomes: com.microsoft.MultiHeadAttention(q, k, v, [1, 2, 0, 0, 0, 0, 0, 0], **_)
      - why: The first Reshape moves elements from one position to the next.
        given: |
          (float[1,2,4] x) => (float[1,4,2] y)
          <int64[4] cut = {1, 4, 2, 1}, int64[3] join = {1, 4, 2}> {
            qr = Reshape(x, cut)  qt = Transpose<perm=[0,2,1,3]>(qr)
            kr = Reshape(x, cut)  kt = Transpose<perm=[0,2,3,1]>(kr)
            qk = MatMul(qt, kt)  weights = Softmax(qk)  o = MatMul(weights, qt)
            back = Transpose<perm=[0,2,1,3]>(o)  y = Reshape(back, join)
          }
        unchanged: true
      - why: The scores are divided, and some are hidden.
        given: |
          (float[1,2,4] q, float[1,2,1] x) => (float[1,2,4] y)
          <int64[4] s = {1, 2, 2, 2}, int64[3] t = {1, 2, 4}, float c = {4}, float low = {-inf},
           bool[2,2] seen = {1, 0, 1, 1}, float[1,4] wk = {1, 2, -1, 0.5}> {
            k = MatMul(x, wk)
            qh = Reshape(q, s)  qt = Transpose<perm=[0,2,1,3]>(qh)
            kh = Reshape(k, s)  kt = Transpose<perm=[0,2,3,1]>(kh)
            vh = Reshape(q, s)  vt = Transpose<perm=[0,2,1,3]>(vh)
            p = MatMul(qt, kt)  d = Div(p, c)  m = Where(seen, d, low)  w = Softmax(m)
            a = MatMul(w, vt)  at = Transpose<perm=[0,2,1,3]>(a)  y = Reshape(at, t)
          }
        becomes: com.microsoft.MultiHeadAttention(*_, num_heads=2, scale=0.25)

  - id: ort-attention-of-heads
    why: The same op takes keys and values that are in heads already, as in a cache.
    fidelity: rounding
    match: |
      y = attended(scaled(q, q_times, q_over), keys, v, times, over, mask, hidden, shown, fill,
                   zero)
    let:
      scale: scale_from(times, over) * scale_from(q_times, q_over)
      heads: y.shape[1]
      length: length_of(y, q, v)
      is_cached: are_cached(q, keys, v) and not is_exposed(keys, fill)
      is_shared: is_cached and not provable(keys.shape[0] == y.shape[0])
    where: q.shape[3] == v.shape[3] and is_scale(scale)
    rewrite: |
      k, values = [x if is_cached else stretched(x, y.shape[0], v.shape[2])
                   for x in [key_heads(keys, hidden, shown, fill), v]]
      added = as_added(mask, hidden, shown, fill)
      span = keys.shape[3] if is_cached else v.shape[2]
      batch = (none if not is_shared else batch_of(q) if provable(q.shape[0] == y.shape[0]) else
               Max(batch_of(q), batch_of(k), padded(added.shape, 4)[:1] if added else [1]))
      queries = (joined(swapped(as_sequence(q, batch, length, k))) if is_shared else
                 stretched(joined(swapped(q)), y.shape[0], length))
      bias = (attention_bias(as_sequence(added, batch, length, k), heads, [1, span])
              if added and is_shared else attention_bias(added, heads, [length, span]))
      result = com.microsoft.MultiHeadAttention(queries, all_heads(k, heads),
                                                all_heads(values, heads), none, none, bias,
                                                num_heads=heads, scale=scale)
      safe = nan_as_zero(result) if zero else zero_without_keys(result, q, keys, v)
      (as_batch(safe, batch, length, heads, v.shape[3]) if is_shared
       else swapped(Reshape(safe, [0, 0, heads, v.shape[3]])))
    imports: {com.microsoft: 1}
    examples:
      - given: |
          (float[B,2,S,4] q, float[B,2,4,T] k, float[B,2,T,4] v, float[2,S,T] mask) =>
          (float[B,S,8] y) <int64[3] join = {0, 0, 8}> {
            qk = MatMul(q, k)  m = Add(qk, mask)  weights = Softmax(m)
            o = MatMul(weights, v)  back = Transpose<perm=[0,2,1,3]>(o)  y = Reshape(back, join)
          }
        becomes: com.microsoft.MultiHeadAttention(_, _, Expand?(v, _), none, none, _, **_)
      - why: One batch of keys serves every batch of queries.
        given: |
          (float[B,2,S,4] q, float[1,2,4,T] k, float[1,2,T,4] v) => (float[B,S,8] y)
          <int64[3] join = {0, 0, 8}> {
            qk = MatMul(q, k)  weights = Softmax(qk)
            o = MatMul(weights, v)  back = Transpose<perm=[0,2,1,3]>(o)  y = Reshape(back, join)
          }
        becomes: com.microsoft.MultiHeadAttention(_, Expand(_, _), Expand(v, _), **_)
      - why: So does one item of a cache, which is not copied.
        given: |
          (float[B,2,S,4] x, float[1,2,3,4] k, float[1,2,3,4] v, float[B,1,1,3] mask) =>
          (float[B,2,S,4] y) {
            q = Neg(x)  keys = Transpose<perm=[0,1,3,2]>(k)
            qk = MatMul(q, keys)  m = Add(qk, mask)  weights = Softmax(m)  y = MatMul(weights, v)
          }
        becomes: com.microsoft.MultiHeadAttention(_, Transpose(_, **_), v, none, none, _, **_)
      - why: There may be no detections.
        given: |
          (float[1,2,5,4] x, bool[5] kept) => (float[1,?,8] y) <int64[3] join = {0, 0, 8}> {
            q = Compress<axis=2>(x, kept)  keys = Transpose<perm=[0,1,3,2]>(x)
            qk = MatMul(q, keys)  weights = Softmax(qk)
            o = MatMul(weights, x)  back = Transpose<perm=[0,2,1,3]>(o)  y = Reshape(back, join)
          }
        unchanged: true

  - id: ort-attention-in-float32
    why: A fused op has one element type, and this mask may not fit into float16.
    fidelity: rounding
    match: mixed(q, keys, v, times, over, mask, zero)
    where: runs_from("1.20")
    rewrite: in_float32(q, keys, v, times, over, mask, zero)
    examples:
      - given: |
          (float16[1,2,3,3] x, float[3] mask) => (float16[1,2,3,3] y) {
            p = MatMul(x, x)  s = Cast<to=1>(p)  m = Add(s, mask)  w = Softmax(m)
            h = Cast<to=10>(w)  y = MatMul(h, x)
          }
        becomes: Cast(MatMul(Softmax(MatMul(_, _) + mask), _), to=float16)
      - why: The mask is float16 too.
        given: |
          (float16[1,2,3,3] x, float16[3] mask) => (float16[1,2,3,3] y) {
            p = MatMul(x, x)  m = Add(p, mask)  s = Cast<to=1>(m)  w = Softmax(s)
            h = Cast<to=10>(w)  y = MatMul(h, x)
          }
        unchanged: true

  - id: ort-nan-guard-last
    why: A row of NaN among the weights gives one among the results, so the guard can wait for those.
    fidelity: rounding
    match: |
      weights = softmax(_)
      y = Reshape(heads_first(MatMul(nan_as_zero(weights), v)), target, **attrs)
    where: y.rank == 3 and is_usual_float(y)
    rewrite: |
      nan_as_zero(Reshape(Transpose(MatMul(weights, v), perm=[0, 2, 1, 3]), target, **attrs))
    examples:
      - given: |
          (float[B,2,S,T] s, float[B,2,T,4] v) => (float[B,S,8] y)
          <int64[3] join = {0, 0, 8}, float zero = {0}> {
            w = Softmax(s)  nan = IsNaN(w)  safe = Where(nan, zero, w)
            o = MatMul(safe, v)  back = Transpose<perm=[0,2,1,3]>(o)  y = Reshape(back, join)
          }
        becomes: nan_as_zero(heads_joined(MatMul(Softmax(s), v)))
      - why: A column of NaN would spoil every row.
        given: |
          (float[B,2,S,T] s, float[B,2,T,4] v) => (float[B,S,8] y)
          <int64[3] join = {0, 0, 8}, float zero = {0}> {
            w = Softmax<axis=2>(s)  nan = IsNaN(w)  safe = Where(nan, zero, w)
            o = MatMul(safe, v)  back = Transpose<perm=[0,2,1,3]>(o)  y = Reshape(back, join)
          }
        unchanged: true

  - id: ort-gemm-of-heads
    why: The heads are joined and flattened in one Reshape, which hides where the attention ends.
    fidelity: rounding
    match: |
      heads = heads_first(MatMul(_, _))
      y = Reshape(Gemm(Reshape(heads, _, **_), w, b?), _, **_)
    where:
      - is_usual_float(heads) and static(w.shape, heads.shape[2:])
      - w.shape[0] == heads.shape[2] * heads.shape[3] > 0
      - y.shape == heads.shape[:2] + w.shape[1:] and (b is none or b.rank <= 1)
    rewrite: |
      product = MatMul(joined(heads), w)
      product + b if b else product
    examples:
      - given: |
          (float[2,2,3,3] p, float[2,2,3,2] v, float[4,5] w, float[5] b) => (float[2,3,5] y)
          <int64[2] flat = {-1, 4}, int64[3] s = {2, 3, 5}> {
            o = MatMul(p, v)  back = Transpose<perm=[0,2,1,3]>(o)
            rows = Reshape(back, flat)  g = Gemm(rows, w, b)  y = Reshape(g, s)
          }
        becomes: MatMul(heads_joined(_), w) + b
      - why: Each head is a row of its own.
        given: |
          (float[2,2,3,3] p, float[2,2,3,2] v, float[2,5] w) => (float[2,3,10] y)
          <int64[2] flat = {-1, 2}, int64[3] s = {2, 3, 10}> {
            o = MatMul(p, v)  back = Transpose<perm=[0,2,1,3]>(o)
            rows = Reshape(back, flat)  g = Gemm(rows, w)  y = Reshape(g, s)
          }
        unchanged: true
