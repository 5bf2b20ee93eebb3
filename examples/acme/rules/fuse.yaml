# yaml-language-server: $schema=../../../schemas/rules.json
# A convolution on the chip takes in the Add and the Relu that follow it.
use: ../chip.yaml

rules:
  - id: acme.conv-add
    match: y = from_chip(com.acme.Conv(x, w, b?, relu=0, **window)) + skip
    where: skip.shape == y.shape
    rewrite: y = channels_first(com.acme.Conv(x, w, b, channels_last(skip), **window))
    examples:
      - given: >
          (float[1,3,3,1] x, float[1,2,3,3] s) => (float[1,2,3,3] y) <float[2,1,1,1] w = {2, -3}>
          { c = com.acme.Conv(x, w)  t = Transpose<perm=[0,3,1,2]>(c)  y = Add(s, t) }
        becomes: from_chip(com.acme.Conv(x, _, none, Transpose(s, **_)))
      - why: The chip adds before its Relu.
        given: >
          (float[1,3,3,1] x, float[1,2,3,3] s) => (float[1,2,3,3] y) <float[2,1,1,1] w = {2, -3}>
          { c = com.acme.Conv<relu=1>(x, w)  t = Transpose<perm=[0,3,1,2]>(c)  y = Add(s, t) }
        unchanged: true

  - id: acme.conv-relu
    match: Relu(from_chip(com.acme.Conv(*inputs, **window)))
    rewrite: channels_first(com.acme.Conv(*inputs, relu=1, **window))
    examples:
      - given: >
          (float[1,3,3,1] x) => (float[1,2,3,3] y) <float[2,1,1,1] w = {2, -3}>
          { c = com.acme.Conv(x, w)  t = Transpose<perm=[0,3,1,2]>(c)  y = Relu(t) }
        becomes: from_chip(com.acme.Conv(x, _, relu=1))
