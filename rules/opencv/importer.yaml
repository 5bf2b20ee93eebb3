# Ways around what OpenCV's importer refuses or misreads.
version: 1
use: builtin:opencv/release.yaml

rules:
  - id: kernel-shape-written-out
    why: OpenCV 4 does not read it from the weights.
    fidelity: rounding
    for: [{Op: Conv}, {Op: ConvTranspose}]
    priority: 1
    match: y = $Op(x, w, b?, kernel_shape=kernel, **attrs)
    where: opencv < "5" and not has_attribute(y, "kernel_shape") and static(kernel)
    rewrite: $Op(x, w, b, kernel_shape=kernel, **attrs)
    examples:
      - given: (float[1,1,4] x, float[1,1,3] w) => (float[1,1,2] y) { y = Conv(x, w) }
        becomes: Conv(x, w, kernel_shape=[3])
      - given: |
          (float[1,1,4] x, float[1,1,3] w) => (float[1,1,2] y) { y = Conv<kernel_shape=[3]>(x, w) }
        unchanged: true

  - id: cast-of-whole-numbers
    why: The fraction can go before the Cast, which in OpenCV 4 does nothing.
    opset: ">=9"
    match: y = Cast(x, to=dtype, **_)
    where: not supported(y) and is_wide(x) and is_integer(dtype) and x is not whole()
    rewrite: |
      # OpenCV 4 takes a vector for a column.
      row = Unsqueeze(x, axes=[0]) if x.rank == 1 else x
      cast = Cast(Sign(row) * Floor(Abs(row)), to=dtype)
      Squeeze(cast, axes=[0]) if x.rank == 1 else cast
    examples:
      - given: (float[1,9] x) => (int64[1,9] y) { y = Cast<to=7>(x) }
        becomes: Cast(Sign(x) * Floor(Abs(x)), to=int64)
      - given: (float[9] x) => (int64[9] y) { y = Cast<to=7>(x) }
        becomes: Squeeze(Cast(Sign(_) * Floor(_), to=int64), axes=[0])
      - given: (float[9] x) => (int64[9] y) { r = Round(x)  y = Cast<to=7>(r) }
        unchanged: true

  - id: div-without-remainder
    why: OpenCV 4 divides integers as floats, which is right once the remainder is taken off.
    opset: ">=10"
    match: y = Div(a, b)
    where:
      - not supported(y) and not only_5(y) and y.dtype in [int32, int64]
      # A vector becomes a row first.
      - a is not multiple_of(b) and y.rank != 1
    rewrite: (a - Mod(a, b, fmod=1)) / b
    examples:
      - given: (int32[1,9] x) => (int32[1,9] y) <int32 n = {-3}> { y = Div(x, n) }
        becomes: (x - Mod(x, -3, fmod=1)) / -3
      - given: (int32[1,9] x) => (int32[1,9] y) <int32 n = {-3}> { y = Div(x, n) }
        set: {opencv: "5"}
        unchanged: true

  - id: concat-of-copied-input
    why: Beside a constant, OpenCV 4 loses an input of the model. It keeps a product.
    match: y = Concat(*xs, axis=a)
    where:
      - not supported(y) and not only_5(y) and (is_float(y.dtype) or y.dtype in [int32, int64])
      - any(const(x) for x in xs) and any(is_input(x) for x in xs)
    rewrite: Concat(*[x * 1 if is_input(x) else x for x in xs], axis=a)
    examples:
      - given: (float[1,2] x) => (float[1,3] y) <float[1,1] c = {5}> { y = Concat<axis=1>(c, x) }
        becomes: Concat(_, x * 1, axis=1)
      - given: (float[1,2] x) => (float[1,4] y) { y = Concat<axis=1>(x, x) }
        unchanged: true

  - id: misfused-sum-respelled
    why: With the other sign, the importer leaves it apart from the nodes before it.
    fidelity: rounding
    priority: 1
    match: y = Shift(a, b)
    where: not supported(y) and y is misfused() and is_float(y.dtype)
    rewrite: a + b * -1 if made_by(y) == "Sub" else b - a * -1 if const(a) else a - b * -1
    examples:
      - given: |
          (float[2,2] x, float[2,2] w) => (float[2,2] y) <float[2,1] c = {1, 2}> {
            p = MatMul(x, w)
            y = Add(p, c)
          }
        becomes: MatMul(x, w) - _
      - given: |
          (float[2,2] x, float[2,2] w) => (float[2,2] y) <float[2] c = {1, 2}> {
            p = MatMul(x, w)
            y = Add(p, c)
          }
        unchanged: true

  - id: reshape-channels-written-out
    why: Where a 0 copies the channels, OpenCV 5 takes the number of their blocks.
    match: y = Reshape(x, shape=target)
    where: not supported(y) and target[1] == 0 and static(x.shape[1]) and x.shape[1] > 0
    rewrite: Reshape(x, tensor(target[:1] + [x.shape[1]] + target[2:], int64))
    examples:
      - given: |
          (float[N,4,6] x) => (float[N,4,2,3] y) <int64[4] s = {0, 0, 2, 3}> { y = Reshape(x, s) }
        becomes: Reshape(x, [0, 4, 2, 3])
      - given: |
          (float[2,N,6] x) => (float[2,N,2,3] y) <int64[4] s = {0, 0, 2, 3}> { y = Reshape(x, s) }
        unchanged: true
