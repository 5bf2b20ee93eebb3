version: 1

ops:
  Gathering: [Gather, GatherElements]

patterns:
  native(v): Cast?(v, **_)

rules:
  - id: dla-squeeze-as-reshape
    why: Inside a graph a change of rank is a Reshape, except where its reader wants it native.
    match: |
      y = Squeeze(x, *_, **_)
      gathers = users(y, Gathering(_, native(y), **_))
      attentions = users(y, com.microsoft.GroupQueryAttention(*_, native(y), *_, **_))
      y
    let:
      target: reshape_target(x, y.shape)
    where:
      - len(gathers) == len(attentions) == 0
      - not is_output(y)                           # It is that output's adapter.
      - target != none
    rewrite: Reshape(x, shape=target)
    shared: true
    examples:
      - given: |
          (float[2,1,3] x) => (float[3,2] y) <int64[1] axes = {1}> {
            s = Squeeze(x, axes)
            y = Transpose(s)
          }
        becomes: Transpose(Reshape(x, shape=[2, 3]))
      - given: |
          (float[4] x, int32[1,2] i) => (float[2] y) <int64[1] axes = {0}> {
            s = Squeeze(i, axes)
            c = Cast<to=7>(s)
            y = Gather(x, c)
          }
        unchanged: true

  - id: dla-unsqueeze-as-reshape
    why: Inside a graph a change of rank is a Reshape, except in an adapter.
    match: y = Unsqueeze(x, *_, **_)
    let:
      target: reshape_target(x, y.shape)
      adapts_input: is_input(x) and y.shape == [1] * (4 - x.rank) + x.shape
      adapts_attention: >
        made_by(x) == "com.microsoft.GroupQueryAttention" and y.rank == x.rank + 1 == 4
    where:
      - target != none
      - not provable(adapts_input or adapts_attention)
    rewrite: Reshape(x, shape=target)
    examples:
      - given: |
          (float[2,3] x) => (float[2,3,1,1] y) <int64[2] axes = {-1, -2}> { y = Unsqueeze(x, axes) }
        becomes: Reshape(x, shape=[2, 3, 1, 1])
      - given: |
          (float[2,3] x) => (float[1,1,2,3] y) <int64[2] axes = {0, 1}> { y = Unsqueeze(x, axes) }
        unchanged: true
