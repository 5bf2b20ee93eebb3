# Every op on floats goes to rank 4, between an Unsqueeze and a Squeeze that cancel with those of its
# neighbours. An op that the table of roles does not list stays as it is.
version: 1
use: layout.yaml

# The table of roles. Ops with a role of their own, such as Slice or Pad, are named by their rule.
ops:
  # No axis, and any other input is a scalar.
  EachElement: [Unary]
  # No axis, and all inputs line up at their last.
  Aligned: [Broadcasting, PRelu]
  # `axis`, and the shape stays.
  AlongAxis: [Softmax, LogSoftmax, Hardmax, LpNormalization, CumSum]
  # `axis`, along which the scale and the zero point lie if they are vectors.
  Quantizing: [QuantizeLinear, DequantizeLinear]
  # `axis`, which goes unless `keepdims`.
  Choosing: [ArgMax, ArgMin]
  # `axes`, which go unless `keepdims`.
  Reducing: [Reduce]
  # `axis`, and all inputs have the same rank.
  Joining: [Concat, GatherElements, ScatterElements]
  # `axis` and all after it, with which the other inputs line up.
  FromAxis: [LayerNormalization, RMSNormalization]
  # Axis 1 holds the channels, and any other input has a value for each.
  PerChannel: [BatchNormalization, InstanceNormalization, GroupNormalization, LRN,
               GlobalAveragePool, GlobalMaxPool, GlobalLpPool]
  # The same, with a window over the axes after it.
  Pooling: [AveragePool, MaxPool, LpPool]
  # The same, and the weights have those axes too.
  Convolving: [Conv, ConvTranspose]

functions:
  # Integers are sizes and indices, which the DLA never sees, and quantized weights are no work.
  is_activation(x): >
    is_float(x.dtype) and not const(x) and x is not quantized_weight()
    and not provable(prod(x.shape) == 0)
  is_low(x): is_activation(x) and x.rank < 4
  # Whether an op on these tensors is one on floats, some of them below rank 4.
  are_low(tensors): any(is_low(x) for x in tensors) and all(x.rank <= 4 for x in tensors)
  # The places of the first operand that has a source, and the result's rank and first size.
  places_among(xs, sources, y): |
    known = [places_of(x, source) for x, source in zip(xs, sources)
             if source is not none and x.rank == y.rank and provable(x.shape[:1] == y.shape[:1])]
    (known + [last_places(y.rank)])[0]
  # Pads list all the beginnings, and then all the ends.
  placed_pads(pads, places): placed(pads[:len(places)], places, 0) + placed(pads[len(places):], places, 0)
  on(axis, value, filler): "[value, filler] if axis == 0 else [filler, value]"

patterns:
  quantized_weight():
    match: DequantizeLinear(w, *_, **_)
    where: const(w)

rules:
  - id: dla-lift-unary
    why: The op does not care about the rank.
    match: y = EachElement(operand(x, source), *bounds, **attrs)
    let:
      places: places_of(x, source)
    where: are_low([x, y])
    rewrite: restored(EachElement(lifted(x, places), *bounds, **attrs), places)
    shared: true
    examples:
      - given: (float[2,3] x) => (float[2,3] y) { y = Relu(x) }
        becomes: Squeeze(Relu(Unsqueeze(x, axes=[0, 1])), axes=[0, 1])
      - why: It lies as it did before the Flatten.
        given: (float[N,3,1,1] x) => (float[N,3] y) { f = Flatten(x)  y = Relu(f) }
        becomes: Squeeze(Relu(Unsqueeze(_, axes=[2, 3])), axes=[2, 3])
      - why: A Cast keeps its type, and so what it cuts off.
        given: (float[3] x) => (int32[3] y) { y = Cast<to=6>(x) }
        becomes: Squeeze(Cast(_, to=int32), axes=[0, 1, 2])
      - given: (int64[2] x) => (int64[2] y) { y = Abs(x) }
        unchanged: true

  - id: dla-lift-broadcast
    why: The operands still line up if all get the same axes.
    match: y = Aligned(*operand(xs, sources), **attrs)
    let:
      places: places_among(xs, sources, y)
    where: are_low(xs + [y])
    rewrite: |
      operands = [x if const(x) and x.rank == 0 else lifted(x, places) for x in xs]
      restored(Aligned(*operands, **attrs), places)
    shared: true
    examples:
      - given: (float[2,3] x, float[3] b) => (float[2,3] y) { y = Sub(x, b) }
        becomes: Squeeze(Unsqueeze(x, axes=[0, 1]) - Unsqueeze(b, axes=[0, 1, 2]), axes=[0, 1])
      - given: |
          (float[N,3,1,1] x) => (float[N,3] y) <float[3] s = {1, 2, 3}> {
            f = Flatten(x)
            y = PRelu(f, s)
          }
        becomes: Squeeze(PRelu(_, [[[[1]], [[2]], [[3]]]]), axes=[2, 3])
      - given: (float[1,2,1,3] x, float[3] b) => (float[1,2,1,3] y) { y = Add(x, b) }
        becomes: y = x + Unsqueeze(b, axes=[0, 1, 2])
      - why: Integers above 2^24 would not survive as floats.
        given: (int64[2] a, int64[2] b) => (bool[2] y) { y = Greater(a, b) }
        unchanged: true

  - id: dla-lift-axis
    why: The axis moves to its place.
    match: AlongAxis(operand(x, source), axis=a, **attrs)
    let:
      places: places_along(x, source, [a])
    where: is_low(x) and 0 <= a < x.rank
    rewrite: restored(AlongAxis(lifted(x, places), axis=places[a], **attrs), places)
    shared: true
    examples:
      - given: (float[2,3] x) => (float[2,3] y) { y = LpNormalization<axis=0>(x) }
        becomes: Squeeze(LpNormalization(_, axis=2), axes=[0, 1])
      - why: The default was 1 then.
        opset: 11
        given: (float[2,3,2] x) => (float[2,3,2] y) { y = Softmax(x) }
        becomes: Squeeze(Softmax(_, axis=2), axes=[0])
      - given: (float[2,3] x, int64 a) => (float[2,3] y) { y = CumSum(x, a) }
        unchanged: true

  - id: dla-lift-quantize
    why: The axis moves to its place, and the scales stay a vector.
    match: y = Quantizing(operand(x, source), scale, zero?, axis=a, block_size=0, **attrs)
    let:
      places: places_of(x, source)
      is_per_axis: prod(scale.shape) > 1
    where:
      - are_low([x, y]) and scale.rank <= 1
      - not is_per_axis or 0 <= a < x.rank
    rewrite: |
      axis = places[a] if is_per_axis else none
      restored(Quantizing(lifted(x, places), scale, zero, axis=axis, **attrs), places)
    shared: true
    examples:
      - why: The default axis moves too.
        given: |
          (float[2,2] x) => (uint8[2,2] y) <float[2] s = {0.5, 2}> { y = QuantizeLinear(x, s) }
        becomes: Squeeze(QuantizeLinear(_, [0.5, 2], axis=3), axes=[0, 1])
      - given: |
          () => (float[2,2] y) <int8[2,2] w = {1, 2, 3, 4}, float s = {0.5}> {
            y = DequantizeLinear(w, s)
          }
        unchanged: true

  - id: dla-lift-argmax
    why: The axis moves to its place, and goes only in the Squeeze.
    match: Choosing(operand(x, source), axis=a, keepdims=keeps, **attrs)
    let:
      places: places_of(x, source)
    where: is_low(x) and 0 <= a < x.rank
    rewrite: |
      chosen = Choosing(lifted(x, places), axis=places[a], keepdims=1, **attrs)
      restored(chosen, [place for place in places if keeps or place != places[a]])
    shared: true
    examples:
      - given: (float[2,3] x) => (int64[3] y) { y = ArgMin<keepdims=0>(x) }
        becomes: Squeeze(ArgMin(_, axis=2, keepdims=1), axes=[0, 1, 2])
      - given: (float[1,2,3,2] x) => (int64[2,3,2] y) { y = ArgMin<keepdims=0>(x) }
        unchanged: true

  - id: dla-lift-reduce
    why: The axes move to their places, and go only in the Squeeze.
    match: y = Reducing(operand(x, source), axes=a, keepdims=keeps, **_)
    let:
      places: places_along(x, source, a)
      axes: "[places[axis] for axis in a]"
    where: are_low([x, y]) and len(a) > 0 and min(a) >= 0 and static(axes)
    rewrite: |
      reduced = Reducing(lifted(x, places), axes=axes, keepdims=1)
      restored(reduced, [place for place in places if keeps or place not in axes])
    shared: true
    examples:
      - given: |
          (float[2,3,4] x) => (float[2,3] y) <int64[1] a = {-1}> { y = ReduceMax<keepdims=0>(x, a) }
        becomes: Squeeze(ReduceMax(_, axes=[3], keepdims=1), axes=[0, 3])
      - given: (float[2,3] x) => (float y) { y = ReduceMin<keepdims=0>(x) }
        becomes: Squeeze(ReduceMin(_, axes=[2, 3], keepdims=1), axes=[0, 1, 2, 3])
      - given: (float[2,3] x, int64[1] a) => (float[?,?] y) { y = ReduceMax(x, a) }
        unchanged: true

  - id: dla-lift-concat
    why: The axis moves to its place in all the inputs.
    match: y = Joining(*operand(xs, sources), axis=a, **attrs)
    let:
      places: last_places(y.rank) if a == 0 else places_among(xs, sources, y)
    where: are_low(xs + [y]) and 0 <= a < y.rank
    rewrite: restored(Joining(*[lifted(x, places) for x in xs], axis=places[a], **attrs), places)
    shared: true
    examples:
      - given: (float[2,3] a, float[2,1] b) => (float[2,4] y) { y = Concat<axis=-1>(a, b) }
        becomes: Squeeze(Concat(_, _, axis=3), axes=[0, 1])
      - why: The indices stay integers.
        given: |
          (float[2,2] x) => (float[1,2] y) <int64[1,2] i = {1, 0}> { y = GatherElements(x, i) }
        becomes: Squeeze(GatherElements(_, [[[[1, 0]]]], axis=2), axes=[0, 1])
      - given: (int64[1] a, int64[2] b) => (int64[3] y) { y = Concat<axis=0>(a, b) }
        unchanged: true

  - id: dla-lift-split
    why: The axis moves to its place, and the sizes stay.
    match: "*ys = Split(operand(x, source), sizes?, axis=a, **attrs)"
    let:
      places: places_along(x, source, [a])
    where: is_low(x) and 0 <= a < x.rank
    rewrite: |
      *parts = Split(lifted(x, places), axis=places[a], split=[y.shape[a] for y in ys])
      ys = [restored(part, places) for part in parts]
    shared: true
    examples:
      - why: The default axis moves too.
        given: |
          (float[4,2] x) => (float[2,2] a, float[2,2] b) { a, b = Split<num_outputs=2>(x) }
        becomes: "*_ = Split(Unsqueeze(x, axes=[0, 1]), axis=2, split=[2, 2])"
      - given: (int64[2] x) => (int64[1] a, int64[1] b) { a, b = Split<num_outputs=2>(x) }
        unchanged: true

  - id: dla-lift-topk
    why: The axis moves to its place, for the values and for the indices.
    match: values, indices = TopK(operand(x, source), k=k, axis=a, **attrs)
    let:
      places: places_of(x, source)
    where: is_low(x) and 0 <= a < x.rank
    rewrite: |
      best, found = TopK(lifted(x, places), k=k, axis=places[a], **attrs)
      values = restored(best, places)
      indices = restored(found, places)
    shared: true
    examples:
      - given: |
          (float[3,2] x) => (float[2,2] v, int64[2,2] i) <int64[1] k = {2}> {
            v, i = TopK<axis=0>(x, k)
          }
        becomes: best, _ = TopK(_, k=2, axis=2); v = Squeeze(best, axes=[0, 1])
      - given: (float[3] x, int64[1] k) => (float[?] v, int64[?] i) { v, i = TopK(x, k) }
        unchanged: true

  - id: dla-lift-slice
    why: The axes move to their places, and the bounds stay.
    match: >
      Slice(operand(x, source), starts=s, ends=e, axes=a, steps=t)
      | Slice(operand(x, source), first, last, axes=a, steps=t)
    let:
      places: places_along(x, source, a)
      axes: "[places[axis] for axis in a]"
    where: is_low(x) and static(axes) and min(a) >= 0
    rewrite: |
      restored(Slice(lifted(x, places), starts=first or s, ends=last or e, axes=axes, steps=t), places)
    shared: true
    examples:
      - why: Axes that are left out move too.
        given: |
          (float[3,2] x) => (float[2,2] y) <int64[1] s = {1}, int64[1] e = {3}> { y = Slice(x, s, e) }
        becomes: Squeeze(Slice(_, starts=[1], ends=[3], axes=[2], steps=[1]), axes=[0, 1])
      - given: |
          (float[3,2] x, int64[1] a) => (float[?,?] y) <int64[1] s = {1}, int64[1] e = {3}> {
            y = Slice(x, s, e, a)
          }
        unchanged: true

  - id: dla-lift-pad
    why: The new axes get no padding.
    match: Pad(operand(x, source), pads=p, constant_value=fill, mode=mode, axes=a)
    let:
      places: places_along(x, source, [axis for i, axis in enumerate(a) if p[i] != 0 or p[i + len(a)] != 0])
      pads: placed_pads(p, [places[axis] for axis in a])
    where: is_low(x) and static(pads)
    rewrite: restored(Pad(lifted(x, places), pads=pads, constant_value=fill, mode=mode), places)
    shared: true
    examples:
      - given: (float[2,3] x) => (float[3,5] y) <int64[4] p = {1, 0, 0, 2}> { y = Pad(x, p) }
        becomes: Squeeze(Pad(_, pads=[0, 0, 1, 0, 0, 0, 0, 2], constant_value=0), axes=[0, 1])
      - given: (float[2,3] x, int64[4] p) => (float[?,?] y) { y = Pad(x, p) }
        unchanged: true

  - id: dla-lift-tile
    why: The new axes are not repeated.
    match: Tile(operand(x, source), repeats=times)
    let:
      places: places_of(x, source)
    where: is_low(x)
    rewrite: restored(Tile(lifted(x, places), repeats=placed(times, places, 1)), places)
    shared: true
    examples:
      - given: (float[2,3] x) => (float[4,3] y) <int64[2] r = {2, 1}> { y = Tile(x, r) }
        becomes: Squeeze(Tile(_, [1, 1, 2, 1]), axes=[0, 1])
      - given: (float[2,3] x, int64[2] r) => (float[?,?] y) { y = Tile(x, r) }
        unchanged: true

  - id: dla-lift-expand
    why: The data and the shape still line up if both get the same axes.
    match: y = Expand(operand(x, source), shape=s)
    let:
      places: places_among([x], [source], y)
    where: are_low([x, y])
    rewrite: restored(Expand(lifted(x, places), shape=placed(padded(s, y.rank), places, 1)), places)
    shared: true
    examples:
      - given: (float[3] x) => (float[2,3] y) <int64[2] s = {2, 1}> { y = Expand(x, s) }
        becomes: Squeeze(Expand(Unsqueeze(x, axes=[0, 1, 2]), [1, 1, 2, 1]), axes=[0, 1])
      - given: (float[1] x, int64[2] s) => (float[?,?] y) { y = Expand(x, s) }
        unchanged: true

  - id: dla-lift-transpose
    why: The new axes stay where they are.
    match: Transpose(operand(x, source), perm=p)
    let:
      places: places_along(x, source, [axis for i, axis in enumerate(p) if axis != i])
    where: is_low(x)
    rewrite: |
      perm = [places[p[index(places, place)]] if place in places else place for place in range(4)]
      restored(Transpose(lifted(x, places), perm=perm), places)
    shared: true
    examples:
      - given: (float[2,3,4] x) => (float[4,3,2] y) { y = Transpose(x) }
        becomes: Squeeze(Transpose(_, perm=[0, 3, 2, 1]), axes=[0])
      - given: (float[1,2,3,4] x) => (float[4,3,2,1] y) { y = Transpose(x) }
        unchanged: true

  - id: dla-lift-gather
    why: The axis moves to its place, and the indices, as a vector, keep the rank.
    match: y = Gather(operand(x, source), indices, axis=a)
    let:
      places: places_along(x, source, [a])
    where:
      - is_activation(x) and x.rank <= 4 and y.rank <= 4 and (x.rank < 4 or indices.rank == 0)
      - 0 <= a < x.rank and (indices.rank <= 1 or (static(y.shape) and prod(y.shape) > 0))
    rewrite: |
      vector = indices if indices.rank == 1 else Reshape(indices, shape=[-1])
      picked = Gather(lifted(x, places), vector, axis=places[a])
      (Reshape(picked, shape=y.shape) if indices.rank > 1
       else restored(picked, [place for place in places if indices.rank == 1 or place != places[a]]))
    shared: true
    examples:
      - why: The axis that goes is the one that was picked from.
        given: (float[1,2,3,2] x) => (float[1,2,2] y) <int64 i = {1}> { y = Gather<axis=2>(x, i) }
        becomes: Squeeze(Gather(x, [1], axis=2), axes=[2])
      - why: The indices give the result their shape.
        given: (float[3] x) => (float[2,2] y) <int64[2,2] i = {2, 0, 1, 1}> { y = Gather(x, i) }
        becomes: Reshape(Gather(_, [2, 0, 1, 1], axis=3), shape=[2, 2])
      - given: (int64[3] x) => (int64 y) <int64 i = {1}> { y = Gather(x, i) }
        unchanged: true

  - id: dla-lift-lookup
    why: The rows of a constant table come out in the shape of the indices, which stay integers.
    match: y = Gather(table, indices, axis=a)
    where: const(table) and is_low(y)
    rewrite: |
      axes = range(4 - y.rank)
      Squeeze(Gather(table, Unsqueeze(indices, axes=axes)) if a == 0
              else Gather(Unsqueeze(table, axes=axes), indices, axis=a + len(axes)), axes=axes)
    examples:
      - given: |
          (int32[1,3] ids) => (float[1,3,2] y) <float[4,2] t = {1, 2, 3, 4, 5, 6, 7, 8}> {
            y = Gather(t, ids)
          }
        becomes: Squeeze(Gather(_, Unsqueeze(ids, axes=[0])), axes=[0])
      - given: (int32[3] ids) => (int64[3] y) <int64[4] t = {1, 2, 3, 4}> { y = Gather(t, ids) }
        unchanged: true

  - id: dla-lift-layer-norm
    why: The new axes go in front of those that are normalized, so the scale still lines up.
    match: FromAxis(operand(x, source), *factors, axis=a, **attrs)
    let:
      places: >
        (places_of(x, source)[:1] if a > 0 and places_of(x, source)[0] == 0 else [4 - x.rank])
        + last_places(x.rank - 1)
    where: is_low(x) and 0 <= a < x.rank and all(f.rank <= x.rank - a for f in factors)
    rewrite: restored(FromAxis(lifted(x, places), *factors, axis=places[a], **attrs), places)
    shared: true
    examples:
      - given: (float[2,3] x, float[3] s) => (float[2,3] y) { y = LayerNormalization(x, s) }
        becomes: Squeeze(LayerNormalization(_, s, axis=3), axes=[0, 1])
      - why: The mean is read too.
        given: |
          (float[2,3] x, float[3] s) => (float[2,3] y, float[2,1] m) { y, m = LayerNormalization(x, s) }
        unchanged: true

  - id: dla-lift-trilu
    why: The matrices stay in the last two axes.
    match: Trilu(x, k?, **attrs)
    where: is_low(x)
    rewrite: restored(Trilu(lifted(x, last_places(x.rank)), k, **attrs), last_places(x.rank))
    examples:
      - given: (float[2,3] x) => (float[2,3] y) { y = Trilu(x) }
        becomes: Squeeze(Trilu(_), axes=[0, 1])
      - given: (float[1,1,2,3] x) => (float[1,1,2,3] y) { y = Trilu(x) }
        unchanged: true

  - id: dla-lift-matmul
    why: The matrices stay in the last two axes. A vector is a row on the left, and a column on the right.
    match: y = MatMul(a, b)
    where:
      - are_low([a, b])
      # ONNX Runtime lets two vectors differ in length.
      - y.rank > 0 or a.shape == b.shape
    rewrite: |
      left = lifted(a, last_places(a.rank))
      right = lifted(b, [2]) if b.rank == 1 else lifted(b, last_places(b.rank)) if is_activation(b) else b
      gone = ([2] if a.rank == 1 else []) + ([3] if b.rank == 1 else [])
      kept = [place for place in range(4) if place not in gone]
      restored(MatMul(left, right), kept[len(kept) - y.rank:])
    examples:
      - given: (float[2,3] a, float[3,2] b) => (float[2,2] y) { y = MatMul(a, b) }
        becomes: Squeeze(MatMul(Unsqueeze(a, axes=[0, 1]), Unsqueeze(b, axes=[0, 1])), axes=[0, 1])
      - given: (float[2,3] a, float[3] b) => (float[2] y) { y = MatMul(a, b) }
        becomes: Squeeze(MatMul(_, Unsqueeze(b, axes=[0, 1, 3])), axes=[0, 1, 3])
      - given: (float[1,1,1,2,3] a, float[3,2] b) => (float[1,1,1,2,2] y) { y = MatMul(a, b) }
        unchanged: true

  - id: dla-lift-channels
    why: The batch and the channels stay in front, so the new axes go behind.
    match: PerChannel(x, *parameters, **attrs)
    where: is_low(x) and x.rank >= 2
    rewrite: restored(PerChannel(lifted(x, range(x.rank)), *parameters, **attrs), range(x.rank))
    examples:
      - why: The parameters stay vectors.
        given: |
          (float[2,2,3] x) => (float[2,2,3] y) <float[2] p = {1, 2}> {
            y = BatchNormalization(x, p, p, p, p)
          }
        becomes: Squeeze(BatchNormalization(Unsqueeze(x, axes=[3]), [1, 2], _, _, _), axes=[3])
      - given: |
          (float[2,2,3,1] x) => (float[2,2,3,1] y) <float[2] p = {1, 2}> {
            y = BatchNormalization(x, p, p, p, p)
          }
        unchanged: true

  - id: dla-lift-resize
    why: The new axes go behind, as for a Conv, and keep their size.
    match: Resize(x, scales=scales, sizes=sizes, **attrs)
    let:
      places: range(x.rank)
    where:
      - is_low(x) and x.rank == 3
      - scales[:2] == [1, 1] if sizes is none else sizes[:2] == x.shape[:2]
    rewrite: |
      resized = Resize(lifted(x, places), scales=none if scales is none else scales + [1],
                       sizes=none if sizes is none else sizes + [1], **attrs)
      restored(resized, places)
    examples:
      - given: (float[1,2,3] x) => (float[1,2,6] y) <float[3] s = {1, 1, 2}> { y = Resize(x, , s) }
        becomes: Squeeze(Resize(_, scales=[1, 1, 2, 1]), axes=[3])
      - given: (float[1,2,3] x, float[3] s) => (float[?,?,?] y) { y = Resize(x, , s) }
        unchanged: true

  - id: dla-lift-pool
    why: A window along one axis is a window of width 1 along two.
    match: |
      Pooling(x, kernel_shape=[k], strides=[s], dilations=[d], pads=p, auto_pad=mode,
              count_include_pad=counts, **attrs)
    let:
      # From opset 19, ONNX Runtime 1.24 miscounts padding that only the rows have.
      axis: 1 if counts == 1 and not provable(max(p) == 0) else 0
      places: "[0, 1, 2 + axis]"
    where: is_low(x)
    rewrite: |
      pooled = Pooling(lifted(x, places), kernel_shape=on(axis, k, 1), strides=on(axis, s, 1),
                       dilations=on(axis, d, 1) if d > 1 else none, auto_pad=mode,
                       pads=on(axis, p[0], 0) + on(axis, p[1], 0) if mode == "NOTSET" else none,
                       count_include_pad=counts, **attrs)
      restored(pooled, places)
    examples:
      - given: |
          (float[2,3,5] x) => (float[2,3,5] y) { y = MaxPool<kernel_shape=[2], pads=[1,0]>(x) }
        becomes: Squeeze(MaxPool(_, kernel_shape=[2, 1], pads=[1, 0, 0, 0]), axes=[3])
      - why: The indices are read too.
        given: |
          (float[2,3,5] x) => (float[2,3,4] y, int64[2,3,4] i) { y, i = MaxPool<kernel_shape=[2]>(x) }
        unchanged: true

  - id: dla-lift-conv
    why: A kernel along one axis is a kernel of width 1 along two.
    fidelity: rounding
    match: |
      Convolving(x, w, b?, strides=[s], dilations=[d], pads=p, auto_pad=mode, group=group,
                 output_padding=extra, kernel_shape=_)
    where: is_low(x) and (extra is none or extra[0] < s)
    rewrite: |
      result = Convolving(lifted(x, [0, 1, 2]), lifted(w, [0, 1, 2]), b, strides=[s, 1], dilations=[d, 1],
                          pads=[p[0], 0, p[1], 0] if mode == "NOTSET" else none, auto_pad=mode, group=group,
                          output_padding=extra + [0] if extra != [0] else none)
      restored(result, [0, 1, 2])
    examples:
      - given: (float[2,1,5] x, float[3,1,2] w) => (float[2,3,5] y) { y = Conv<pads=[1,0]>(x, w) }
        becomes: Squeeze(Conv(Unsqueeze(x, axes=[3]), _, pads=[1, 0, 0, 0]), axes=[3])
      - given: (float[1,1,2,2,2] x, float[1,1,1,1,1] w) => (float[1,1,2,2,2] y) { y = Conv(x, w) }
        unchanged: true
