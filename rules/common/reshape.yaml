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
