# Ops that pick or place elements, which older opsets lack, from comparisons of places.
version: 1
use: builtin:lowering/steps.yaml

ops:
  ByCoordinates: [GatherND, ScatterND]
  Scattering: [ScatterND, ScatterElements]

functions:
  # Each element of the data is compared with each update, which has to fit in memory.
  may_compare(data, indices): not provable(prod(data.shape) * prod(indices) > 2 ** 28)
  # The data, combined with the updates that hit it. Those lie along these axes, which the data
  # lacks.
  combined(data, hits, updates, axes, how): >
    data + ReduceSum(Where(hits, updates, 0), axes=axes, keepdims=0) if how == "add"
    else data * ReduceProd(Where(hits, updates, 1), axes=axes, keepdims=0) if how == "mul"
    else Max(data, ReduceMax(Where(hits, updates, unsqueezed(data, axes)), axes=axes, keepdims=0))
    if how == "max"
    else Min(data, ReduceMin(Where(hits, updates, unsqueezed(data, axes)), axes=axes, keepdims=0))
  can_combine(data): is_wide(data) or data.dtype in [int32, int64]
  # ONNX Runtime's ReduceProd saturates where a Mul wraps around, and its Mod refuses a size of 0.
  can_reduce(data, how): >
    how in ["add", "mul", "max", "min"] and can_combine(data) and (how != "mul" or is_wide(data))
    and not has_zero(data.shape)

rules:
  - id: trilu-as-where
    why: An element stays or not by how far its column is beyond its row.
    opset: ">=14"
    match: y = Trilu(x, k?, upper=is_upper)
    where: not supported(y) and (is_float(x.dtype) or is_integer(x.dtype) or x.dtype == bool)
    rewrite: |
      beyond = counting(size_of(x, -1), 0) - counting(size_of(x, -2), 1)
      hidden = Less(beyond, k or 0) if is_upper else Greater(beyond, k or 0)
      And(x, Not(hidden)) if x.dtype == bool else Where(hidden, 0, x)
    examples:
      - given: (float[N,2,2] x) => (float[N,2,2] y) { y = Trilu(x) }
        becomes: Where(_, 0, x)
      - given: (bool[N,M] x, int64 k) => (bool[N,M] y) { y = Trilu<upper=0>(x, k) }
        becomes: And(x, Not(Greater(_, k)))
      - given: (float[2,2] x) => (float[2,2] y) { y = Neg(x) }
        unchanged: true

  - id: gather-nd-without-batch
    why: The place in the batch can be one more coordinate.
    opset: ">=12"
    match: y = GatherND(x, indices, batch_dims=count)
    where:
      - not supported(y) and 0 < count < indices.rank
      - x.shape[:count] == indices.shape[:count]
    rewrite: |
      shape = Concat(Slice(Shape(indices), [0], [-1]), [1], axis=0)
      batch = [Expand(places_along(indices, axis), shape) for axis in range(count)]
      GatherND(x, Concat(*batch, indices, axis=-1))
    examples:
      - given: |
          (float[2,3] x) => (float[2] y) <int64[2,1] i = {2, -3}> {
            y = GatherND<batch_dims=1>(x, i)
          }
        becomes: GatherND(x, [[0, 2], [1, -3]])
      - given: (float[2,3] x) => (float[2,3] y) <int64[2,1] i = {1, 0}> { y = GatherND(x, i) }
        unchanged: true

  - id: coordinates-as-int64
    why: Before opset 29, these ops take no other indices.
    opset: ">=29"
    priority: 1
    match: y = ByCoordinates(data, indices, *updates, **attrs)
    where: not supported(y) and indices.dtype == int32
    rewrite: ByCoordinates(data, Cast(indices, to=int64), *updates, **attrs)
    examples:
      - given: (float[2,3] x) => (float[2,3] y) <int32[2,1] i = {1, -2}> { y = GatherND(x, i) }
        becomes: GatherND(x, [[1], [-2]])
      - given: (float[2,3] x) => (float[2,3] y) <int64[2,1] i = {1, 0}> { y = GatherND(x, i) }
        unchanged: true

  - id: scatter-mean-as-sums
    why: One scatter adds the updates up, and another counts them.
    fidelity: rounding
    opset: ">=29"
    match: y = Scattering(data, indices, updates, reduction="mean", **attrs)
    let:
      wide: int64 if is_integer(data.dtype) else data.dtype if is_wide(data) else float32
    where: not supported(y) and (is_float(data.dtype) or lossless(data.dtype, int64))
    rewrite: |
      olds, news = [Expand(tensor(1, wide), Shape(x)) for x in [data, updates]]
      count = Scattering(olds, indices, news, reduction="add", **attrs)
      total = Scattering(as_type(data, wide), indices, as_type(updates, wide), reduction="add",
                         **attrs)
      as_type((total - Mod(total, count) if wide == int64 else total) / count, data.dtype)
    examples:
      - given: |
          (float[3,2] x, float[3,2] u) => (float[3,2] y) <int64[3,1] i = {2, 0, -1}> {
            y = ScatterND<reduction="mean">(x, i, u)
          }
        becomes: ScatterND(x, _, u, reduction="add") / _
      - given: |
          (int32[2,3] x, int32[2,2] u) => (int32[2,3] y) <int64[2,2] i = {2, -1, 0, 1}> {
            y = ScatterElements<axis=1, reduction="mean">(x, i, u)
          }
        becomes: Cast((total - Mod(total, _)) / _, to=int32)
      - given: |
          (float[3] x, float[1] u) => (float[3] y) <int64[1,1] i = {2}> { y = ScatterND(x, i, u) }
        unchanged: true

  - id: scatter-nd-as-reduction
    why: Each element is combined with the updates whose coordinates are its own.
    fidelity: rounding
    opset: ">=16"
    match: y = ScatterND(data, indices, updates, reduction=how)
    let:
      depth: indices.shape[-1]
      lead: indices.rank
    where:
      - not supported(y) and can_reduce(data, how) and static(depth, data.rank)
      - depth > 0 and may_compare(data, indices.shape[:-1])
    rewrite: |
      # One more axis, so that there is one to reduce.
      tuples = Unsqueeze(indices, axes=[0])
      each = [Equal(unsqueezed(Mod(Gather(tuples, axis, axis=-1), size_of(data, axis)),
                               range(lead, lead + data.rank)),
                    places_along(data, axis))
              for axis in range(depth)]
      hits = each[0]
      for more in each[1:]:
        hits = And(hits, more)
      combined(data, hits, Unsqueeze(updates, axes=[0] + range(lead, lead + depth)), range(lead),
               how)
    examples:
      - given: |
          (float[3,2] x, float[3,2] u) => (float[3,2] y) <int64[3,1] i = {2, 0, -1}> {
            y = ScatterND<reduction="add">(x, i, u)
          }
        becomes: x + ReduceSum(Where(_, _, 0), axes=[0, 1], keepdims=0)
      - opset: 29
        given: |
          (float[3] x, float[1] u) => (float[3] y) <int64[1,1] i = {2}> {
            y = ScatterND<reduction="mean">(x, i, u)
          }
        unchanged: true
      - given: |
          (float[3] x, float[1] u) => (float[3] y) <int64[1,1] i = {2}> { y = ScatterND(x, i, u) }
        unchanged: true

  - id: scatter-elements-as-reduction
    why: Each element is combined with the updates whose index is its own.
    fidelity: rounding
    opset: ">=16"
    match: y = ScatterElements(data, indices, updates, axis=a, reduction=how)
    let:
      others: "[0 if axis == a else 1 for axis in range(data.rank)]"
      is_whole: all(n == m for n, m, other in zip(data.shape, indices.shape, others) if other)
    where:
      - not supported(y) and can_reduce(data, how)
      - may_compare(data, [indices.shape[a]])
    rewrite: |
      places = Mod(as_type(indices, int64), size_of(data, a))
      # The indices may stop short of the data on the other axes, and -1 hits nothing.
      pads = Concat([0] * data.rank, (Shape(data) - Shape(indices)) * others, axis=0)
      at, values = ([places, updates] if provable(is_whole)
                    else [Pad(places, pads, -1), Pad(updates, pads)])
      hits = Equal(Unsqueeze(at, axes=[a + 1]), places_along(data, a))
      combined(data, hits, Unsqueeze(values, axes=[a + 1]), [a], how)
    examples:
      - given: |
          (float[2,3] x, float[2,2] u) => (float[2,3] y) <int64[2,2] i = {2, -1, 0, 1}> {
            y = ScatterElements<axis=1, reduction="mul">(x, i, u)
          }
        becomes: x * ReduceProd(Where(_, _, 1), axes=[1], keepdims=0)
      - given: |
          (float[3,3] x, float[2,2] u) => (float[3,3] y) <int64[2,2] i = {2, 1, 2, 0}> {
            y = ScatterElements<reduction="max">(x, i, u)
          }
        becomes: Pad(u, _)
      - given: |
          (float[3] x, float[1] u) => (float[3] y) <int64[1] i = {2}> {
            y = ScatterElements(x, i, u)
          }
        unchanged: true

  - id: tensor-scatter-as-scatter
    why: Each entry of the batch is written at the places from its own start on.
    opset: ">=24"
    match: y = TensorScatter(cache, update, starts?, axis=a, mode=mode)
    where: not supported(y) and 0 < a < cache.rank and not has_zero(cache.shape)
    rewrite: |
      steps = places_along(update, a)
      first = Mod(starts, size_of(cache, a)) if starts and mode == "circular" else starts
      places = Unsqueeze(first, axes=range(1, cache.rank)) + steps if starts else steps
      wrapped = Mod(places, size_of(cache, a)) if mode == "circular" else places
      ScatterElements(cache, Expand(wrapped, Shape(update)), update, axis=a)
    examples:
      - given: |
          (float[2,4,3] c, float[2,2,3] u) => (float[2,4,3] y) <int64[2] s = {1, 3}> {
            y = TensorScatter<mode="circular">(c, u, s)
          }
        becomes: ScatterElements(c, Expand([[[1], [2]], [[3], [0]]], _), u, axis=1)
      - given: |
          (float[3] x, float[1] u) => (float[3] y) <int64[1] i = {2}> {
            y = ScatterElements(x, i, u)
          }
        unchanged: true

  - id: cumprod-as-products
    why: Each step doubles the number of elements that a product has taken in.
    fidelity: rounding
    opset: ">=26"
    match: y = CumProd(x, axis=a, exclusive=skips_own, reverse=is_backward)
    let:
      size: x.shape[a]
      axis: a % x.rank
    where: not supported(y) and can_combine(x) and static(size) and size > 0
    rewrite: |
      result = x
      for step in [0] * skips_own + [2 ** level for level in range(40) if 2 ** level < size]:
        by = max(step, 1) * (-1 if is_backward else 1)
        moved = Pad(result, for_all_axes([by], [axis], x.rank, 0)
                    + for_all_axes([-by], [axis], x.rank, 0), 1)
        result = result * moved if step > 0 else moved
      result
    examples:
      - given: (float[N,3] x) => (float[N,3] y) <int64 a = {1}> { y = CumProd(x, a) }
        becomes: x * Pad(x, [0, 1, 0, -1], 1)
      - given: |
          (float[5] x) => (float[5] y) <int64 a = {0}> { y = CumProd<exclusive=1, reverse=1>(x, a) }
        becomes: Pad(x, [-1, 1], 1)
      - given: (float[N] x) => (float[N] y) <int64 a = {0}> { y = CumProd(x, a) }
        unchanged: true
