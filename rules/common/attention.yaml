# Attention. The first rule finds the bare op on [batch, heads, sequence, size], and each of the
# others moves one thing around it inside.
version: 1
use: builtin:definitions.yaml

ops:
  Moving: [Transpose, Reshape]

patterns:
  # The mask is added, or it says where a number that no score can move takes the score's place.
  masked(scores, mask, hidden, shown, fill):
    match: scores + mask | Where(hidden, fill, scores) | Where(shown, scores, fill) | scores
    where: fill is none or (is_scalar(fill, scores) and number(fill) <= -1e38)
  softmax(x): Softmax(x, axis=3) | Cast(Softmax(Cast(x, to=float32), axis=3), to=float16)
  # PyTorch's exporters give a row that is masked all along zeros for weights.
  nan_as_zero(x): Where(IsNaN(x), 0, x)
  heads_first(x): Transpose(x, perm=[0, 2, 1, 3])
  # Each head of x, several times in its place. x may have a 1 after the heads.
  grouped(x):
    match: y = repeated(x, _) | Gather(x, indices=i, axis=1) | Expand(x, _)
    where:
      - x.shape[0] == y.shape[0] and x.shape[-2:] == y.shape[2:] and y.shape[1] > x.shape[1] > 0
      - y.shape[1] % x.shape[1] == 0 and (x.rank == 4 or (x.rank == 5 and x.shape[2] == 1))
      - i is none or i == [head * x.shape[1] // len(i) for head in range(len(i))]

functions:
  factor(scaled, c): number(c) if made_by(scaled) == "Mul" else 1 / number(c)
  # ONNX Runtime refuses any other scale.
  is_scale(value): 1e-30 < value < 1e30
  scale_of(scale, q): q.shape[3] ** -0.5 if scale is none else scale
  # ONNX Runtime does not broadcast a mask along its last two axes, and its releases differ on what
  # the first of three means.
  full(mask, sizes): |
    whole = mask if provable(mask.shape[-2:] == sizes) else Expand(mask, sizes)
    Unsqueeze(whole, axes=[0]) if mask.rank == 3 else whole
  ungrouped(x): Squeeze(x, axes=[2]) if x.rank == 5 else x
  # ONNX Runtime 1.24 misreads grouped float16 heads once they are joined.
  can_join(q, q_heads, kv_heads): q.dtype != float16 or q_heads == kv_heads
  joined(heads): Reshape(heads, shape=[0, 0, heads.shape[2] * heads.shape[3]])
  nan_as_zero(x): Where(IsNaN(x), 0, x)

rules:
  - id: attention
    why: Softmax(q * k + mask) * v is an Attention.
    fidelity: rounding
    opset: ">=23"
    match: |
      scores = Scale?(MatMul(q, keys), c)
      logits = masked(scores, mask, hidden, shown, fill)
      weights = softmax(logits)
      guarded = nan_as_zero(weights)
      MatMul(guarded | weights, v)
    let:
      scale: factor(scores, c) if c else 1
    where:
      - is_usual_float(q) and q.dtype == v.dtype and q.rank == keys.rank == v.rank == 4
      - static(q.shape[1], q.shape[3], v.shape[3]) and min(q.shape[1], q.shape[3], v.shape[3]) > 0
      - q.shape[0] == keys.shape[0] == v.shape[0] and keys.shape[3] == v.shape[2]
      - keys.shape[1] == v.shape[1] and v.shape[1] in [q.shape[1], 1]
      - (c is none or is_scalar(c, q)) and is_scale(scale)
      - logits.rank == 4 and logits.shape[:3] == q.shape[:3]
    rewrite: |
      added = Where(hidden, fill, 0) if hidden else Where(shown, 0, fill) if shown else mask
      k = Transpose(keys, perm=[0, 1, 3, 2])
      result = Attention(q, k, v, added and full(added, [q.shape[2], v.shape[2]]), scale=scale)
      nan_as_zero(result) if guarded else result
    examples:
      - given: |
          (float[B,2,S,4] q, float[B,2,4,T] k, float[B,2,T,3] v, float[B,1,1,T] mask) =>
          (float[B,2,S,3] y)
          <float two = {2}> {
            p = MatMul(q, k)
            s = Div(p, two)
            m = Add(s, mask)
            w = Softmax(m)
            y = MatMul(w, v)
          }
        becomes: Attention(q, Transpose(k, **_), v, Expand(mask, _), scale=0.5)
      - given: |
          (float[B,2,S,4] q, float[B,1,4,T] k, float[B,1,T,3] v, bool[S,T] hidden) =>
          (float[B,2,S,3] y)
          <float fill = {-inf}, float zero = {0}> {
            p = MatMul(q, k)
            m = Where(hidden, fill, p)
            w = Softmax(m)
            nan = IsNaN(w)
            safe = Where(nan, zero, w)
            y = MatMul(safe, v)
          }
        becomes: nan_as_zero(Attention(q, _, v, Where(hidden, -inf, 0), scale=1))
      - why: The mask has one matrix for each head.
        given: |
          (float[B,2,3,4] q, float[B,2,4,3] k, float[B,2,3,4] v, float[2,3,3] mask) =>
          (float[B,2,3,4] y) {
            p = MatMul(q, k)
            m = Add(p, mask)
            w = Softmax(m)
            y = MatMul(w, v)
          }
        becomes: Attention(q, _, v, Unsqueeze(mask, axes=[0]), scale=1)
      - why: The Softmax is over the queries.
        given: |
          (float[B,2,3,4] q, float[B,2,4,3] k, float[B,2,3,4] v) => (float[B,2,3,4] y) {
            p = MatMul(q, k)
            w = Softmax<axis=2>(p)
            y = MatMul(w, v)
          }
        unchanged: true
      - why: One batch of keys serves every batch of queries.
        given: |
          (float[B,2,3,4] q, float[1,2,4,3] k, float[1,2,3,4] v) => (float[B,2,3,4] y) {
            p = MatMul(q, k)
            w = Softmax(p)
            y = MatMul(w, v)
          }
        unchanged: true

  - id: attention-scaled-query
    why: The op has a scale of its own.
    fidelity: rounding
    opset: ">=23"
    match: |
      scaled = Scale(q, c)
      Attention(scaled, *others, scale=scale, **attrs)
    let:
      total: scale_of(scale, q) * factor(scaled, c)
    where: q.dtype == float32 and q.rank == 4 and is_scalar(c, q) and is_scale(total)
    rewrite: Attention(q, *others, scale=total, **attrs)
    examples:
      - given: |
          (float[1,2,3,4] q, float[1,2,3,4] k) => (float[1,2,3,4] y) <float c = {4}> {
            s = Div(q, c)
            y = Attention(s, k, k)
          }
        becomes: Attention(q, k, k, scale=0.125)
      - given: |
          (float[1,2,3,4] q, float[1,2,3,4] k) => (float[1,2,3,4] y) <float c = {-4}> {
            s = Div(q, c)
            y = Attention(s, k, k)
          }
        unchanged: true

  - id: attention-scaled-key
    why: The op has a scale of its own.
    fidelity: rounding
    opset: ">=23"
    match: |
      scaled = Scale(k, c)
      Attention(q, Transpose?(scaled, perm=p), v, mask?, scale=scale, **attrs)
    let:
      total: scale_of(scale, q) * factor(scaled, c)
    where: q.dtype == float32 and q.rank == 4 and is_scalar(c, k) and is_scale(total)
    rewrite: Attention(q, k if p is none else Transpose(k, perm=p), v, mask, scale=total, **attrs)
    examples:
      - given: |
          (float[1,2,3,4] q, float[1,2,3,4] k) => (float[1,2,3,4] y) <float c = {4}> {
            s = Mul(k, c)
            y = Attention<scale=0.5>(q, s, k)
          }
        becomes: Attention(q, k, k, scale=2)
      - why: The keys of the past are not scaled.
        given: |
          (float[1,2,3,4] q, float[1,2,3,4] k) =>
          (float[1,2,3,4] y, float[1,2,6,4] ks, float[1,2,6,4] vs)
          <float c = {4}> {
            s = Mul(k, c)
            y, ks, vs = Attention(q, s, k, , k, k)
          }
        unchanged: true

  - id: attention-grouped-heads
    why: The op shares each head of keys and values among its queries by itself.
    opset: ">=23"
    match: Attention(q, grouped(k), grouped(v), mask?, scale=scale, is_causal=causal)
    where: q.rank == 4 and k.shape[1] == v.shape[1]
    rewrite: Attention(q, ungrouped(k), ungrouped(v), mask, scale=scale, is_causal=causal)
    shared: true
    examples:
      - given: |
          (float[B,4,3,2] q, float[B,2,3,2] k) => (float[B,4,3,2] y)
          <int64[1] a = {2}, int64[5] e = {1, 2, 2, 3, 2}, int64[4] s = {0, 4, 3, 2}> {
            u = Unsqueeze(k, a)
            w = Expand(u, e)
            r = Reshape(w, s)
            y = Attention(q, r, r)
          }
        becomes: Attention(q, Squeeze(Unsqueeze(k, axes=[2]), axes=[2]), _)
      - why: The heads take turns, where the op has each serve its neighbours.
        given: |
          (float[B,4,3,2] q, float[B,2,3,2] k) => (float[B,4,3,2] y) <int64[4] i = {0, 1, 0, 1}> {
            r = Gather<axis=1>(k, i)
            y = Attention(q, r, r)
          }
        unchanged: true

  - id: attention-cache
    why: The op appends to the keys and values of the past by itself.
    opset: ">=23"
    match: |
      keys = Concat(past_k, k, axis=2)
      values = Concat(past_v, v, axis=2)
      y = Attention(q, keys, values, mask?, scale=scale)
    where:
      - q.rank == 4 and k.shape[2] == v.shape[2] and is_output(keys) and is_output(values)
      # ONNX's inference takes a length that is not fixed for 0.
      - static(past_k.shape[2], k.shape[2])
    rewrite: y, keys, values = Attention(q, k, v, mask, past_k, past_v, scale=scale)
    examples:
      - given: |
          (float[B,2,1,4] q, float[B,2,1,4] k, float[B,2,3,4] pk, float[B,2,3,4] pv) =>
          (float[B,2,1,4] y, float[B,2,4,4] ks, float[B,2,4,4] vs) {
            ks = Concat<axis=2>(pk, k)
            vs = Concat<axis=2>(pv, q)
            y = Attention(q, ks, vs)
          }
        becomes: y, ks, vs = Attention(q, k, q, none, pk, pv)
      - why: With a past, the causal mask starts elsewhere.
        given: |
          (float[B,2,1,4] q, float[B,2,1,4] k, float[B,2,3,4] pk, float[B,2,3,4] pv) =>
          (float[B,2,1,4] y, float[B,2,4,4] ks, float[B,2,4,4] vs) {
            ks = Concat<axis=2>(pk, k)
            vs = Concat<axis=2>(pv, q)
            y = Attention<is_causal=1>(q, ks, vs)
          }
        unchanged: true

  - id: attention-joined-heads
    why: The op can find the heads in [batch, sequence, hidden] by itself, so the Reshapes cancel.
    opset: ">=23"
    match: |
      heads_first(Attention(heads_first(q), heads_first(k), heads_first(v), mask?,
                            scale=scale, is_causal=causal))
    where:
      - static(q.shape[2:], k.shape[2:], v.shape[2:]) and can_join(q, q.shape[2], k.shape[2])
      - q.shape[0] == k.shape[0] == v.shape[0]
    rewrite: |
      result = Attention(joined(q), joined(k), joined(v), mask, scale=scale, is_causal=causal,
                         q_num_heads=q.shape[2], kv_num_heads=k.shape[2])
      Reshape(result, shape=[0, 0, q.shape[2], v.shape[3]])
    examples:
      - given: |
          (float[B,S,4,2] q, float[B,T,2,2] k) => (float[B,S,4,2] y) {
            tq = Transpose<perm=[0,2,1,3]>(q)
            tk = Transpose<perm=[0,2,1,3]>(k)
            a = Attention(tq, tk, tk)
            y = Transpose<perm=[0,2,1,3]>(a)
          }
        becomes: Attention(Reshape(q, [0, 0, 8]), _, _, q_num_heads=4, kv_num_heads=2)
      - given: |
          (float[B,S,4,2] q, float[B,2,T,2] k) => (float[B,S,4,2] y) {
            tq = Transpose<perm=[0,2,1,3]>(q)
            a = Attention(tq, k, k)
            y = Transpose<perm=[0,2,1,3]>(a)
          }
        unchanged: true

  - id: attention-packed-heads
    why: The same, where queries, keys and values are cut into heads together.
    opset: ">=23"
    match: |
      q, k, v = Split(heads_first(x), axis=1, split=heads, **_)
      heads_first(Attention(q, k, v, mask?, scale=scale, is_causal=causal))
    where: static(x.shape[2:], heads) and can_join(q, heads[0], heads[1])
    rewrite: |
      *parts = Split(joined(x), axis=2, split=[count * x.shape[3] for count in heads])
      result = Attention(*parts, mask, scale=scale, is_causal=causal,
                         q_num_heads=heads[0], kv_num_heads=heads[1])
      Reshape(result, shape=[0, 0, heads[0], x.shape[3]])
    examples:
      - given: |
          (float[B,S,6,2] x) => (float[B,S,2,2] y) {
            t = Transpose<perm=[0,2,1,3]>(x)
            q, k, v = Split<axis=1, num_outputs=3>(t)
            a = Attention(q, k, v)
            y = Transpose<perm=[0,2,1,3]>(a)
          }
        becomes: Attention(_, _, _, q_num_heads=2, kv_num_heads=2)
      - given: |
          (float[B,S,6,2] x) => (float[B,S,2,2] y) {
            t = Transpose<perm=[0,2,1,3]>(x)
            q, k, v = Split<axis=1, num_outputs=3>(t)
            a = Attention(k, q, v)
            y = Transpose<perm=[0,2,1,3]>(a)
          }
        unchanged: true

  - id: attention-nan-guard-last
    why: The guard does not care about the layout, and stands between the op and its Transpose.
    opset: ">=23"
    match: Moving(nan_as_zero(x), *target, **attrs)
    where: x is Reshape?(Transpose?(Attention(*_, **_), **_), _)
    rewrite: nan_as_zero(Moving(x, *target, **attrs))
    examples:
      - given: |
          (float[1,2,3,4] q) => (float[1,3,2,4] y) <float zero = {0}> {
            a = Attention(q, q, q)
            nan = IsNaN(a)
            safe = Where(nan, zero, a)
            y = Transpose<perm=[0,2,1,3]>(safe)
          }
        becomes: nan_as_zero(heads_first(Attention(q, q, q)))
      - given: |
          (float[1,2,3,4] a) => (float[1,3,2,4] y) <float zero = {0}> {
            nan = IsNaN(a)
            safe = Where(nan, zero, a)
            y = Transpose<perm=[0,2,1,3]>(safe)
          }
        unchanged: true
