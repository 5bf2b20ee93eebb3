version: 1

# Unlike those of common/reshape.yaml, these leave an output's Reshape, and the Squeezes and
# Unsqueezes that have to stay.
rules:
  - id: dla-reshape-noop
    why: The value has that shape already.
    match: y = Reshape(x, _, **_)
    where: y.shape == x.shape and not is_output(y)
    rewrite: x
    examples:
      - given: |
          (float[2,3] x) => (float[2,3] y) <int64[2] s = {2, 3}> { r = Reshape(x, s)  y = Neg(r) }
        becomes: Neg(x)
      - given: |
          (float[2,3] x) => (float[2,3] y) <int64[2] s = {2, 3}> { n = Neg(x)  y = Reshape(n, s) }
        unchanged: true

  - id: dla-reshape-chain
    why: Only the last shape counts. One that copies a size from the first is written again.
    match: y = Reshape(Reshape(x, _, **_), s, allowzero=z)
    let:
      copies_nothing: provable(z == 1 or 0 not in s.value)
      target: reshape_target(x, y.shape)
    where: copies_nothing or target != none
    rewrite: Reshape(x, s, allowzero=z) if copies_nothing else Reshape(x, shape=target)
    shared: true
    examples:
      - given: |
          (float[N,3,4] x) => (float[?,2,2] y) <int64[2] a = {-1, 4}, int64[3] b = {0, 2, 2}> {
            r = Reshape(x, a)
            y = Reshape(r, b)
          }
        becomes: Reshape(x, shape=[-1, 2, 2])
      - given: |
          (float[1,1] x, int64[2] b) => (float[?,?] y) <int64[1] a = {-1}> {
            r = Reshape(x, a)
            y = Reshape(r, b)
          }
        unchanged: true
