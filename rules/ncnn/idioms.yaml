# The forms in which pnnx knows a layer.
version: 1
use: builtin:ncnn/release.yaml

functions:
  outlined(states): |
    count, ways, batch, size = states.shape
    (Unsqueeze(Squeeze(states, axes=[1]), axes=[1]) if ways == 1
     else Transpose(Reshape(Reshape(Transpose(states, perm=[0, 2, 1, 3]), tensor([0, 0, -1], int64)),
                            shape=[count, batch, ways, size]), perm=[0, 2, 1, 3]))

rules:
  - id: recurrent-idiom
    why: pnnx knows a recurrent layer by the Squeeze, or the Transpose and Reshape, after it.
    fidelity: rounding
    priority: 3
    for:
      - {outputs: y, fresh: states, all: outlined(states)}
      - {outputs: "y, h", fresh: "states, last", all: "[outlined(states), last]"}
      - {outputs: "y, h, c", fresh: "states, last, cell", all: "[outlined(states), last, cell]"}
    match: $outputs = Recurrent(*inputs, layout=0, **attrs)
    where: not supported(y) and is_full(y) and use_count(y) > 0 and y is not recurrent_in_idiom()
    rewrite: |
      $fresh = Recurrent(*inputs, **attrs)
      $outputs = $all
    examples:
      - given: |
          (float[3,2,1] x) => (float[3,1,2,1] y) <float[1,3,1] w = {0.1, 0.2, 0.3}> {
            y = GRU<hidden_size=1>(x, w, w)
          }
        becomes: Unsqueeze(Squeeze(GRU(x, _, _, **_), axes=[1]), axes=[1])
      - given: |
          (float[3,2,1] x) => (float[3,2,2,1] y, float[2,2,1] last) <float[2,1,1] w = {0.1, 0.2}> {
            y, last = RNN<hidden_size=1, direction="bidirectional">(x, w, w)
          }
        becomes: Reshape(Transpose(_, perm=[0, 2, 1, 3]), [0, 0, -1])
      - given: |
          (float[3,2,1] x) => (float[3,2,1] y) <float[1,1,1] w = {0.1}, int64[1] a = {1}> {
            all = RNN<hidden_size=1>(x, w, w)
            y = Squeeze(all, a)
          }
        unchanged: true

  - id: channel-shuffle-idiom
    why: In five axes, pnnx makes one layer of it.
    match: |
      groups = Reshape(x, _, **_)
      y = Reshape(Transpose(groups, perm=[0, 2, 1, 3]), _, **_)
    where:
      - is_full(x) and x.rank == 4 and y.shape == x.shape
      - groups.shape[::3] == [x.shape[0], prod(x.shape[2:])]
    rewrite: |
      apart = Reshape(x, tensor(groups.shape[:3] + x.shape[2:], int64))
      y = Reshape(Transpose(apart, perm=[0, 2, 1, 3, 4]), tensor(x.shape, int64))
    examples:
      - given: |
          (float[1,6,2,2] x) => (float[1,6,2,2] y) <int64[4] s = {1, 2, 3, 4}, int64[4] t = {1, 6, 2, 2}> {
            groups = Reshape(x, s)
            turned = Transpose<perm=[0,2,1,3]>(groups)
            y = Reshape(turned, t)
          }
        becomes: Transpose(_, perm=[0, 2, 1, 3, 4])
      - given: |
          (float[1,6,2,2] x) => (float[1,6,2,2] y) <int64[4] s = {1, 2, 6, 2}, int64[4] t = {1, 6, 2, 2}> {
            groups = Reshape(x, s)
            turned = Transpose<perm=[0,2,1,3]>(groups)
            y = Reshape(turned, t)
          }
        unchanged: true

  - id: mask-subtracted
    why: Of an attention that adds its mask, pnnx makes a layer that does not broadcast it.
    priority: 2
    match: y = broadcast_mask(scores, mask)
    where: not supported(y) and y.dtype == float32 and y.shape == scores.shape
    rewrite: scores - -mask
    shared: true
    examples:
      - given: |
          (float[1,3,2] q, float[1,2,4] k, float[1,1,4] m) => (float[1,3,4] y) {
            p = MatMul(q, k)  s = Add(p, m)  y = Softmax(s)
          }
        becomes: MatMul(q, k) - Neg(m)
      - given: |
          (float[2,3,2] q, float[2,2,4] k, float[1,3,4] m) => (float[2,3,4] y) {
            p = MatMul(q, k)  s = Add(p, m)  y = Softmax(s)
          }
        unchanged: true

  - id: infinity-as-row
    why: pnnx writes one element as a number, which ncnn cannot read if it is infinite.
    match: y = Broadcasting(*xs, **attrs)
    where: not supported(y) and is_full(y) and y.shape[-1] > 1 and any(is_infinite(x) for x in xs)
    rewrite: Broadcasting(*[Expand(x, y.shape[-1:]) if is_infinite(x) else x for x in xs], **attrs)
    examples:
      - given: (float[2,3] x) => (float[2,3] y) <float c = {inf}> { y = Mul(x, c) }
        becomes: x * Constant(value=_)
      - given: (float[2,3] x) => (float[2,3] y) <float c = {9}> { y = Mul(x, c) }
        unchanged: true

  - id: misfused-div-as-mul
    why: pnnx leaves a product with the reciprocal apart from the nodes before it.
    fidelity: rounding
    match: y = a / b
    where: not supported(y) and y is misfused() and y.dtype == float32
    rewrite: a * Reciprocal(b)
    examples:
      - given: |
          (float[9] x) => (float[9] y) <float one = {1}> { a = Abs(x)  b = Add(a, one)  y = Div(x, b) }
        becomes: x * Reciprocal(_)
      - given: (float[9] x, float[9] b) => (float[9] y) { y = Div(x, b) }
        unchanged: true
