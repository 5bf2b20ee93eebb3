# Attention. The first rule finds the bare op on [batch, heads, sequence, size], and each of the
# others moves one thing around it inside.
version: 1
use: builtin:common/attention-operands.yaml

ops:
  Moving: [Transpose, Reshape]

functions:
  scale_of(scale, q): q.shape[3] ** -0.5 if scale is none else scale
  # ONNX Runtime 1.24 misreads grouped float16 heads once they are joined.
  can_join(q, q_heads, kv_heads): q.dtype != float16 or q_heads == kv_heads
  # ONNX Runtime does not broadcast a mask along its last two axes, and its releases differ on what
  # the first of three means.
  full(mask, sizes): |
    whole = mask if provable(mask.shape[-2:] == sizes) else Expand(mask, sizes)
    Unsqueeze(whole, axes=[0]) if mask.rank == 3 else whole
  # From release 1.28, the op gives zeros for a row with nothing above the lowest float, and a
  # Softmax gives a mean, or NaN if all is -inf. Adding to a whole row changes no Softmax, so each
  # is raised by a part of its peak, which turns a row of -inf into NaN. In float32 the part is one
  # last digit, so that the mask still drowns the scores. The runtime adds float16 in float32, where
  # it never did.
  raised(mask): |
    peak = ReduceMax(mask, axes=[mask.rank - 1]) if mask.rank > 0 else mask
    is_needless = const(mask) and number(ReduceMin(peak, keepdims=0)) > -256
    mask if provable(is_needless) else mask - (peak * 2 ** -24 if is_wide(mask) else peak)

rules:
  - id: attention
    why: Softmax(q * k + mask) * v is an Attention.
    fidelity: rounding
    opset: ">=23"
    match: |
      y = MatMul(guarded(softmax(logits(q, keys, times, over, mask, hidden, shown, fill)), zero), v)
    let:
      length: v.shape[2]
      rows: length_of(y, q, v)
    where:
      # The op refuses an empty batch, and lets some NaN through that the nodes hid.
      - fusion_requested() and empty_only_with_inputs([y.shape[0], rows])
      - is_usual_float(q) and q.dtype == v.dtype and y.rank == v.rank == 4
      - static(v.shape[3]) and v.shape[3] > 0 and y.shape[1] == q.shape[1]
    rewrite: |
      added = as_added(mask, hidden, shown, fill)
      k = key_heads(keys, hidden, shown, fill)
      count = 1 if provable(keys.shape[1] == v.shape[1] == 1) else q.shape[1]
      operands = [stretched(all_heads(x, count), y.shape[0], length) for x in [k, v]]
      operands = operands + ([full(raised(added), [rows, length])] if added else [])
      # The op also refuses to have no keys. One of zeros gives the same result.
      pads = none if has_keys(q, keys, v) else [0, 1 - min(length, 1)]
      filled = [Pad(x, pads, axes=[axis]) if pads is not none else x
                for x, axis in zip(operands, [2, 2, -1][:len(operands)])]
      result = Attention(stretched(q, y.shape[0], rows), *filled, scale=scale_from(times, over))
      nan_as_zero(result) if zero else result
    examples:
      - set: &requested {fuse_ops: true}
        given: |
          (float[2,2,3,4] q, float[2,2,4,5] k, float[2,2,5,3] v, float[2,1,1,5] mask) =>
          (float[2,2,3,3] y)
          <float two = {2}> {
            p = MatMul(q, k)
            s = Div(p, two)
            m = Add(s, mask)
            w = Softmax(m)
            y = MatMul(w, v)
          }
        becomes: Attention(q, Transpose(k, **_), v, Expand(mask - _, _), scale=0.5)
      - set: *requested
        given: |
          (float[1,2,3,4] q, float[1,1,4,5] k, float[1,1,5,3] v, bool[3,5] hidden) =>
          (float[1,2,3,3] y)
          <float fill = {-inf}, float zero = {0}> {
            p = MatMul(q, k)
            m = Where(hidden, fill, p)
            w = Softmax(m)
            nan = IsNaN(w)
            safe = Where(nan, zero, w)
            y = MatMul(safe, v)
          }
        becomes: nan_as_zero(Attention(q, _, v, Where(hidden, -inf, 0) - _, scale=1))
      - why: The mask has one matrix for each head.
        set: *requested
        given: |
          (float[2,2,3,4] q, float[2,2,4,3] k, float[2,2,3,4] v, float[2,3,3] mask) =>
          (float[2,2,3,4] y) {
            p = MatMul(q, k)
            m = Add(p, mask)
            w = Softmax(m)
            y = MatMul(w, v)
          }
        becomes: Attention(q, _, v, Unsqueeze(mask - _, axes=[0]), scale=1)
      - why: The Softmax is over the queries.
        set: *requested
        given: |
          (float[B,2,3,4] q, float[B,2,4,3] k, float[B,2,3,4] v) => (float[B,2,3,4] y) {
            p = MatMul(q, k)
            w = Softmax<axis=2>(p)
            y = MatMul(w, v)
          }
        unchanged: true
      - why: One batch of keys serves every batch of queries.
        set: *requested
        given: |
          (float[B,2,3,4] q, float[1,2,4,3] k, float[1,2,3,4] v) => (float[B,2,3,4] y) {
            p = MatMul(q, k)
            w = Softmax(p)
            y = MatMul(w, v)
          }
        becomes: Attention(q, Expand(_, _), Expand(v, _), scale=1)
      - why: The cache may be empty.
        set: *requested
        given: |
          (float[1,2,3,4] q, float[1,2,T,4] v) => (float[1,2,3,4] y) {
            k = Transpose<perm=[0,1,3,2]>(v)
            p = MatMul(q, k)
            w = Softmax(p)
            y = MatMul(w, v)
          }
        becomes: Attention(q, _, Pad(v, _, axes=[2]), scale=1)
      - why: Nothing has asked for the op.
        given: |
          (float[1,2,3,3] x) => (float[1,2,3,3] y) {
            p = MatMul(x, x)
            w = Softmax(p)
            y = MatMul(w, x)
          }
        unchanged: true

  - id: attention-scaled-query
    why: The op has a scale of its own.
    fidelity: rounding
    opset: ">=23"
    match: |
      scaled = Scale(q, c)
      Attention(fitted(scaled, target, none), *others, scale=scale, **attrs)
    let:
      total: scale_of(scale, q) * factor(scaled, c)
    where: q.dtype == float32 and q.rank == 4 and is_scalar(c, q) and is_scale(total)
    rewrite: Attention(fitted(q, target, none), *others, scale=total, **attrs)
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
      Attention(q, fitted(Transpose?(scaled, perm=p), target, pads), v, mask?, scale=scale, **attrs)
    let:
      total: scale_of(scale, q) * factor(scaled, c)
    where: q.dtype == float32 and q.rank == 4 and is_scalar(c, k) and is_scale(total)
    rewrite: |
      keys = fitted(k if p is none else Transpose(k, perm=p), target, pads)
      Attention(q, keys, v, mask, scale=total, **attrs)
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
    match: |
      Attention(q, fitted(grouped(k), k_target, pads), fitted(grouped(v), v_target, pads), mask?,
                scale=scale, is_causal=causal)
    where: q.rank == 4 and k.shape[1] == v.shape[1]
    rewrite: |
      Attention(q, fitted(ungrouped(k), k_target, pads), fitted(ungrouped(v), v_target, pads), mask,
                scale=scale, is_causal=causal)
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
      key_shapes = users(keys, Shape(keys, start=k_starts, end=k_ends))
      value_shapes = users(values, Shape(values, start=v_starts, end=v_ends))
      y = Attention(q, fitted(keys, _, none), fitted(values, _, none), mask?, scale=scale)
    let:
      are_alike: k.shape[:3] == v.shape[:3]
      is_shared: not provable(k.shape[0] == q.shape[0])
    where:
      - keys is appended(_, _) and values is appended(_, _) and static(q.shape[1])
      - use_count(keys) > len(key_shapes) + 1 and use_count(values) > len(value_shapes) + 1
      - are_alike or (fusion_requested() and not provable(not are_alike))
      - mask is none or mask.rank != 3
      # The op takes an empty past, but needs a new key.
      - may_fuse([k.shape[2]])
    rewrite: |
      key_shapes = sizes_of(k_starts, k_ends, past_k, k)
      value_shapes = sizes_of(v_starts, v_ends, past_v, v)
      # The runtime reads the values with the sizes of the keys.
      new_values = stretched(v, k.shape[0], k.shape[2])
      queries, bias = [as_sequence(x, batch_of(q), q.shape[2], k) if x and is_shared else x
                       for x in [q, mask]]
      result, keys, values = Attention(queries, k, new_values, bias, past_of(past_k, k),
                                       past_of(past_v, new_values), scale=scale)
      y = (as_batch(swapped(result), batch_of(q), q.shape[2], q.shape[1], v.shape[3]) if is_shared
           else result)
    examples:
      - given: |
          (float[B,2,1,4] q, float[B,2,1,4] k, float[B,2,3,4] pk, float[B,2,3,4] pv) =>
          (float[B,2,1,4] y, float[B,2,4,4] ks, float[B,2,4,4] vs) {
            ks = Concat<axis=2>(pk, k)
            vs = Concat<axis=2>(pv, q)
            y = Attention(q, ks, vs)
          }
        becomes: y, ks, vs = Attention(q, k, q, none, pk, pv)
      - why: The values may be cut elsewhere than the keys, and nothing has asked for the op.
        given: |
          (float[B,2,1,4] q, float[B,2,S,4] v, float[B,2,P,4] pk, float[B,2,R,4] pv) =>
          (float[B,2,1,4] y, float[B,2,?,4] ks, float[B,2,?,4] vs) {
            ks = Concat<axis=2>(pk, q)
            vs = Concat<axis=2>(pv, v)
            y = Attention(q, ks, vs)
          }
        unchanged: true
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
      heads_first(Attention(fitted(heads_first(q), q_target, none),
                            fitted(heads_first(k), k_target, pads),
                            fitted(heads_first(v), v_target, pads),
                            mask?, scale=scale, is_causal=causal))
    where: static(q.shape[2:], k.shape[2:], v.shape[2:]) and can_join(q, q.shape[2], k.shape[2])
    rewrite: |
      result = Attention(fitted(joined(q), q_target, none), fitted(joined(k), k_target, pads),
                         fitted(joined(v), v_target, pads), mask, scale=scale, is_causal=causal,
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
      heads_first(Attention(fitted(q, q_target, none), fitted(k, k_target, none),
                            fitted(v, v_target, none), mask?, scale=scale, is_causal=causal))
    where: static(x.shape[2:], heads) and can_join(q, heads[0], heads[1])
    rewrite: |
      *parts = Split(joined(x), axis=2, split=[count * x.shape[3] for count in heads])
      targets = [q_target, k_target, v_target]
      result = Attention(*[fitted(part, target, none) for part, target in zip(parts, targets)], mask,
                         scale=scale, is_causal=causal, q_num_heads=heads[0], kv_num_heads=heads[1])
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
