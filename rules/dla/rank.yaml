# Every op on floats goes to rank 4, between an Unsqueeze and a Squeeze that cancel with those of
# its neighbours. An op that no row or rule names stays as it is.
version: 1
use: builtin:dla/adapters.yaml

ops:
  Aligned: [Broadcasting, PRelu]
  AlongAxis: [Softmax, LogSoftmax, Hardmax, LpNormalization, CumSum]
  Quantizing: [QuantizeLinear, DequantizeLinear]
  Choosing: [ArgMax, ArgMin]
  Joining: [Concat, GatherElements, ScatterElements]
  FromAxis: [LayerNormalization, RMSNormalization]
  PerChannel: [BatchNormalization, InstanceNormalization, GroupNormalization, LRN,
               GlobalAveragePool, GlobalMaxPool, GlobalLpPool]
  Pooling: [AveragePool, MaxPool, LpPool]
  Convolving: [Conv, ConvTranspose]

functions:
  are_axes(axes, x): len(axes) > 0 and 0 <= min(axes) and max(axes) < x.rank
  at(axes, places): "[places[axis] for axis in axes]"
  without(axes, places): "[place for axis, place in enumerate(places) if axis not in axes]"
  # Pads list all the beginnings, and then all the ends.
  placed_pads(pads, places): >
    placed(pads[:len(places)], places, 0) + placed(pads[len(places):], places, 0)
  placed_perm(perm, places): >
    [places[perm[index(places, place)]] if place in places else place for place in range(4)]
  # A window along one axis is a window along two, with a filler for the other.
  window(values, places, filler): placed(values, places[2:], filler)[2:]
  window_pads(pads, places): window(pads[:1], places, 0) + window(pads[1:], places, 0)

rules:
  - id: dla-lift
    why: The data gets axes of size 1, and each parameter follows the axes that it refers to.
    # Before, a broadcast had an axis of its own.
    opset: ">=7"
    match: y = $op(operand(x, source), $reads, **attrs)
    let:
      places: $places
    where: $when
    rewrite: restored($op(lifted(x, places), $writes, **attrs), $result)
    shared: true
    # The roles of each op's axes and parameters:
    #   reads    its operands after the data
    #   places   where the axes of the data go
    #   writes   those operands at rank 4
    #   result   where the axes of the result are then
    for:
      - op: Unary
        reads: "*bounds"
        when: are_low([x, y])
        places: places_of(x, source)
        writes: "*bounds"
        result: places
      - op: Aligned
        reads: "*operand(others, sources)"
        when: are_low([x, y] + others)
        places: places_among([x] + others, [source] + sources, y)
        writes: "*[v if const(v) and v.rank == 0 else lifted(v, places) for v in others]"
        result: places
      - op: Expand
        reads: shape=s
        when: are_low([x, y])
        places: places_among([x], [source], y)
        writes: shape=placed(padded(s, y.rank), places, 1)
        result: places
      - op: Tile
        reads: repeats=times
        when: is_low(x)
        places: places_of(x, source)
        writes: repeats=placed(times, places, 1)
        result: places
      - op: AlongAxis
        reads: axis=a
        when: is_low(x) and are_axes([a], x)
        places: places_along(x, source, [a])
        writes: axis=places[a]
        result: places
      - op: Quantizing
        reads: scale, zero?, axis=a, block_size=0
        when: are_low([x, y]) and scale.rank <= 1 and (prod(scale.shape) == 1 or are_axes([a], x))
        places: places_of(x, source)
        writes: scale, zero, axis=places[a] if prod(scale.shape) > 1 else none
        result: places
      - op: Joining
        reads: "*operand(others, sources), axis=a"
        when: are_low([x, y] + others) and are_axes([a], x)
        places: last_places(y.rank) if a == 0 else places_among([x] + others, [source] + sources, y)
        writes: "*[lifted(v, places) for v in others], axis=places[a]"
        result: places
      - op: Choosing
        reads: axis=a, keepdims=keeps
        when: is_low(x) and are_axes([a], x)
        places: places_of(x, source)
        writes: axis=places[a], keepdims=1
        result: places if keeps else without([a], places)
      - op: Reduce
        reads: axes=a, keepdims=keeps
        when: are_low([x, y]) and are_axes(a, x)
        places: places_along(x, source, a)
        writes: axes=at(a, places), keepdims=1
        result: places if keeps else without(a, places)
      - op: Slice
        reads: starts=s, ends=e, axes=a, steps=t
        when: is_low(x) and are_axes(a, x)
        places: places_along(x, source, a)
        writes: starts=s, ends=e, axes=at(a, places), steps=t
        result: places
      - op: Slice
        reads: starts, ends, axes=a, steps=t
        when: is_low(x) and are_axes(a, x)
        places: places_along(x, source, a)
        writes: starts, ends, axes=at(a, places), steps=t
        result: places
      - op: Pad
        reads: pads=p, constant_value=fill, axes=a
        when: is_low(x) and are_axes(a, x) and static(p) and len(p) == 2 * len(a)
        places: >
          places_along(x, source, [axis for i, axis in enumerate(a) if p[i::len(a)] != [0, 0]])
        writes: pads=placed_pads(p, at(a, places)), constant_value=fill
        result: places
      - op: Transpose
        reads: perm=p
        when: is_low(x)
        places: places_along(x, source, [axis for i, axis in enumerate(p) if axis != i])
        writes: perm=placed_perm(p, places)
        result: places
      - op: Trilu
        reads: k?
        when: is_low(x)
        places: last_places(x.rank)
        writes: k
        result: places
      # No axis goes between the last ones, with which the scale and the bias line up.
      - op: FromAxis
        reads: "*factors, axis=a"
        when: is_low(x) and are_axes([a], x) and all(f.rank <= x.rank - a for f in factors)
        places: >
          [0] + last_places(x.rank - 1) if a > 0 and places_of(x, source)[0] == 0
          else last_places(x.rank)
        writes: "*factors, axis=places[a]"
        result: places
      # The batch and the channels stay in front, so from here on the new axes go behind.
      - op: PerChannel
        reads: "*parameters"
        when: is_low(x) and x.rank >= 2
        places: range(x.rank)
        writes: "*parameters"
        result: places
      - op: Resize
        reads: scales=scales, sizes=sizes, axes=[0, 1, 2]
        when: is_low(x) and (scales[:2] == [1, 1] if sizes is none else sizes[:2] == x.shape[:2])
        places: range(3)
        writes: >
          scales=none if scales is none else scales + [1],
          sizes=none if sizes is none else sizes + [1]
        result: places
      - op: Pooling
        reads: >
          kernel_shape=[k], strides=s, dilations=d, pads=p, auto_pad=mode, count_include_pad=counts
        when: is_low(x) and (mode in ["NOTSET", "VALID"] or k >= s[0])
        # From opset 19, ONNX Runtime 1.24 miscounts padding that only the rows have.
        places: "[0, 1, 3 if counts == 1 and not provable(max(p) == 0) else 2]"
        writes: >
          kernel_shape=window([k], places, 1), strides=window(s, places, 1),
          dilations=window(d, places, 1) if d != [1] else none,
          pads=window_pads(p, places) if mode == "NOTSET" else none,
          auto_pad=mode, count_include_pad=counts
        result: places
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
      - given: (float[3] x) => (float[2,3] y) <int64[2] s = {2, 1}> { y = Expand(x, s) }
        becomes: Squeeze(Expand(Unsqueeze(x, axes=[0, 1, 2]), [1, 1, 2, 1]), axes=[0, 1])
      - given: (float[1] x, int64[2] s) => (float[?,?] y) { y = Expand(x, s) }
        unchanged: true
      - given: (float[2,3] x) => (float[4,3] y) <int64[2] r = {2, 1}> { y = Tile(x, r) }
        becomes: Squeeze(Tile(_, [1, 1, 2, 1]), axes=[0, 1])
      - given: (float[2,3] x, int64[2] r) => (float[?,?] y) { y = Tile(x, r) }
        unchanged: true
      - given: (float[2,3] x) => (float[2,3] y) { y = LpNormalization<axis=0>(x) }
        becomes: Squeeze(LpNormalization(_, axis=2), axes=[0, 1])
      - why: The default was 1 then.
        opset: 11
        given: (float[2,3,2] x) => (float[2,3,2] y) { y = Softmax(x) }
        becomes: Squeeze(Softmax(_, axis=2), axes=[0])
      - given: (float[2,3] x, int64 a) => (float[2,3] y) { y = CumSum(x, a) }
        unchanged: true
      - why: The default axis moves too.
        given: |
          (float[2,2] x) => (uint8[2,2] y) <float[2] s = {0.5, 2}> { y = QuantizeLinear(x, s) }
        becomes: Squeeze(QuantizeLinear(_, [0.5, 2], axis=3), axes=[0, 1])
      - given: |
          () => (float[2,2] y) <int8[2,2] w = {1, 2, 3, 4}, float s = {0.5}> {
            y = DequantizeLinear(w, s)
          }
        unchanged: true
      - given: (float[2,3] a, float[2,1] b) => (float[2,4] y) { y = Concat<axis=-1>(a, b) }
        becomes: Squeeze(Concat(_, _, axis=3), axes=[0, 1])
      - why: The indices stay integers.
        given: |
          (float[2,2] x) => (float[1,2] y) <int64[1,2] i = {1, 0}> { y = GatherElements(x, i) }
        becomes: Squeeze(GatherElements(_, [[[[1, 0]]]], axis=2), axes=[0, 1])
      - given: (int64[1] a, int64[2] b) => (int64[3] y) { y = Concat<axis=0>(a, b) }
        unchanged: true
      - given: (float[2,3] x) => (int64[3] y) { y = ArgMin<keepdims=0>(x) }
        becomes: Squeeze(ArgMin(_, axis=2, keepdims=1), axes=[0, 1, 2])
      - given: (float[1,2,3,2] x) => (int64[2,3,2] y) { y = ArgMin<keepdims=0>(x) }
        unchanged: true
      - given: |
          (float[2,3,4] x) => (float[2,3] y) <int64[1] a = {-1}> { y = ReduceMax<keepdims=0>(x, a) }
        becomes: Squeeze(ReduceMax(_, axes=[3], keepdims=1), axes=[0, 3])
      - given: (float[2,3] x) => (float y) { y = ReduceMin<keepdims=0>(x) }
        becomes: Squeeze(ReduceMin(_, axes=[2, 3], keepdims=1), axes=[0, 1, 2, 3])
      - given: (float[2,3] x, int64[1] a) => (float[?,?] y) { y = ReduceMax(x, a) }
        unchanged: true
      - why: Axes that are left out move too.
        given: |
          (float[3,2] x) => (float[2,2] y) <int64[1] s = {1}, int64[1] e = {3}> {
            y = Slice(x, s, e)
          }
        becomes: Squeeze(Slice(_, starts=[1], ends=[3], axes=[2], steps=[1]), axes=[0, 1])
      - given: |
          (float[3,2] x, int64[1] a) => (float[?,?] y) <int64[1] s = {1}, int64[1] e = {3}> {
            y = Slice(x, s, e, a)
          }
        unchanged: true
      - given: (float[2,3] x) => (float[3,5] y) <int64[4] p = {1, 0, 0, 2}> { y = Pad(x, p) }
        becomes: Squeeze(Pad(_, pads=[0, 0, 1, 0, 0, 0, 0, 2], constant_value=0), axes=[0, 1])
      - given: (float[2,3] x, int64[4] p) => (float[?,?] y) { y = Pad(x, p) }
        unchanged: true
      - given: (float[2,3,4] x) => (float[4,3,2] y) { y = Transpose(x) }
        becomes: Squeeze(Transpose(_, perm=[0, 3, 2, 1]), axes=[0])
      - given: (float[1,2,3,4] x) => (float[4,3,2,1] y) { y = Transpose(x) }
        unchanged: true
      - given: (float[2,3] x) => (float[2,3] y) { y = Trilu(x) }
        becomes: Squeeze(Trilu(_), axes=[0, 1])
      - given: (float[1,1,2,3] x) => (float[1,1,2,3] y) { y = Trilu(x) }
        unchanged: true
      - given: (float[2,3] x, float[3] s) => (float[2,3] y) { y = LayerNormalization(x, s) }
        becomes: Squeeze(LayerNormalization(_, s, axis=3), axes=[0, 1])
      - why: The mean is read too.
        given: |
          (float[2,3] x, float[3] s) => (float[2,3] y, float[2,1] m) {
            y, m = LayerNormalization(x, s)
          }
        unchanged: true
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
      - given: (float[1,2,3] x) => (float[1,2,6] y) <float[3] s = {1, 1, 2}> { y = Resize(x, , s) }
        becomes: Squeeze(Resize(_, scales=[1, 1, 2, 1]), axes=[3])
      - given: (float[1,2,3] x, float[3] s) => (float[?,?,?] y) { y = Resize(x, , s) }
        unchanged: true
      - given: |
          (float[2,3,5] x) => (float[2,3,5] y) { y = MaxPool<kernel_shape=[2], pads=[1,0]>(x) }
        becomes: Squeeze(MaxPool(_, kernel_shape=[2, 1], pads=[1, 0, 0, 0]), axes=[3])
      - why: The indices are read too.
        given: |
          (float[2,3,5] x) => (float[2,3,4] y, int64[2,3,4] i) {
            y, i = MaxPool<kernel_shape=[2]>(x)
          }
        unchanged: true

  # A row has one result, and is exact. These have several, or may round otherwise.
  - id: dla-lift-split
    why: The axis moves to its place, and the sizes stay.
    match: "*ys = Split(operand(x, source), sizes?, axis=a, **attrs)"
    let:
      places: places_along(x, source, [a])
    where: is_low(x) and are_axes([a], x)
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
    where: is_low(x) and are_axes([a], x)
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

  - id: dla-lift-conv
    why: A kernel along one axis is a kernel of width 1 along two.
    fidelity: rounding
    match: |
      Convolving(x, w, b?, strides=[s], dilations=[d], pads=p, auto_pad=mode, group=group,
                 output_padding=extra, kernel_shape=_)
    where: is_low(x) and (extra is none or extra[0] < s)
    rewrite: |
      places = [0, 1, 2]
      result = Convolving(lifted(x, places), lifted(w, places), b, group=group, auto_pad=mode,
                          strides=[s, 1], dilations=[d, 1],
                          pads=window_pads(p, places) if mode == "NOTSET" else none,
                          output_padding=extra + [0] if extra != [0] else none)
      restored(result, places)
    examples:
      - given: (float[2,1,5] x, float[3,1,2] w) => (float[2,3,5] y) { y = Conv<pads=[1,0]>(x, w) }
        becomes: Squeeze(Conv(Unsqueeze(x, axes=[3]), _, pads=[1, 0, 0, 0]), axes=[3])
      - given: (float[1,1,2,2,2] x, float[1,1,1,1,1] w) => (float[1,1,2,2,2] y) { y = Conv(x, w) }
        unchanged: true
