# A MultiHeadAttention whose keys and values are [batch, heads, sequence, size]. Each rule moves one
# thing that stands before those inside.
version: 1
use: builtin:onnxruntime/attention.yaml

patterns:
  attention(q, k, v, bias, heads, scale):
    match: |
      com.microsoft.MultiHeadAttention(q, k, v, none, none, bias?, num_heads=heads, scale=scale)
    where: q.rank == 3 and k.rank == v.rank == 4 and is_scale(scale)

functions:
  rows_of_heads(x): joined(swapped(x))
  # The bias for queries whose groups follow one another in the sequence.
  folded_bias(bias, groups, heads, length): |
    is_shared = provable(bias.shape[1] == 1)
    whole = Expand(bias, [1, groups, 1, 1]) if is_shared else bias
    Reshape(whole, tensor([0, 0, groups, 0], int64) * length + [0, 1 if is_shared else heads, 0, 0])

rules:
  - id: ort-attention-scaled-key
    why: The op has a scale of its own.
    fidelity: rounding
    match: |
      scaled = Scale(k, c)
      attention(q, fitted(Expand?(Transpose?(scaled, perm=p), each), target, none), v, bias, heads,
                scale)
    let:
      total: scale * factor(scaled, c)
    where: is_scalar(c, k) and is_scale(total)
    rewrite: |
      keys = k if p is none else Transpose(k, perm=p)
      com.microsoft.MultiHeadAttention(
          q, fitted(Expand(keys, each) if each else keys, target, none), v, none, none, bias,
          num_heads=heads, scale=total)
    examples:
      - given: |
          <ir_version: 10, opset_import: ["" : 21, "com.microsoft" : 1]>
          g (float[B,S,4] q, float[B,2,3,2] k) => (float[B,S,4] y) <float c = {4}> {
            s = Div(k, c)
            y = com.microsoft.MultiHeadAttention<num_heads=2, scale=0.5>(q, s, k)
          }
        becomes: attention(q, k, k, _, 2, 0.125)
      - given: |
          <ir_version: 10, opset_import: ["" : 21, "com.microsoft" : 1]>
          g (float[B,S,4] q, float[B,2,3,2] k) => (float[B,S,4] y) <float[2] c = {4, 2}> {
            s = Div(k, c)
            y = com.microsoft.MultiHeadAttention<num_heads=2, scale=0.5>(q, s, k)
          }
        unchanged: true

  - id: ort-attention-grouped-heads
    why: The queries that share a head of keys and values are one longer sequence for that head.
    fidelity: rounding
    match: |
      y = attention(q, fitted(grouped(k), k_target, none), fitted(grouped(v), v_target, none), bias,
                    count, scale)
    let:
      heads: k.shape[1]
      size: k.shape[-1]
      groups: count // heads
    where:
      - v.shape[1] == heads and v.shape[-1] == size and static(size) and size > 0
      - bias is none or (bias.rank == 4 and bias.shape[1] in [1, count])
      - empty_only_with_inputs(q.shape[:1])
    rewrite: |
      queries = Transpose(Reshape(q, [0, 0, heads, groups, size]), perm=[0, 3, 1, 2, 4])
      result = com.microsoft.MultiHeadAttention(
          Reshape(queries, [0, -1, heads * size]),
          fitted(ungrouped(k), k_target, none), fitted(ungrouped(v), v_target, none), none, none,
          bias and folded_bias(bias, groups, heads, q.shape[1]), num_heads=heads, scale=scale)
      Reshape(Transpose(Reshape(result, [0, groups, -1, heads, size]), perm=[0, 2, 3, 1, 4]),
              [0, 0, count * size])
    shared: true
    examples:
      - given: |
          <ir_version: 10, opset_import: ["" : 21, "com.microsoft" : 1]>
          g (float[B,S,12] q, float[B,2,3,2] k, float[B,6,S,3] bias) => (float[B,S,12] y)
          <int64[6] i = {0, 0, 0, 1, 1, 1}> {
            r = Gather<axis=1>(k, i)
            y = com.microsoft.MultiHeadAttention<num_heads=6, scale=0.5>(q, r, r, , , bias)
          }
        becomes: attention(_, k, k, Reshape(bias, _), 2, 0.5)
      - why: All heads have the same keys, and the same mask.
        given: |
          <ir_version: 10, opset_import: ["" : 21, "com.microsoft" : 1]>
          g (float[B,S,6] q, float[B,1,3,2] k, float[1,1,S,3] bias) => (float[B,S,6] y)
          <int64[4] e = {1, 3, 1, 1}> {
            r = Expand(k, e)
            y = com.microsoft.MultiHeadAttention<num_heads=3, scale=0.5>(q, r, r, , , bias)
          }
        becomes: attention(_, k, k, Reshape(Expand(bias, _), _), 1, 0.5)
      - why: The heads take turns.
        given: |
          <ir_version: 10, opset_import: ["" : 21, "com.microsoft" : 1]>
          g (float[B,S,8] q, float[B,2,3,2] k) => (float[B,S,8] y) <int64[4] i = {0, 1, 0, 1}> {
            r = Gather<axis=1>(k, i)
            y = com.microsoft.MultiHeadAttention<num_heads=4, scale=0.5>(q, r, r)
          }
        unchanged: true

  - id: ort-attention-cache
    why: The op appends to the keys and values of the past by itself.
    fidelity: rounding
    match: |
      keys = Concat(past_k, k, axis=2)
      values = Concat(past_v, v, axis=2)
      key_shapes = users(keys, Shape(keys, start=k_starts, end=k_ends))
      value_shapes = users(values, Shape(values, start=v_starts, end=v_ends))
      y = attention(q, keys, values, bias, heads, scale)
    where:
      - keys is appended(_, _) and values is appended(_, _) and k.shape[3] == v.shape[3]
      - not provable(k.shape != v.shape)
      # The op ignores the past unless it has both outputs.
      - use_count(keys) > len(key_shapes) + 1 and use_count(values) > len(value_shapes) + 1
      - empty_only_with_inputs([k.shape[2]])
    rewrite: |
      key_shapes = sizes_of(k_starts, k_ends, past_k, k)
      value_shapes = sizes_of(v_starts, v_ends, past_v, v)
      y, keys, values = com.microsoft.MultiHeadAttention(
          q, rows_of_heads(k), rows_of_heads(v), none, none, bias,
          past_of(past_k, k), past_of(past_v, v), num_heads=heads, scale=scale)
    examples:
      - given: |
          <ir_version: 10, opset_import: ["" : 21, "com.microsoft" : 1]>
          g (float[B,3,4] q, float[B,2,1,2] k, float[B,2,P,2] pk, float[B,2,P,2] pv) =>
          (float[B,3,4] y, float[B,2,?,2] ks, float[B,2,?,2] vs, int64[1] length) {
            v = Neg(k)  ks = Concat<axis=2>(pk, k)  vs = Concat<axis=2>(pv, v)
            length = Shape<start=2, end=3>(ks)
            y = com.microsoft.MultiHeadAttention<num_heads=2, scale=0.5>(q, ks, vs)
          }
        becomes: |
          y, ks, vs = com.microsoft.MultiHeadAttention(q, _, _, none, none, none, pk, pv, **_)
      - why: Nothing else reads the keys and values.
        given: |
          <ir_version: 10, opset_import: ["" : 21, "com.microsoft" : 1]>
          g (float[B,3,4] q, float[B,2,1,2] k, float[B,2,P,2] pk, float[B,2,P,2] pv) =>
          (float[B,3,4] y) {
            ks = Concat<axis=2>(pk, k)  vs = Concat<axis=2>(pv, k)
            y = com.microsoft.MultiHeadAttention<num_heads=2, scale=0.5>(q, ks, vs)
          }
        unchanged: true

  - id: ort-attention-new-cache
    why: The op cuts the keys and values into heads, and gives them to the next run too.
    fidelity: rounding
    match: |
      keys = heads_first(k)
      values = heads_first(v)
      y = attention(q, keys, values, bias, heads, scale)
    where:
      - use_count(keys) > 1 and use_count(values) > 1
      - k.shape == v.shape and static(k.shape[2:]) and empty_only_with_inputs([k.shape[1]])
    rewrite: |
      y, keys, values = com.microsoft.MultiHeadAttention(q, joined(k), joined(v), none, none, bias,
                                                         num_heads=heads, scale=scale)
    examples:
      - given: |
          <ir_version: 10, opset_import: ["" : 21, "com.microsoft" : 1]>
          g (float[B,S,4] q, float[B,3,2,2] k, float[B,3,2,2] v) =>
          (float[B,S,4] y, float[B,2,3,2] ks, float[B,2,3,2] vs) {
            ks = Transpose<perm=[0,2,1,3]>(k)  vs = Transpose<perm=[0,2,1,3]>(v)
            y = com.microsoft.MultiHeadAttention<num_heads=2, scale=0.5>(q, ks, vs)
          }
        becomes: y, ks, vs = com.microsoft.MultiHeadAttention(q, Reshape(k, _), Reshape(v, _), **_)
      - given: |
          <ir_version: 10, opset_import: ["" : 21, "com.microsoft" : 1]>
          g (float[B,S,4] q, float[B,3,2,2] k, float[B,3,2,2] v) =>
          (float[B,S,4] y, float[B,2,3,2] ks) {
            ks = Transpose<perm=[0,2,1,3]>(k)  vs = Transpose<perm=[0,2,1,3]>(v)
            y = com.microsoft.MultiHeadAttention<num_heads=2, scale=0.5>(q, ks, vs)
          }
        unchanged: true
