# Nodes that do the same to the same input, or to the parts of one Split, become one node before a
# Split. The three projections of attention go this way, with their biases and heads.
version: 1
use: builtin:common/transpose-regions.yaml

patterns:
  # x * cos + rotate_half(x) * sin, as `rotation-sign-into-sine` leaves it.
  rotated(x, cos, sin):
    match: |
      low, high = Split(x, axis=-1, split=[half, half], **_)
      x * cos + Concat(high, low, axis=-1) * sin

functions:
  count(items, item): len([each for each in items if each == item])

rules:
  - id: sibling-matmuls
    why: One wide product does the work of several narrow ones.
    fidelity: rounding
    match: ys = users(x, MatMul(x, w), foldable(w) and w.rank == 2 and use_count(w) == 1)
    # Two would only trade a MatMul for a Split, and many would all be in memory at once.
    where: 3 <= len(ys) <= 4 and not const(x)
    rewrite: ys = Split(MatMul(x, Concat(*w, axis=1)), axis=-1, split=[each.shape[1] for each in w])
    examples:
      - given: |
          (float[N,1] x) => (float[N,1] q, float[N,2] k, float[N,1] v)
          <float[1,1] wq = {1}, float[1,2] wk = {2, 3}, float[1,1] wv = {4}> {
            q = MatMul(x, wq)
            k = MatMul(x, wk)
            v = MatMul(x, wv)
          }
        becomes: q, k, v = Split(MatMul(x, [[1, 2, 3, 4]]), [1, 2, 1], axis=1)
      - given: |
          (float[N,1] x, float[1,1] wv) => (float[N,1] q, float[N,2] k, float[N,1] v)
          <float[1,1] wq = {1}, float[1,2] wk = {2, 3}> {
            q = MatMul(x, wq)
            k = MatMul(x, wk)
            v = MatMul(x, wv)
          }
        unchanged: true

  - id: bias-before-split
    why: One Add can give every part its bias.
    fidelity: rounding
    match: |
      *parts = Split(x, axis=-1, split=sizes, **_)
      ys = users(parts, Add?(parts, biases), biases is none or foldable(biases))
    where:
      - len([b for b in biases if b is not none]) >= 2 and static(sizes)
      - all(b is none or b.shape == [size] for b, size in zip(biases, sizes))
    rewrite: |
      # Adding -0 keeps the sign of a zero.
      zero = -0.0 if is_float(x.dtype) else 0
      bias = Concat(*[b or tensor([zero] * size, x.dtype) for b, size in zip(biases, sizes)],
                    axis=0)
      ys = Split(x + bias, axis=-1, split=sizes)
    examples:
      - given: |
          (float[N,3] x) => (float[N,1] q, float[N,1] k, float[N,1] v)
          <float[1] b = {1}, float[1] c = {2}> {
            first, k, last = Split<axis=1, num_outputs=3>(x)
            q = Add(b, first)
            v = Add(last, c)
          }
        becomes: q, k, v = Split(x + [1, 0, 2], _, axis=1)
      - why: The first part is also wanted without its bias.
        given: |
          (float[N,2] x) => (float[N,1] q, float[N,1] v, float[N,1] first) <float[1] b = {1}> {
            first, last = Split<axis=1, num_outputs=2>(x)
            q = Add(first, b)
            v = Add(last, b)
          }
        unchanged: true

  - id: reshape-before-split
    why: Every part is cut into heads of the same size, so the whole can be.
    match: |
      *parts = Split(x, _?, axis=-1, **_)
      ys = users(parts, Reshape(parts, _, **_))
    let:
      axis: x.rank - 1
      head: ys[0].shape[x.rank:]
      counts: "[y.shape[axis] for y in ys]"
    where:
      - len(ys) >= 2 and static(head, counts) and min(head + counts) > 0
      - all(y.shape == x.shape[:axis] + [n] + head for y, n in zip(ys, counts))
      - all(part.shape[axis] == n * prod(head) for part, n in zip(parts, counts))
    rewrite: |
      heads = Reshape(x, shape=[0] * axis + [sum(counts)] + head)
      ys = Split(heads, axis=axis, split=counts)
    examples:
      - given: |
          (float[N,6] x) => (float[N,2,2] q, float[N,1,2] k)
          <int64[2] n = {4, 2}, int64[3] s = {0, -1, 2}> {
            a, b = Split<axis=1>(x, n)
            q = Reshape(a, s)
            k = Reshape(b, s)
          }
        becomes: q, k = Split(Reshape(x, [0, 3, 2]), [2, 1], axis=1)
      - given: |
          (float[N,6] x) => (float[N,2,2] q, float[N,2,1] k)
          <int64[2] n = {4, 2}, int64[3] s = {0, 2, -1}> {
            a, b = Split<axis=1>(x, n)
            q = Reshape(a, s)
            k = Reshape(b, s)
          }
        unchanged: true

  - id: transpose-before-split
    why: Every part is transposed, most of them the same way, so the whole can be.
    match: |
      *parts = Split(x, axis=a, split=sizes, **_)
      ys = users(parts, Transpose(parts, perm=perms))
    let:
      p: "[perm for perm in perms if count(perms, perm) >= 2][0]"
    where:
      - are_few(ys) and static(p, sizes)
      # `split-between-transposes` moves these the other way.
      - not any(perm == p and may_cancel(y) for y, perm in zip(ys, perms))
    rewrite: |
      *moved = Split(Transpose(x, perm=p), axis=index(p, a), split=sizes)
      ys = [part if perm == p else Transpose(part, perm=[index(p, axis) for axis in perm])
            for part, perm in zip(moved, perms)]
    examples:
      - given: |
          (float[2,3,4] x) => (float[1,2,4] q, float[1,4,2] k, float[1,2,4] v) {
            a, b, c = Split<axis=1, num_outputs=3>(x)
            q = Transpose<perm=[1,0,2]>(a)
            k = Transpose<perm=[1,2,0]>(b)
            v = Transpose<perm=[1,0,2]>(c)
          }
        becomes: |
          q, keys, v = Split(Transpose(x, perm=[1, 0, 2]), _)
          k = Transpose(keys, perm=[0, 2, 1])
      - given: |
          (float[2,2] x) => (float[1,2] q, float[2,1] k) {
            a, k = Split<axis=1, num_outputs=2>(x)
            q = Transpose(a)
          }
        unchanged: true

  - id: rotation-sign-into-sine
    why: Every layer rotates by the same sines, so `cse` can keep one signed copy of them.
    match: |
      turned = Concat(-high, low, axis=-1)
      turned * sin
    where:
      - is_float(sin.dtype) and use_count(sin) > 1 and static(turned.shape[-1], high.shape[-1])
      - sin.shape[-1] == turned.shape[-1]
    rewrite: Concat(high, low, axis=-1) * (sin * ([-1] * high.shape[-1] + [1] * low.shape[-1]))
    examples:
      - given: |
          (float[N,1] a, float[N,1] b, float[2] sin) => (float[N,2] y, float[2] z) {
            n = Neg(a)
            turned = Concat<axis=1>(n, b)
            y = Mul(turned, sin)
            z = Abs(sin)
          }
        becomes: Concat(a, b, axis=1) * (sin * [-1, 1])
      - given: |
          (float[N,1] a, float[N,1] b, float[2] sin) => (float[N,2] y) {
            n = Neg(a)
            turned = Concat<axis=1>(n, b)
            y = Mul(turned, sin)
          }
        unchanged: true

  - id: rotation-before-split
    why: Queries and keys are rotated the same way, so their heads can be rotated together.
    match: |
      q, k, v = Split(x, axis=1, split=[q_heads, k_heads, v_heads], **_)
      rotated_q = rotated(q, cos, sin)
      rotated_k = rotated(k, cos, sin)
    where:
      - x.rank == 4 and static(q_heads, k_heads, v_heads, x.shape[3])
      - all(t.rank <= 4 and padded(t.shape, 4)[1] == 1 for t in [cos, sin])
    rewrite: |
      both, v = Split(x, axis=1, split=[q_heads + k_heads, v_heads])
      low, high = Split(both, axis=3, split=[x.shape[3] // 2] * 2)
      rotated_q, rotated_k = Split(both * cos + Concat(high, low, axis=3) * sin, axis=1,
                                   split=[q_heads, k_heads])
    examples:
      - given: |
          (float[N,3,S,2] x, float[S,2] cos, float[S,2] sin) =>
          (float[N,1,S,2] rq, float[N,1,S,2] rk, float[N,1,S,2] v) {
            q, k, v = Split<axis=1, num_outputs=3>(x)
            q0, q1 = Split<axis=3, num_outputs=2>(q)
            k0, k1 = Split<axis=3, num_outputs=2>(k)
            qt = Concat<axis=3>(q1, q0)
            kt = Concat<axis=3>(k1, k0)
            qc = Mul(q, cos)  qs = Mul(qt, sin)  rq = Add(qc, qs)
            kc = Mul(k, cos)  ks = Mul(kt, sin)  rk = Add(kc, ks)
          }
        becomes: rq, rk = Split(rotated(_, cos, sin), [1, 1], axis=1)
      - why: The keys are rotated the other way.
        given: |
          (float[N,3,S,2] x, float[S,2] cos, float[S,2] sin) =>
          (float[N,1,S,2] rq, float[N,1,S,2] rk, float[N,1,S,2] v) {
            q, k, v = Split<axis=1, num_outputs=3>(x)
            q0, q1 = Split<axis=3, num_outputs=2>(q)
            k0, k1 = Split<axis=3, num_outputs=2>(k)
            qt = Concat<axis=3>(q1, q0)
            kt = Concat<axis=3>(k1, k0)
            qc = Mul(q, cos)  qs = Mul(qt, sin)  rq = Add(qc, qs)
            kc = Mul(k, sin)  ks = Mul(kt, cos)  rk = Add(kc, ks)
          }
        unchanged: true
