# Ways around forms that a runtime computes wrongly, or cannot size, although it has the op.
version: 1
use: builtin:lowering/images.yaml

rules:
  - id: equal-to-itself-as-bound
    why: Every number but NaN equals itself, and every number but NaN reaches minus infinity.
    opset: ">=12"
    match: y = Equal(x, x)
    where: not supported(y) and (is_wide(x) or x.dtype == float16)
    rewrite: GreaterOrEqual(x, -inf)
    examples:
      - given: (float[4] x) => (bool[4] y) { r = Sqrt(x)  y = Equal(r, r) }
        becomes: GreaterOrEqual(Sqrt(x), _)
      - given: (float[4] x, float[4] z) => (bool[4] y) { y = Equal(x, z) }
        unchanged: true

  - id: softplus-below-bound
    why: Beyond 80, where its exponential may overflow, a Softplus gives its input.
    fidelity: rounding
    opset: ">=8"
    priority: -1
    match: y = Softplus(x)
    where: not supported(y) and x.dtype == float32 and x is not Reshaping?(Min(_, 80), *_, **_)
    rewrite: Max(Softplus(Min(x, 80)), x)
    examples:
      - given: (float[4] x) => (float[4] y) { y = Softplus(x) }
        becomes: Max(Softplus(Min(x, 80)), x)
      - given: (float[4] x) => (float[4] y) <float c = {80}> { m = Min(x, c)  y = Softplus(m) }
        unchanged: true

  - id: conv-bias-apart
    why: A bias that is not a constant can be added afterwards.
    fidelity: rounding
    for: [{Op: Conv}, {Op: ConvTranspose}]
    match: y = $Op(x, w, b, **attrs)
    where: not supported(y) and const(w) and not const(b) and is_wide(y)
    rewrite: $Op(x, w, **attrs) + by_channel(b, w)
    examples:
      - given: |
          (float[1,1,3] x, float[2] b) => (float[1,2,3] y) <float[2,1,1] w = {2, 3}> {
            y = Conv(x, w, b)
          }
        becomes: Conv(x, _) + Reshape(b, _)
      - given: |
          (float[1,1,3] x) => (float[1,2,3] y) <float[2,1,1] w = {2, 3}, float[2] b = {1, 2}> {
            y = Conv(x, w, b)
          }
        unchanged: true

  - id: stepped-slice-as-range
    why: A Range lists the rows that a step visits, however many there are.
    opset: ">=11"
    match: y = Slice(x, starts=[start], ends=[end], axes=[a], steps=[step])
    where:
      - not supported(y) and static(start, end, step) and not static(x.shape[a])
      - (step > 1 and start >= 0 and end >= 2 ** 31 - 1) or (step < 0 and start == -1 and end < -2 ** 30)
    rewrite: |
      size = size_of(x, a)
      first = Min(size, start) if start > 0 else 0
      Gather(x, Range(first, size, step) if step > 0 else size - 1 - Range(0, size, -step), axis=a)
    examples:
      - given: |
          (float[2,N] x) => (float[2,?] y)
          <int64[1] one = {1}, int64[1] end = {9223372036854775807}, int64[1] two = {2}> {
            y = Slice(x, one, end, one, two)
          }
        becomes: Gather(x, Range(_, _, 2), axis=1)
      - given: |
          (float[N] x) => (float[N] y) <int64[1] last = {-1}, int64[1] end = {-9223372036854775807}> {
            y = Slice(x, last, end, last, last)
          }
        becomes: Gather(x, _ - Range(0, _, 1))
      - given: |
          (float[2,N] x) => (float[2,?] y) <int64[1] one = {1}, int64[1] end = {5}, int64[1] two = {2}> {
            y = Slice(x, one, end, one, two)
          }
        unchanged: true

  - id: resize-as-blends
    why: Along each axis, a new pixel lies between two old ones.
    fidelity: rounding
    opset: ">=11"
    priority: -2
    match: y = resized(x, scales, sizes, "linear", how, rounding, a, excludes)
    let:
      axes: changed_axes(x, scales, sizes)
    where: not supported(y) and x.dtype == float32 and not const(x) and are_resizable(x, y, axes, how)
    rewrite: |
      result = x
      for axis in axes:
        # Resizing the pixels' own numbers says where each new one lies.
        places = Squeeze(resized_rows(tensor([range(x.shape[axis])], float32), axis, y,
                                      none if sizes else scales, "linear", how, rounding, a, excludes),
                         axes=[0])
        before = Floor(places)
        after = Min(before + 1, x.shape[axis] - 1)
        share = unsqueezed(places - before, range(1, x.rank - axis))
        low, high = [Gather(result, Cast(side, to=int64), axis=axis) for side in [before, after]]
        result = low * (1 - share) + high * share
      result
    examples:
      - given: |
          (float[N,3,2] x) => (float[N,7,2] y) <float[3] s = {1, 2.5, 1}> {
            y = Resize<mode="linear">(x, , s)
          }
        becomes: Gather(x, _, axis=1) * _ + Gather(x, _, axis=1) * _
      - given: |
          (float[1,N] x) => (float[1,?] y) <float[2] s = {1, 2}> { y = Resize<mode="linear">(x, , s) }
        unchanged: true
