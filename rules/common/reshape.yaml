version: 1

ops:
  # They keep the elements and their order, and change only the shape.
  Reshaping: [Reshape, Flatten, Squeeze, Unsqueeze]

rules:
  - id: reshape-noop
    why: The value has that shape already.
    match: y = Reshape(x, _, **_)
    where: y.shape == x.shape
    rewrite: x
    examples:
      - given: |
          (float[N,3] x) => (float[N,3] y) <int64[2] s = {-1, 3}> {
            r = Reshape(x, s)
            y = Neg(r)
          }
        becomes: Neg(x)
      - given: |
          (float[N,3] x) => (float[3,N] y) <int64[2] s = {3, -1}> {
            r = Reshape(x, s)
            y = Neg(r)
          }
        unchanged: true

  - id: reshape-chain
    why: Only the last shape counts, unless it copies a dimension from the one before.
    match: Reshape(Reshaping(x, *_, **_), s, allowzero=z)
    where: z == 1 or 0 not in s.value
    rewrite: Reshape(x, s, allowzero=z)
    shared: true
    examples:
      - given: |
          (float[2,3,4] x) => (float[4,6] y) <int64[2] s = {4, -1}> {
            f = Flatten(x)
            y = Reshape(f, s)
          }
        becomes: Reshape(x, shape=[4, -1])
      - why: Under allowzero a 0 is a size, in a computed target too.
        given: |
          (float[5,0] x, float[0,7] like) => (float[0,7] y) <int64[2] first = {-1, 5}> {
            r = Reshape(x, first)
            s = Shape(like)
            y = Reshape<allowzero=1>(r, s)
          }
        becomes: Reshape(x, Shape(like), allowzero=1)
      - why: The 0 copies the Flatten's 6, and not the input's 2.
        given: |
          (float[2,3,4] x) => (float[6,2,2] y) <int64[3] s = {0, 2, 2}> {
            f = Flatten<axis=2>(x)
            y = Reshape(f, s)
          }
        unchanged: true

  - id: reshape-chain-copying
    why: A 0 copies a dimension that the first input has too, or one that can be written out.
    match: |
      inner = Reshaping(x, *_, **_)
      Reshape(inner, shape=s)
    let:
      written_out: >
        [i for i, size in enumerate(s)
         if size == 0 and not provable(x.shape[i] == inner.shape[i])]
    where:
      - 0 in s
      - all(static(inner.shape[i]) and inner.shape[i] > 0 for i in written_out)
    rewrite: |
      Reshape(x, shape=[inner.shape[i] if i in written_out else size for i, size in enumerate(s)])
    shared: true
    examples:
      - given: |
          (float[N,3,4] x) => (float[N,2,6] y) <int64[3] s = {0, 2, -1}> {
            f = Flatten(x)
            y = Reshape(f, s)
          }
        becomes: Reshape(x, shape=[0, 2, -1])
      - given: |
          (float[2,3,4] x) => (float[6,2,2] y) <int64[3] s = {0, 2, 2}> {
            f = Flatten<axis=2>(x)
            y = Reshape(f, s)
          }
        becomes: Reshape(x, shape=[6, 2, 2])
      - why: The 0 copies 3*N, which no constant can say.
        given: |
          (float[N,3,4] x) => (float[?,2,2] y) <int64[3] s = {0, 2, 2}> {
            f = Flatten<axis=2>(x)
            y = Reshape(f, s)
          }
        unchanged: true

  - id: reshape-chain-known-shape
    why: However the last target is written, a constant can give the first input the same shape.
    match: y = Reshape(Reshaping(x, *_, **_), _, **_)
    where: reshape_target(x, y.shape) != none
    rewrite: Reshape(x, shape=y.shape)
    shared: true
    examples:
      - why: The 0 copies 3*N, which is what is left over.
        given: |
          (float[N,3,4] x) => (float[?,2,2] y) <int64[3] s = {0, 2, 2}> {
            f = Flatten<axis=2>(x)
            y = Reshape(f, s)
          }
        becomes: Reshape(x, shape=[-1, 2, 2])
      - why: Two sizes are neither constant nor copied.
        given: |
          (float[2,N,M] x) => (float[?,?] y) <int64[2] s = {0, -1}> {
            f = Flatten<axis=2>(x)
            y = Reshape(f, s)
          }
        unchanged: true

  - id: reshape-chain-computed-shape
    why: Where no constant can, a shape computed from the model's inputs spares a copy of the tensor.
    opset: ">=14"
    match: y = Reshape(Reshaping(x, *_, **_), _, **_)
    where: from_inputs(y.shape)
    rewrite: Reshape(x, shape=y.shape, allowzero=1)
    examples:
      - given: |
          (float[B,S,4] like, float[S,B,4] x) => (float[B,S,2,2] y) <int64[4] s = {0, 0, 2, 2}> {
            t = Shape(like)
            r = Reshape<allowzero=1>(x, t)
            y = Reshape(r, s)
          }
        becomes: Reshape(x, Concat(*_, axis=0), allowzero=1)
      - why: The target is an input, so nothing is known of the result's shape.
        given: |
          (float[1,1] x, int64[2] s) => (float[?,?] y) { f = Flatten<axis=0>(x)  y = Reshape(f, s) }
        unchanged: true

  - id: reshape-constant-target
    why: A constant with 0 and -1 says the same as the computed target, at every size.
    match: y = Reshape(x, s, **_)
    let:
      target: reshape_target(x, y.shape) or reshape_target(x, s.value)
    where: not const(s) and target != none
    rewrite: Reshape(x, shape=target)
    examples:
      - given: |
          (float[N,M,6] x) => (float[N,M,2,3] y) <int64[2] tail = {2, -1}> {
            head = Shape<end=2>(x)
            s = Concat<axis=0>(head, tail)
            y = Reshape(x, s)
          }
        becomes: Reshape(x, shape=[0, 0, 2, 3])
      - why: N and M trade places, and only one of them can be left over.
        given: |
          (float[N,M] x, float[M,N] like) => (float[M,N] y) { s = Shape(like)  y = Reshape(x, s) }
        unchanged: true
