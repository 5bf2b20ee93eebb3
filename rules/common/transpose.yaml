# Transposes that meet each other, or a change of shape.
version: 1
use: builtin:definitions.yaml

rules:
  - id: transpose-chain
    why: Two permutations are one.
    match: Transpose(Transpose(x, perm=p), perm=q)
    let:
      perm: "[p[axis] for axis in q]"
    where: static(perm)
    rewrite: x if perm == range(len(perm)) else Transpose(x, perm=perm)
    shared: true
    examples:
      - given: |
          (float[2,3,4] x) => (float[3,4,2] y) {
            t = Transpose<perm=[1,0,2]>(x)
            y = Transpose<perm=[0,2,1]>(t)
          }
        becomes: Transpose(x, perm=[1, 2, 0])
      - given: |
          (float[2,3] x) => (float[2,3] y) { t = Transpose(x)  s = Softmax(t)  y = Transpose(s) }
        unchanged: true

  - id: transpose-of-flattened-batch
    why: The batch axes are flattened only to transpose each matrix, which a Transpose does anyway.
    match: Reshape(Transpose(Reshape(x, flat, **_), perm=[0, 2, 1]), target, **_)
    where:
      - x.rank > 3 and flat.value[1:] == x.shape[-2:] and x.shape[-1] > 0
      - not provable(prod(x.shape) == 0)
      - target.value == x.shape[:-2] + [x.shape[-1], x.shape[-2]]
    rewrite: Transpose(x, perm=swapping(x.rank - 2, x.rank))
    examples:
      - given: |
          (float[2,2,3,4] x) => (float[2,2,4,3] y)
          <int64[3] f = {-1, 3, 4}, int64[4] s = {2, 2, 4, 3}> {
            r = Reshape(x, f)
            t = Transpose<perm=[0,2,1]>(r)
            y = Reshape(t, s)
          }
        becomes: Transpose(x, perm=[0, 1, 3, 2])
      - given: |
          (float[2,2,3,4] x) => (float[2,2,4,3] y)
          <int64[3] f = {-1, 6, 4}, int64[4] s = {2, 2, 4, 3}> {
            r = Reshape(x, f)
            t = Transpose<perm=[0,2,1]>(r)
            y = Reshape(t, s)
          }
        unchanged: true

  - id: split-axis-before-transpose
    why: The last Reshape only cuts one axis in two, which the first can do.
    match: |
      r = Reshaping(x, *_, **_)
      t = Transpose(r, perm=p)
      y = Reshape(t, _, **_)
    let:
      cut: first_difference(t.shape, y.shape)
      shape: r.shape[:p[cut]] + y.shape[cut:cut + 2] + r.shape[p[cut] + 1:]
      moved: "[axis + 1 if axis > p[cut] else axis for axis in p]"
    where:
      - y.shape[cut + 2:] == t.shape[cut + 1:] and prod(y.shape[cut:cut + 2]) == t.shape[cut]
      - y.rank == t.rank + 1 and reshape_target(x, shape) != none and may_skip_reader(x)
    rewrite: |
      perm = moved[:cut + 1] + [p[cut] + 1] + moved[cut + 1:]
      Transpose(Reshape(x, shape=shape), perm=perm)
    examples:
      - given: |
          (float[5,N,6] x) => (float[N,2,5,3] y)
          <int64[3] f = {5, -1, 3}, int64[4] s = {-1, 2, 5, 3}> {
            r = Reshape(x, f)
            t = Transpose<perm=[1,0,2]>(r)
            y = Reshape(t, s)
          }
        becomes: Transpose(Reshape(x, [5, 0, 2, 3]), perm=[1, 2, 0, 3])
      - given: |
          (float[12] x) => (float[2,2,3] y) <int64[2] f = {4, 3}, int64[3] s = {2, 2, 3}> {
            r = Reshape(x, f)
            t = Transpose(r)
            y = Reshape(t, s)
          }
        unchanged: true

  - id: squeeze-before-transpose
    why: The axes of size 1 can go in the Reshape that is there.
    match: |
      r = Reshaping(x, *_, **_)
      Squeeze(Transpose(r, perm=p), axes=a)
    let:
      perm: "[axis for i, axis in enumerate(p) if i not in a]"
      shape: "[r.shape[axis] for axis in sorted(perm)]"
    where: len(perm) > 0 and reshape_target(x, shape) != none and may_skip_reader(x)
    rewrite: Transpose(Reshape(x, shape=shape), perm=[index(sorted(perm), axis) for axis in perm])
    examples:
      - given: |
          (float[6] x) => (float[3,2] y) <int64[3] s = {1, 2, 3}, int64[1] a = {2}> {
            r = Reshape(x, s)
            t = Transpose(r)
            y = Squeeze(t, a)
          }
        becomes: Transpose(Reshape(x, [2, 3]), perm=[1, 0])
      - given: |
          (float[1,2,3] x) => (float[3,2] y) <int64[1] a = {2}> {
            t = Transpose(x)
            y = Squeeze(t, a)
          }
        unchanged: true

  - id: depth-to-space
    why: A pixel shuffle is one op.
    opset: ">=11"
    match: |
      blocks = Reshape(x, first, **_)
      y = Reshape(Transpose(blocks, perm=p), last, **_)
    let:
      size: blocks.shape[2]
      channels: x.shape[1] // (size * size)
      is_crd: p == [0, 1, 4, 2, 5, 3] and blocks.shape[1:4] == [channels, size, size]
      is_dcr: p == [0, 3, 4, 1, 5, 2] and blocks.shape[1:4] == [size, size, channels]
    where:
      - is_wide(x) and x.rank == 4 and static(size, channels) and size > 1 and (is_crd or is_dcr)
      - x.shape[1] == channels * size * size
      - is_reshaped_to(blocks, first, with_sizes(x.shape, 1, blocks.shape[1:4]))
      - is_reshaped_to(y, last, [x.shape[0], channels, x.shape[2] * size, x.shape[3] * size])
    rewrite: DepthToSpace(x, blocksize=size, mode="CRD" if is_crd else "DCR")
    examples:
      - given: |
          (float[N,8,1,3] x) => (float[N,2,2,6] y)
          <int64[6] s = {0, 2, 2, 2, 1, 3}, int64[4] f = {0, 2, 2, 6}> {
            r = Reshape(x, s)
            t = Transpose<perm=[0,1,4,2,5,3]>(r)
            y = Reshape(t, f)
          }
        becomes: DepthToSpace(x, blocksize=2, mode="CRD")
      - given: |
          (float[N,8,1,3] x) => (float[N,2,2,6] y)
          <int64[6] s = {0, 2, 2, 2, 1, 3}, int64[4] f = {0, 2, 2, 6}> {
            r = Reshape(x, s)
            t = Transpose<perm=[0,1,4,3,5,2]>(r)
            y = Reshape(t, f)
          }
        unchanged: true
