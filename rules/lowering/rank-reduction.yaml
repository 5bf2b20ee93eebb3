# Ops on more axes than a target has. Each joins neighbouring axes that it treats alike, and works
# between two Reshapes, which cancel against those of the ops around it. Give the file a stage of
# its own, since the default rules would spare those Reshapes again.
version: 1
use: builtin:definitions.yaml

ops:
  # Any further inputs must be scalars.
  Pointwise: [Unary, Identity, QuantizeLinear, DequantizeLinear]
  AlongAxis: [Softmax, LogSoftmax, Hardmax, LpNormalization]
  ArgExtreme: [ArgMax, ArgMin]
  # Reducing some axes and then the others is the same.
  Stepwise: [ReduceMax, ReduceMin, ReduceSum, ReduceMean]

parameters:
  max_rank:
    type: integer
    default: 4
    why: The most axes that a tensor may have. Less than 4 counts as 4.

functions:
  most_axes(): max(max_rank, 4)
  is_high(x): x.rank > most_axes()
  # Whether constants, with one -1 at most, can say the shape and every joining of its axes.
  is_plain(shape): >
    len([size for size in shape if not static(size)]) <= 1
    and all(size > 0 for size in shape if static(size))
  long_axes(shape): "[axis for axis, size in enumerate(shape) if not provable(size == 1)]"
  neighbours(items): zip(items[:-1], items[1:])

  # A cut is an axis that must not be joined to the one before. Axes of size 1 join anything.
  cuts_between(shape, kinds): "[b for a, b in neighbours(long_axes(shape)) if kinds[a] != kinds[b]]"
  cuts_around(shape, axis): "[cut for cut in [axis, axis + 1] if 0 < cut < len(shape)]"
  are_few_enough(cuts): len(cuts) < most_axes()
  # The first axis of each group. Any rank that the cuts leave over keeps the batch apart, and then
  # the last axes, so that no size grows more than it must.
  grouping(shape, cuts): |
    spare = [axis for axis in long_axes(shape) if axis > 0 and axis not in cuts]
    sorted([0] + cuts + (spare[:1] + reversed(spare[1:]))[:most_axes() - 1 - len(cuts)])
  grouping_around(shape, axis): grouping(shape, cuts_around(shape, axis))
  spans(starts, rank): neighbours(starts + [rank])
  joined(shape, starts): "[prod(shape[start:end]) for start, end in spans(starts, len(shape))]"
  grouped(x, starts): as_shape(x, joined(x.shape, starts))
  as_shape(x, shape): x if provable(x.shape == shape) else Reshape(x, shape=shape)
  with_size(shape, axis, size): shape[:axis] + [size] + shape[axis + 1:]

  # Axes are alike in a broadcast if the same operands lack them.
  broadcast_cuts(shape, operands): |
    lacking = [[provable(size == 1) for size in padded(each, len(shape))] for each in operands]
    cuts_between(shape, [[each[axis] for each in lacking] for axis in range(len(shape))])
  # A symbol that meets another size may be 1, or may not.
  is_settled(shape, operands): >
    all(size == 1 or size == full
        for each in operands for size, full in zip(padded(each, len(shape)), shape))
  grouped_operand(x, rank, starts): >
    x if x.rank == 0 else as_shape(x, joined(padded(x.shape, rank), starts))

  # Axes are alike in a Transpose if they stay next to each other.
  long_order(shape, perm): "[axis for axis in perm if not provable(shape[axis] == 1)]"
  transpose_cuts(shape, perm): |
    order = long_order(shape, perm)
    [b for a, b in neighbours(long_axes(shape)) if index(order, b) != index(order, a) + 1]
  transposed(x, perm): |
    starts = grouping(x.shape, transpose_cuts(x.shape, perm))
    # A first group of ones may as well stay in front.
    order = long_order(x.shape, perm)
    first = [axis for axis in long_axes(x.shape) if axis < (starts + [x.rank])[1]][:1]
    moved = [0][len(first):] + [0 if axis in first else index(starts, axis)
                                for axis in order if axis in first + starts]
    low = grouped(x, starts)
    as_shape(low if moved == sorted(moved) else Transpose(low, perm=moved),
             [x.shape[axis] for axis in perm])

  reduce_cuts(shape, axes): cuts_between(shape, [axis in axes for axis in range(len(shape))])

rules:
  - id: high-rank-reshape
    why: Only the last shape counts, so the one with too many axes is not needed.
    match: |
      high = reshaped(x)
      y = Reshaping(high, *_, **_)
    where: is_high(high) and is_plain(y.shape)
    rewrite: as_shape(x, y.shape)
    shared: true
    examples:
      - given: |
          (float[N,6] x) => (float[N,2,3] y) <int64[4] a = {1, 2, 3, 4}, int64[3] s = {0, 2, 3}> {
            u = Unsqueeze(x, a)
            y = Reshape(u, s)
          }
        becomes: Reshape(x, shape=[0, 2, 3])
      - given: |
          (float[N,6] x) => (float[N,2,3] y) <int64[1] a = {1}, int64[3] s = {0, 2, 3}> {
            u = Unsqueeze(x, a)
            y = Reshape(u, s)
          }
        unchanged: true

  - id: high-rank-transpose
    why: Axes that move together can move as one.
    match: Transpose(x, perm=p)
    where: is_high(x) and is_plain(x.shape) and are_few_enough(transpose_cuts(x.shape, p))
    rewrite: transposed(x, p)
    examples:
      - why: A partition into windows.
        given: |
          (float[N,2,3,4,3,5] x) => (float[N,2,4,3,3,5] y) { y = Transpose<perm=[0,1,3,2,4,5]>(x) }
        becomes: Reshape(Transpose(Reshape(x, _), **_), _)
      - why: Only axes of size 1 move.
        given: (float[1,2,1,3,1,4] x) => (float[1,1,2,3,4,1] y) { y = Transpose<perm=[4,2,1,3,5,0]>(x) }
        becomes: Reshape(Reshape(x, _), _)
      - why: One -1 cannot stand for two sizes.
        given: |
          (float[N,M,3,4,3,5] x) => (float[N,M,4,3,3,5] y) { y = Transpose<perm=[0,1,3,2,4,5]>(x) }
        unchanged: true

  - id: high-rank-transpose-in-steps
    why: Four axes are enough to bring the first axis that is out of place to where it belongs.
    match: Transpose(x, perm=p)
    let:
      cuts: transpose_cuts(x.shape, p)
      long: long_axes(x.shape)
      order: long_order(x.shape, p)
      place: long[first_difference(long, order)]
      start: order[first_difference(long, order)]
      end: "[cut for cut in cuts + [x.rank] if cut > start][0]"
      step: range(place) + range(start, end) + range(place, start) + range(end, x.rank)
    where: is_high(x) and is_plain(x.shape) and not are_few_enough(cuts)
    rewrite: Transpose(transposed(x, step), perm=[index(step, axis) for axis in p])
    examples:
      - given: (float[2,3,2,3,2,3] x) => (float[3,2,3,2,3,2] y) { y = Transpose(x) }
        becomes: Reshape(Transpose(Reshape(x, _), **_), _)
      - given: (float[2,3,2,3] x) => (float[3,2,3,2] y) { y = Transpose(x) }
        unchanged: true

  - id: high-rank-reduce
    why: Neighbouring axes can be reduced as one, or kept as one.
    fidelity: rounding
    match: y = Reduce(x, axes=a, keepdims=_)
    let:
      long: long_axes(x.shape)
      cuts: reduce_cuts(x.shape, a)
      starts: grouping(x.shape, cuts)
      axes: >
        [group for group, span in enumerate(spans(starts, x.rank))
         if any(axis in a and axis in long for axis in range(span[0], span[1]))]
    where: is_high(x) and is_plain(x.shape) and are_few_enough(cuts) and len(axes) > 0
    rewrite: as_shape(Reduce(grouped(x, starts), axes=axes, keepdims=1), y.shape)
    examples:
      - why: A pool of 2 by 2.
        given: |
          (float[N,3,4,2,5,2] x) => (float[N,3,4,5] y) <int64[2] a = {3, -1}> {
            y = ReduceMean<keepdims=0>(x, a)
          }
        becomes: Reshape(ReduceMean(Reshape(x, _), axes=[1, 3]), _)
      - given: |
          (float[2,3,4,2,5,2] x, int64[1] a) => (float[?,?,?,?,?,?] y) { y = ReduceSum(x, a) }
        unchanged: true

  - id: high-rank-reduce-in-steps
    why: Where reduced and kept axes alternate too often, the last can be reduced first.
    fidelity: rounding
    match: y = Stepwise(x, axes=a, keepdims=keep)
    let:
      last: "[axis for axis in long_axes(x.shape) if axis in a][-1]"
    where:
      - is_high(x) and is_plain(x.shape) and not are_few_enough(reduce_cuts(x.shape, a))
      - is_wide(x) or made_by(y) in ["ReduceMax", "ReduceMin"]
    rewrite: |
      starts = grouping_around(x.shape, last)
      step = Stepwise(grouped(x, starts), axes=[index(starts, last)], keepdims=1)
      Stepwise(as_shape(step, with_size(x.shape, last, 1)), axes=a, keepdims=keep)
    examples:
      - given: |
          (float[2,3,2,3,2,3] x) => (float[2,2,2] y) <int64[3] a = {1, 3, 5}> {
            y = ReduceMean<keepdims=0>(x, a)
          }
        becomes: Reshape(ReduceMean(Reshape(x, _), axes=[3]), _)
      - why: Each step would round to a whole number.
        given: |
          (int32[2,3,2,3,2,3] x) => (int32[2,2,2] y) <int64[3] a = {1, 3, 5}> {
            y = ReduceMean<keepdims=0>(x, a)
          }
        unchanged: true

  - id: high-rank-pointwise
    why: The op does not care about the shape.
    match: Pointwise(x, *scalars, **attrs)
    where:
      - is_high(x) and is_plain(x.shape) and not const(x)
      - all(each is none or each.rank == 0 for each in scalars)
    rewrite: as_shape(Pointwise(grouped(x, grouping(x.shape, [])), *scalars, **attrs), x.shape)
    examples:
      - given: (float[N,2,3,2,3,2] x) => (float[N,2,3,2,3,2] y) { y = Elu<alpha=2.0>(x) }
        becomes: Reshape(Elu(Reshape(x, _), alpha=2), _)
      - why: Each channel has a scale of its own.
        given: |
          (int8[1,2,3,2,3,2] x) => (float[1,2,3,2,3,2] y) <float[2] s = {1, 2}> {
            y = DequantizeLinear(x, s)
          }
        unchanged: true

  - id: high-rank-broadcast
    why: Neighbouring axes that the same operands lack are broadcast as one.
    match: y = Broadcasting(*xs, **attrs)
    let:
      shapes: "[x.shape for x in xs]"
      cuts: broadcast_cuts(y.shape, shapes)
    where: is_high(y) and is_plain(y.shape) and is_settled(y.shape, shapes) and are_few_enough(cuts)
    rewrite: |
      starts = grouping(y.shape, cuts)
      as_shape(Broadcasting(*[grouped_operand(x, y.rank, starts) for x in xs], **attrs), y.shape)
    examples:
      - why: A mask for each window.
        given: |
          (float[N,2,2,3,4,4] x, float[2,2,1,4,4] mask) => (float[N,2,2,3,4,4] y) { y = Add(x, mask) }
        becomes: Reshape(Reshape(x, _) + Reshape(mask, _), _)
      - why: N may be 1 or 2.
        given: |
          (float[2,2,2,3,4,4] x, float[N,1,4,4] mask) => (float[2,2,2,3,4,4] y) { y = Add(x, mask) }
        unchanged: true

  - id: high-rank-expand
    why: Neighbouring axes can be repeated as one, or kept as one.
    match: y = Expand(x, _)
    let:
      cuts: broadcast_cuts(y.shape, [x.shape])
      starts: grouping(y.shape, cuts)
    where:
      - is_high(y) and is_plain(y.shape) and is_settled(y.shape, [x.shape])
      - are_few_enough(cuts)
    rewrite: as_shape(Expand(grouped_operand(x, y.rank, starts), joined(y.shape, starts)), y.shape)
    examples:
      - given: |
          (bool[N,2,3,1,3,1] x) => (bool[N,2,3,2,3,2] y) <int64[3] s = {2, 1, 2}> { y = Expand(x, s) }
        becomes: Reshape(Expand(Reshape(x, _), _), _)
      - given: |
          (float[N,2,3,1,3,1] x, int64[3] s) => (float[N,2,3,?,3,?] y) { y = Expand(x, s) }
        unchanged: true

  - id: high-rank-matmul
    why: The axes in front of the matrices only broadcast.
    fidelity: rounding
    match: y = MatMul(a, b)
    let:
      batches: "[a.shape[:-2], b.shape[:-2]]"
      cuts: broadcast_cuts(y.shape[:-2], batches) + [y.rank - 2, y.rank - 1]
    where:
      - is_high(y) and min(a.rank, b.rank) >= 2 and all(is_plain(v.shape) for v in [a, b, y])
      - is_settled(y.shape[:-2], batches) and are_few_enough(cuts)
    rewrite: |
      starts = grouping(y.shape, cuts)
      product = MatMul(*[v if v.rank == 2 else grouped_operand(v, y.rank, starts) for v in [a, b]])
      as_shape(product, y.shape)
    examples:
      - given: |
          (float[N,2,2,3,4,5] a, float[3,5,2] b) => (float[N,2,2,3,4,2] y) { y = MatMul(a, b) }
        becomes: Reshape(MatMul(Reshape(a, _), Reshape(b, _)), _)
      - given: |
          (float[2,1,2,1,4,5] a, float[1,2,1,2,5,2] b) => (float[2,2,2,2,4,2] y) { y = MatMul(a, b) }
        unchanged: true

  - id: high-rank-along-axis
    why: The axes before the op's own can be one, and so can those after it.
    fidelity: rounding
    opset: ">=13"
    match: AlongAxis(x, axis=a, **attrs)
    let:
      starts: grouping_around(x.shape, a)
    where: is_high(x) and is_plain(x.shape)
    rewrite: as_shape(AlongAxis(grouped(x, starts), axis=index(starts, a), **attrs), x.shape)
    examples:
      - given: (float[N,2,3,2,3,2] x) => (float[N,2,3,2,3,2] y) { y = Softmax<axis=2>(x) }
        becomes: Reshape(Softmax(Reshape(x, _), **_), _)
      - given: (float[N,2,3,2] x) => (float[N,2,3,2] y) { y = Softmax<axis=2>(x) }
        unchanged: true

  - id: high-rank-arg-extreme
    why: The axes before the op's own can be one, and so can those after it.
    match: y = ArgExtreme(x, axis=a, keepdims=_, **attrs)
    let:
      starts: grouping_around(x.shape, a)
    where: is_high(x) and is_plain(x.shape)
    rewrite: |
      as_shape(ArgExtreme(grouped(x, starts), axis=index(starts, a), keepdims=1, **attrs), y.shape)
    examples:
      - given: (float[N,2,3,2,3,2] x) => (int64[N,2,2,3,2] y) { y = ArgMax<axis=2, keepdims=0>(x) }
        becomes: Reshape(ArgMax(Reshape(x, _), **_), _)
      - given: (float[N,2,3,2] x) => (int64[N,2,1,2] y) { y = ArgMax<axis=2>(x) }
        unchanged: true

  - id: high-rank-layer-norm
    why: The axes before the normalized ones can be one.
    match: LayerNormalization(x, scale, bias?, axis=a, **attrs)
    let:
      cuts: range(a, x.rank)
      starts: grouping(x.shape, cuts)
    where:
      - is_high(x) and is_plain(x.shape) and are_few_enough(cuts)
      - all(v is none or v.rank <= len(cuts) for v in [scale, bias])
    rewrite: |
      low = LayerNormalization(grouped(x, starts), scale, bias, axis=index(starts, a), **attrs)
      as_shape(low, x.shape)
    examples:
      - given: |
          (float[N,2,3,2,3,4] x, float[4] s) => (float[N,2,3,2,3,4] y) { y = LayerNormalization(x, s) }
        becomes: Reshape(LayerNormalization(Reshape(x, _), s, axis=-1), _)
      - why: The scale varies along an axis that would be joined.
        given: |
          (float[N,2,3,2,3,4] x, float[3,4] s) => (float[N,2,3,2,3,4] y) {
            y = LayerNormalization(x, s)
          }
        unchanged: true

  - id: high-rank-concat
    why: The axes before the op's own can be one, and so can those after it.
    match: y = Concat(*xs, axis=a)
    let:
      starts: grouping_around(y.shape, a)
    where: is_high(y) and all(is_plain(v.shape) for v in xs + [y])
    rewrite: as_shape(Concat(*[grouped(x, starts) for x in xs], axis=index(starts, a)), y.shape)
    examples:
      - given: |
          (float[N,2,3,2,3,1] a, float[N,2,3,2,3,2] b) => (float[N,2,3,2,3,3] y) {
            y = Concat<axis=-1>(a, b)
          }
        becomes: Reshape(Concat(Reshape(a, _), Reshape(b, _), axis=-1), _)
      - given: (float[N,2,3,1] a) => (float[N,2,3,2] y) { y = Concat<axis=-1>(a, a) }
        unchanged: true

  - id: high-rank-split
    why: The axes before the op's own can be one, and so can those after it.
    match: "*ys = Split(x, axis=a, split=sizes, **_)"
    let:
      starts: grouping_around(x.shape, a)
    where: is_high(x) and is_plain(x.shape) and static(sizes) and min(sizes) > 0
    rewrite: |
      *parts = Split(grouped(x, starts), axis=index(starts, a), split=sizes)
      ys = [as_shape(part, with_size(x.shape, a, size)) for part, size in zip(parts, sizes)]
    examples:
      - given: |
          (float[3,N,3,2,3,2] x) => (float[2,N,3,2,3,2] a, float[1,N,3,2,3,2] b) {
            a, b = Split<num_outputs=2>(x)
          }
        becomes: _, _ = Split(Reshape(x, _), [2, 1])
      - given: (float[2,N] x) => (float[1,N] a, float[1,N] b) { a, b = Split<num_outputs=2>(x) }
        unchanged: true

  - id: high-rank-gather
    why: The axes before the op's own can be one, and so can those after it, and the indices'.
    match: y = Gather(x, indices, axis=a)
    let:
      starts: grouping_around(x.shape, a)
    where: (is_high(x) or is_high(y)) and all(is_plain(v.shape) for v in [x, indices, y])
    rewrite: |
      flat = as_shape(indices, [prod(indices.shape)])
      as_shape(Gather(grouped(x, starts), flat, axis=index(starts, a)), y.shape)
    examples:
      - given: |
          (float[3,N,3,2,3,2] x) => (float[N,3,2,3,2] y) <int64 i = {-1}> { y = Gather(x, i) }
        becomes: Reshape(Gather(Reshape(x, _), [-1]), _)
      - given: (float[3,N,3,2] x) => (float[N,3,2] y) <int64 i = {-1}> { y = Gather(x, i) }
        unchanged: true

  - id: high-rank-slice
    why: Three axes are enough to cut along one.
    match: y = Slice(x, starts=s, ends=e, axes=axes, steps=t)
    let:
      a: axes[0]
      starts: grouping_around(x.shape, a)
    where: is_high(x) and is_plain(x.shape) and is_plain(y.shape) and static(s, e, t, y.shape[a])
    rewrite: |
      low = Slice(grouped(x, starts), starts=s[:1], ends=e[:1], axes=[index(starts, a)], steps=t[:1])
      cut = as_shape(low, with_size(x.shape, a, y.shape[a]))
      Slice(cut, starts=s[1:], ends=e[1:], axes=axes[1:], steps=t[1:]) if len(axes) > 1 else cut
    examples:
      - given: |
          (float[N,2,3,2,3,2] x) => (float[N,2,2,2,1,2] y)
          <int64[2] s = {1, 0}, int64[2] e = {3, 1}, int64[2] a = {2, -2}> { y = Slice(x, s, e, a) }
        becomes: Slice(Reshape(Reshape(Slice(Reshape(x, _), *_), _), _), *_)
      - why: The result is empty.
        given: |
          (float[N,2,3,2,3,2] x) => (float[N,0,3,2,3,2] y) <int64[1] one = {1}> {
            y = Slice(x, one, one, one)
          }
        unchanged: true
