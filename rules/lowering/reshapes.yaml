# Changes of shape and repeats, from a plain Reshape and a few other ops.
version: 1
use: builtin:lowering/steps.yaml

ops:
  Regrouping: [Flatten, Squeeze, Unsqueeze]

rules:
  - id: reshaping-as-reshape
    why: A Reshape with a constant target gives the same shape.
    match: y = Regrouping(x, *_, **_) | Transpose(x, perm=p)
    let:
      moved: "[axis for axis in p if not provable(x.shape[axis] == 1)]"
    where:
      - not supported(y) and reshape_target(x, y.shape) != none
      - p is none or moved == sorted(moved)
    rewrite: Reshape(x, shape=y.shape)
    examples:
      - given: (float[N,3] x) => (float[N,1,1,3] y) <int64[2] a = {1, 2}> { y = Unsqueeze(x, a) }
        becomes: Reshape(x, [0, 1, 1, 3])
      - given: (float[2,1,3] x) => (float[1,2,3] y) { y = Transpose<perm=[1,0,2]>(x) }
        becomes: Reshape(x, [1, 2, 3])
      - given: (float[N,M] x) => (float[?,1] y) { y = Flatten<axis=2>(x) }
        becomes: Reshape(x, [-1, 1])
      - given: (float[2,3] x) => (float[3,2] y) { y = Transpose(x) }
        unchanged: true

  - id: squeeze-axis-by-axis
    why: The axes can come one at a time from the first, and go one at a time from the last.
    for: [{Op: Unsqueeze, axes: a}, {Op: Squeeze, axes: reversed(a)}]
    match: y = $Op(x, axes=a)
    where: not supported(y) and len(a) > 1 and min(a) >= 0
    rewrite: |
      result = x
      for axis in $axes:
        result = $Op(result, axes=[axis])
      result
    examples:
      - given: (float[N,M] x) => (float[1,N,1,M] y) <int64[2] a = {-2, 0}> { y = Unsqueeze(x, a) }
        becomes: Unsqueeze(Unsqueeze(x, axes=[0]), axes=[2])
      - given: (float[1,N,1,M] x) => (float[N,M] y) <int64[2] a = {0, 2}> { y = Squeeze(x, a) }
        becomes: Squeeze(Squeeze(x, axes=[2]), axes=[0])
      - given: (float[N,M] x) => (float[1,N,M] y) <int64[1] a = {0}> { y = Unsqueeze(x, a) }
        unchanged: true

  - id: reshaping-as-computed-reshape
    why: Where no constant gives the shape, it can be read from the input.
    opset: ">=14"
    match: y = Regrouping(x, *_, **_)
    where: not supported(y) and reshape_target(x, y.shape) == none and not has_zero(y.shape)
    rewrite: Reshape(x, shape=y.shape)
    examples:
      - given: (float[2,N,M] x) => (float[?,M] y) { y = Flatten<axis=2>(x) }
        becomes: Reshape(x, Concat(*_, axis=0), allowzero=1)
      - given: (float[2,3] x) => (float[6,1] y) { y = Flatten<axis=2>(x) }
        unchanged: true

  - id: reshape-target-in-full
    why: Sizes that are known need no 0 and no -1.
    match: y = Reshape(x, shape=target, **_)
    where: not supported(y) and static(y.shape) and min(target) <= 0 and min(y.shape) > 0
    rewrite: Reshape(x, tensor(y.shape, int64))
    examples:
      - given: (float[2,3,4] x) => (float[2,12] y) <int64[2] s = {0, -1}> { y = Reshape(x, s) }
        becomes: Reshape(x, [2, 12])
      - given: (float[N,3,4] x) => (float[N,12] y) <int64[2] s = {0, 12}> { y = Reshape(x, s) }
        unchanged: true

  - id: depth-to-space-as-transpose
    why: That is its definition.
    match: y = DepthToSpace(x, blocksize=size, mode=mode)
    where: not supported(y) and static(x.shape[1:]) and prod(x.shape[1:]) > 0
    rewrite: |
      depth = [y.shape[1], size, size] if mode == "CRD" else [size, size, y.shape[1]]
      blocks = Transpose(Reshape(x, shape=[0] + depth + x.shape[2:]),
                         perm=[0, 1, 4, 2, 5, 3] if mode == "CRD" else [0, 3, 4, 1, 5, 2])
      Reshape(blocks, shape=[0] + y.shape[1:])
    examples:
      - given: (float[N,8,3,2] x) => (float[N,2,6,4] y) { y = DepthToSpace<blocksize=2>(x) }
        becomes: Reshape(Transpose(Reshape(x, _), perm=[0, 3, 4, 1, 5, 2]), [0, 2, 6, 4])
      - given: |
          (float[1,8,3,2] x) => (float[1,2,6,4] y) { y = DepthToSpace<blocksize=2, mode="CRD">(x) }
        becomes: Reshape(Transpose(Reshape(x, _), perm=[0, 1, 4, 2, 5, 3]), _)
      - given: (float[1,4,H,2] x) => (float[1,1,?,4] y) { y = DepthToSpace<blocksize=2>(x) }
        unchanged: true

  - id: expand-as-tile
    why: Each axis of size 1 is repeated a known number of times.
    priority: -1
    match: y = Expand(x, _)
    let:
      times: >
        [1 if provable(size == full) else full if size == 1 else none
         for size, full in zip(padded(x.shape, y.rank), y.shape)]
    where: not supported(y) and none not in times and static(times) and min(times) > 0
    rewrite: |
      ranked = unsqueezed(x, range(y.rank - x.rank))
      Tile(ranked, times) if max(times) > 1 else ranked
    examples:
      - given: (bool[N,1] x) => (bool[2,N,3] y) <int64[3] s = {2, 1, 3}> { y = Expand(x, s) }
        becomes: Tile(Unsqueeze(x, axes=[0]), [2, 1, 3])
      - why: The axis may have that size already.
        given: (bool[N] x) => (bool[3] y) <int64[1] s = {3}> { y = Expand(x, s) }
        unchanged: true

  - id: expand-as-computed-mul
    why: A product with ones broadcasts too, and a ConstantOfShape makes them at any size.
    opset: ">=9"
    priority: -2
    match: y = Expand(x, shape)
    where:
      - not supported(y) and shape.rank == 1
      - (is_wide(x) or x.dtype in [float16, int32, int64])
    rewrite: x * ConstantOfShape(shape, value=tensor([1], x.dtype))
    examples:
      - given: (float[1] x, float[N] like) => (float[N] y) { s = Shape(like)  y = Expand(x, s) }
        becomes: x * ConstantOfShape(Shape(like), value=1)
      - given: (bool[1] x, float[N] like) => (bool[N] y) { s = Shape(like)  y = Expand(x, s) }
        unchanged: true
