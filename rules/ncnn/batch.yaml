# ncnn cannot work along the batch, nor with a constant that varies along it. Each rule puts an
# axis of size 1 in front, which takes that part.
version: 1
use: builtin:ncnn/release.yaml

ops:
  Normalizing: [Softmax, LogSoftmax]

functions:
  # The axis and those after it as the last axis.
  flat_from(x, axis): >
    Reshape(x, shape=[1] + [size for size in [prod(x.shape[:axis])] if size > 1] + [-1])
  is_flattenable(x, axis): may_be_batch(x, axis) and (x.shape[axis] == 1 or prod(x.shape[axis + 1:]) > 1)
  # An operand of y, with so many of the first axes of that as one, behind an axis of size 1.
  behind_one(x, y, count): |
    shape = padded(x.shape, y.rank)
    whole = shape if prod(shape[:count]) == 1 else y.shape[:count] + shape[count:]
    (x if is_single(x) and x.rank == 0
     else Reshape(x if whole == shape else Expand(x, whole),
                  shape=[1, prod(whole[:count])] + whole[count:]))

rules:
  - id: concat-behind-batch
    why: The parts can be joined flat.
    priority: 1
    match: y = Concat(*xs, axis=a)
    where:
      - not supported(y) and all(is_full(x) for x in xs) and any(may_be_batch(x, a) for x in xs)
      - all(is_flattenable(x, a) or not may_be_batch(x, a) for x in xs)
    rewrite: Reshape(Concat(*[flat_from(x, a) for x in xs], axis=-1), shape=y.shape)
    examples:
      - given: (float[1,3] a, float[2,3] b) => (float[3,3] y) { y = Concat<axis=0>(a, b) }
        becomes: Reshape(Concat(_, _, axis=1), shape=[3, 3])
      - given: (float[1,3] a) => (float[1,6] y) { y = Concat<axis=1>(a, a) }
        unchanged: true

  - id: slice-behind-batch
    why: The rows that are cut out are neighbours when flat too.
    priority: 1
    match: y = Slice(x, starts=[start], ends=[_], axes=[a], steps=[1])
    let:
      first: max(start + x.shape[a], 0) if start < 0 else start
      row: prod(x.shape[a + 1:])
    where: not supported(y) and is_full(x) and is_full(y) and is_flattenable(x, a)
    rewrite: |
      flat = flat_from(x, a)
      cut = Slice(flat, starts=[first * row], ends=[(first + y.shape[a]) * row], axes=[flat.rank - 1])
      Reshape(cut, shape=y.shape)
    examples:
      - given: |
          (float[3,2] x) => (float[2,2] y) <int64[1] s = {-2}, int64[1] e = {9}> { y = Slice(x, s, e) }
        becomes: Slice(_, starts=[2], ends=[6], axes=[1])
      - given: (float[3] x) => (float[2] y) <int64[1] s = {-2}, int64[1] e = {9}> { y = Slice(x, s, e) }
        unchanged: true

  - id: expand-behind-batch
    why: The copies can lie along the second axis.
    priority: 1
    match: y = Expand(x, _)
    let:
      item: padded(x.shape, y.rank)[1:]
    where: not supported(y) and is_full(y) and y.rank > 1 and padded(x.shape, y.rank)[0] < y.shape[0]
    rewrite: |
      one = x if item == y.shape[1:] else Expand(x, [1] + y.shape[1:])
      Reshape(Expand(Reshape(one, shape=[1, 1, -1]), [1, y.shape[0], 1]), shape=y.shape)
    examples:
      - given: (float[1,3,1] x) => (float[2,3,4] y) <int64[3] s = {2, 1, 4}> { y = Expand(x, s) }
        becomes: Expand(Reshape(Expand(x, _), _), [1, 2, 1])
      - given: (float[2,1] x) => (float[2,4] y) <int64[2] s = {2, 4}> { y = Expand(x, s) }
        unchanged: true

  - id: softmax-behind-batch
    why: The first axis can be the second.
    fidelity: rounding
    opset: ">=13"
    match: y = Normalizing(x, axis=0)
    where: not supported(y) and is_full(x) and x.rank > 1
    rewrite: Reshape(Normalizing(Reshape(x, shape=[1, x.shape[0], -1]), axis=1), shape=x.shape)
    examples:
      - given: (float[2,3] x) => (float[2,3] y) { y = Softmax<axis=0>(x) }
        becomes: Softmax(_, axis=1)
      - given: (float[2,3] x) => (float[2,3] y) { y = Softmax(x) }
        unchanged: true

  - id: reduce-behind-batch
    why: >
      The axis can be the third of four. A sum takes the first too, since pnnx drops a single axis
      that is given as an input.
    fidelity: rounding
    match: y = Reduce(x, axes=[a], keepdims=_)
    let:
      is_extreme: made_by(y) in ["ReduceMax", "ReduceMin"]
    where:
      - not supported(y) and is_full(x) and x.dtype == float32 and y.rank > 0
      - a == 0 or not (is_extreme or has_attribute(y, "axes"))
    rewrite: |
      spread = x if x.shape[0] == 1 and a > 0 else Reshape(x, shape=[1] + around(x.shape, a))
      axis = a if x.shape[0] == 1 and a > 0 else 2
      reduced = Reduce(spread, axes=[axis] if is_extreme else [0, axis])
      reduced if reduced.shape == y.shape else Reshape(reduced, shape=y.shape)
    examples:
      - given: (float[2,3] x) => (float[2,1] y) <int64[1] a = {1}> { y = ReduceSum(x, a) }
        becomes: ReduceSum(_, axes=[0, 2])
      - given: (float[2,3] x) => (float[1,3] y) <int64[1] a = {0}> { y = ReduceMax(x, a) }
        becomes: ReduceMax(_, axes=[2])
      - given: (float[2,3] x) => (float[2,1] y) <int64[1] a = {1}> { y = ReduceMax(x, a) }
        unchanged: true

  - id: reduce-all-as-vector
    why: A vector has no batch.
    fidelity: rounding
    priority: 1
    match: y = Reduce(x, axes=a, keepdims=0)
    where: not supported(y) and y.rank == 0 and x.rank > 1 and is_full(x) and len(a) == x.rank
    rewrite: Reduce(Reshape(x, shape=[-1]), axes=[0], keepdims=0)
    examples:
      - given: (float[2,3] x) => (float y) { y = ReduceMax<keepdims=0>(x) }
        becomes: ReduceMax(Reshape(x, _), axes=[0], keepdims=0)
      - given: (float[2,3] x) => (float[1,1] y) { y = ReduceMax(x) }
        unchanged: true

  - id: operands-behind-batch
    why: Joined to the next axis, the batch is none.
    fidelity: rounding
    priority: 1
    match: y = Broadcasting(*xs, **attrs)
    let:
      long: "[axis for axis, size in enumerate(y.shape) if size > 1]"
    where:
      - not supported(y) and is_full(y) and y.dtype == float32 and y.rank <= 4 and not const(*xs)
      - any(has_batch(x, y) or crosses_batch(x, y) for x in xs)
    rewrite: |
      count = (long + [y.rank - 1])[1] + 1
      flat = [behind_one(x, y, count) for x in xs]
      vectors = [x if is_single(x) else Reshape(x, shape=[-1]) for x in xs]
      Reshape(Broadcasting(*(flat if len(long) > 1 else vectors), **attrs), shape=y.shape)
    examples:
      - given: (float[2,2,3] x) => (float[2,2,3] y) <float[2,1,1] c = {1, 2}> { y = Sub(x, c) }
        becomes: Reshape(x, shape=[1, 4, 3]) - _
      - given: (float[2,1] x) => (float[2,1] y) <float[2,1] c = {1, 2}> { y = Sub(x, c) }
        becomes: Reshape(x, shape=[-1]) - _
      - given: (float[2,2] x) => (float[2,2] y) <float[2] c = {1, 2}> { y = Sub(x, c) }
        unchanged: true

  - id: stacks-behind-batch
    why: The axes in front of the matrices can be joined.
    fidelity: rounding
    priority: 1
    match: y = MatMul(a, b)
    where:
      - not supported(y) and is_full(y) and 3 <= y.rank <= 4 and min(a.rank, b.rank) > 1
      - y.shape[0] > 1 and any(has_batch(x, y) or crosses_batch(x, y) for x in [a, b])
    rewrite: Reshape(MatMul(*[behind_one(x, y, y.rank - 2) for x in [a, b]]), shape=y.shape)
    examples:
      - given: (float[2,3,1] x) => (float[2,3,1] y) <float[2,1,1] c = {1, 2}> { y = MatMul(x, c) }
        becomes: MatMul(Reshape(x, shape=[1, 2, 3, 1]), _)
      - given: (float[2,3,1] x) => (float[2,3,1] y) <float[1,1] c = {2}> { y = MatMul(x, c) }
        unchanged: true

  - id: matrices-behind-batch
    why: Each of the two is a stack of one matrix.
    fidelity: rounding
    match: y = MatMul(a, b)
    where: not supported(y) and a.rank == b.rank == 2 and is_full(a) and is_full(b) and not const(b)
    rewrite: Reshape(MatMul(*[Reshape(x, shape=[1] + x.shape) for x in [a, b]]), shape=y.shape)
    examples:
      - given: (float[2,3] a, float[3,4] b) => (float[2,4] y) { y = MatMul(a, b) }
        becomes: MatMul(Reshape(a, shape=[1, 2, 3]), Reshape(b, shape=[1, 3, 4]))
      - given: (float[2,1] a) => (float[2,2] y) <float[1,2] b = {1, 2}> { y = MatMul(a, b) }
        unchanged: true

  - id: concat-as-sum-of-pads
    why: Each part can be padded with zeros to the whole, and the constant ones are then one term.
    fidelity: rounding
    opset: ">=11"
    match: y = Concat(*xs, axis=a)
    where:
      - not supported(y) and y.dtype == float32 and is_full(y) and not const(*xs) and len(xs) <= 8
      - any(has_batch(x, y) or is_single(x) for x in xs)
    rewrite: |
      sizes = [x.shape[a] for x in xs]
      wide = [Pad(x, [0] * a + [end - size] + [0] * (y.rank - 1) + [y.shape[a] - end] + [0] * (y.rank - 1 - a),
                  mode="constant")
              for x, size, end in zip(xs, sizes, cumsum(sizes))]
      total = wide[0]
      for term in wide[1:]:
        total = total + term
      total
    examples:
      - given: (float[2,2] x) => (float[2,3] y) <float[2,1] c = {1, 2}> { y = Concat<axis=1>(c, x) }
        becomes: _ + Pad(x, pads=[0, 1, 0, 0])
      - given: (float[1,2] x) => (float[1,4] y) <float[1,2] c = {1, 2}> { y = Concat<axis=1>(c, x) }
        unchanged: true
