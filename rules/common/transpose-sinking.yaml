# Transposes move toward the outputs, where `transpose-chain` can cancel them. No step adds a
# Transpose, unless a later one is sure to take it away again.
version: 1
use: builtin:common/transpose-regions.yaml

ops:
  Later: [Unary, Broadcasting]
  Joining: [Add, Sub, Mul, Div]

patterns:
  constant(c): {match: c = Constant(value=_)}
  step(x):
    match: y = Later(x, *others, **_)
    where: const(*others) and use_count(y) == 1
  # A branch off x that meets it again after a few steps, as in x * Sigmoid(x).
  rejoins(x):
    match: |
      branch = Later(*_, x, *_, **_)
      later = branch | step(branch | step(branch | step(branch)))
      joint = Joining(x, later) | Joining(later, x)
      branch
    where: use_count(branch) == 1

rules:
  - id: transpose-after-unary
    why: The op does not care about the order of the axes.
    match: |
      t = Transpose(x, perm=p)
      y = Unary(t, *bounds, **attrs)
    let:
      is_alone: use_count(t) == 1 or (use_count(t) == 2 and y is rejoins(t))
      # A Transpose is no faster, and may be missing, in another type.
      keeps_type: y.dtype == x.dtype or (is_float(x.dtype) and y.dtype in [float16, float32])
    where: (is_alone and keeps_type) or cancels(t, p)
    rewrite: Transpose(Unary(x, *bounds, **attrs), perm=p)
    shared: true
    examples:
      - given: (float[2,3] x) => (float[3,2] y) { t = Transpose(x)  y = Relu(t) }
        becomes: Transpose(Relu(x))
      - given: (float[2,3] x) => (float[3,2] y) { t = Transpose(x)  s = Sigmoid(t)  y = Mul(t, s) }
        becomes: Transpose(x) * Transpose(Sigmoid(x))
      - why: Both readers lead to Transposes.
        given: |
          (float[2,3] x) => (float[2,3] y, float[2,3] z) {
            t = Transpose(x)
            r = Relu(t)  y = Transpose(r)
            n = Neg(t)  z = Transpose(n)
          }
        becomes: y = Transpose(Transpose(Relu(x)))
      - given: (float[2,3] x) => (float[3,2] y, float[3,2] t) { t = Transpose(x)  y = Relu(t) }
        unchanged: true

  - id: transpose-after-broadcast
    why: The other operands are transposed the same way, or are constants that can follow.
    match: |
      t = Transpose(x, perm=p)
      y = Broadcasting(*(Transpose(lefts, perm=p) | left_constants), t,
                       *(Transpose(rights, perm=p) | right_constants), **attrs)
    let:
      inputs: lefts + [x] + rights
      constants: left_constants + [none] + right_constants
      is_alone: >
        use_count(t) == 1 or (use_count(t) == 2 and (y is rejoins(t) or x in lefts + rights))
      # The new Transpose has no more to move than the old one.
      keeps_size: y.dtype == x.dtype and y.shape == t.shape
    where:
      - all(c is none or can_follow(c, p) for c in constants)
      - (is_alone and keeps_size) or cancels(t, p)
      # `scale-before-transpose` moves this one the other way.
      - y is not Scale(projected(), _)
    rewrite: |
      operands = [v or untransposed(c, p) for v, c in zip(inputs, constants)]
      Transpose(Broadcasting(*operands, **attrs), perm=p)
    shared: true
    examples:
      - given: |
          (float[2,3] a, float[2,3] b) => (float[3,2] y) {
            s = Transpose(a)
            t = Transpose(b)
            y = Sub(s, t)
          }
        becomes: Transpose(a - b)
      - given: |
          (float[2,3] x) => (float[3,2] y) <float[2] c = {1, 2}> { t = Transpose(x)  y = Sub(c, t) }
        becomes: Transpose([[1], [2]] - x)
      - given: (float[2,3] x, float[2] b) => (float[3,2] y) { t = Transpose(x)  y = Add(t, b) }
        unchanged: true

  - id: transpose-other-operand
    why: One Transpose of the other operand does the work of two around the op.
    match: Transpose(Broadcasting(*before, Transpose(x, perm=p), *after, **attrs), perm=q)
    let:
      other: (before + after)[0]
    where:
      - len(before + after) == 1 and q == inverse(p)
      - other.rank == len(p) and not const(other)
    rewrite: |
      moved = Transpose(other, perm=q)
      Broadcasting(*([moved, x] if len(before) > 0 else [x, moved]), **attrs)
    examples:
      - given: |
          (float[2,3] x, float[3,2] b) => (float[2,3] y) {
            t = Transpose(x)
            s = Sub(b, t)
            y = Transpose(s)
          }
        becomes: Transpose(b) - x
      - given: |
          (float[2,3] x, float[2] b) => (float[2,3] y) {
            t = Transpose(x)
            s = Sub(b, t)
            y = Transpose(s)
          }
        unchanged: true

  - id: transpose-after-concat
    why: The pieces are transposed the same way, or are constants that can follow.
    match: |
      t = Transpose(x, perm=p)
      Concat(*constant(lefts), t, *(Transpose(rights, perm=p) | right_constants), axis=a)
    let:
      constants: lefts + [c for c in right_constants if c is not none]
    where:
      - all(can_follow(c, p) for c in constants)
      - (use_count(t) == 1 and len(constants) == 0) or cancels(t, p)
    rewrite: |
      before = [Transpose(c, perm=inverse(p)) for c in lefts]
      after = [v or Transpose(c, perm=inverse(p)) for v, c in zip(rights, right_constants)]
      Transpose(Concat(*before, x, *after, axis=p[a]), perm=p)
    shared: true
    examples:
      - given: |
          (float[2,3] a, float[1,3] b) => (float[3,3] y) {
            s = Transpose(a)
            t = Transpose(b)
            y = Concat<axis=1>(s, t)
          }
        becomes: Transpose(Concat(a, b, axis=0))
      - given: |
          (float[3,2] x) => (float[4,2] y) <float[2,1] c = {1, 2}> {
            t = Transpose(x)
            j = Concat<axis=1>(c, t)
            y = Transpose(j)
          }
        becomes: Concat([[1, 2]], x, axis=0)
      - given: |
          (float[2,3] a, float[3,1] b) => (float[3,3] y) {
            s = Transpose(a)
            y = Concat<axis=1>(s, b)
          }
        unchanged: true

  - id: transpose-after-reduce
    why: The reduction can take the same axes where they were, and leaves less to transpose.
    fidelity: rounding
    match: |
      t = Transpose(x, perm=p)
      Reduce(t, axes=a, keepdims=keeps, **_)
    let:
      kept: "[axis for i, axis in enumerate(p) if i not in a]"
      perm: p if keeps else [index(sorted(kept), axis) for axis in kept]
    where: len(a) > 0 and static(perm) and min(a) >= 0 and (use_count(t) == 1 or cancels(t, p))
    rewrite: |
      reduced = Reduce(x, axes=sorted([p[i] for i in a]), keepdims=keeps)
      reduced if perm == range(len(perm)) else Transpose(reduced, perm=perm)
    shared: true
    examples:
      - given: |
          (float[2,3,4] x) => (float[2,4] y) <int64[1] a = {2}> {
            t = Transpose<perm=[0,2,1]>(x)
            y = ReduceSum<keepdims=0>(t, a)
          }
        becomes: y = ReduceSum(x, axes=[1], keepdims=0)
      - given: |
          (float[2,3,4] x) => (float[4,3] y) <int64[1] a = {2}> {
            t = Transpose(x)
            y = ReduceMax<keepdims=0>(t, a)
          }
        becomes: Transpose(ReduceMax(x, axes=[0], keepdims=0))
      - given: |
          (float[2,3] x, int64[1] a) => (float[?] y) {
            t = Transpose(x)
            y = ReduceSum<keepdims=0>(t, a)
          }
        unchanged: true

  - id: transpose-after-slice
    why: The Slice can cut the same axes where they were, and leaves less to transpose.
    match: |
      t = Transpose(x, perm=p)
      Slice(t, starts=s, ends=e, axes=a, steps=steps)
    where: use_count(t) == 1 or cancels(t, p)
    rewrite: Transpose(Slice(x, starts=s, ends=e, axes=[p[i] for i in a], steps=steps), perm=p)
    shared: true
    examples:
      - given: |
          (float[2,3] x) => (float[2,2] y) <int64[1] s = {1}, int64[1] e = {3}> {
            t = Transpose(x)
            y = Slice(t, s, e)
          }
        becomes: Transpose(Slice(x, starts=[1], ends=[3], axes=[1], steps=[1]))
      - given: |
          (float[2,3] x, int64[1] e) => (float[?,2] y) <int64[1] s = {0}> {
            t = Transpose(x)
            y = Slice(t, s, e)
          }
        unchanged: true

  - id: softmax-between-transposes
    why: The Softmax can take the same axis where it was.
    fidelity: rounding
    # Before, a Softmax takes its axis together with all that follow.
    opset: ">=13"
    match: |
      t = Transpose(x, perm=p)
      AlongAxis(t, axis=a)
    where: cancels(t, p)
    rewrite: Transpose(AlongAxis(x, axis=p[a]), perm=p)
    shared: true
    examples:
      - given: &softmax |
          (float[2,3] x) => (float[2,3] y) { t = Transpose(x)  s = Softmax(t)  y = Transpose(s) }
        becomes: Softmax(x, axis=0)
      - opset: 11
        given: *softmax
        unchanged: true

  - id: pad-between-transposes
    why: The Pad can pad the same axes where they were.
    match: |
      t = Transpose(x, perm=p)
      Pad(t, pads=pads, constant_value=fill, mode=mode)
    let:
      moved: "[pads[side + i] for side in [0, len(p)] for i in inverse(p)]"
    where: (mode == "constant" or moved[:2] == moved[len(p):][:2] == [0, 0]) and cancels(t, p)
    rewrite: Transpose(Pad(x, pads=moved, constant_value=fill, mode=mode), perm=p)
    shared: true
    examples:
      - given: |
          (float[2,3] x) => (float[4,4] y) <int64[4] p = {1, 0, 0, 2}> {
            t = Transpose(x)
            e = Pad(t, p)
            y = Transpose(e)
          }
        becomes: Pad(x, pads=[0, 1, 2, 0], constant_value=0)
      - given: |
          (float[1,2,3] x) => (float[1,2,6] y) <int64[6] p = {0, 1, 0, 0, 2, 0}> {
            t = Transpose<perm=[0,2,1]>(x)
            e = Pad<mode="reflect">(t, p)
            y = Transpose<perm=[0,2,1]>(e)
          }
        becomes: Pad(x, pads=[0, 0, 1, 0, 0, 2], constant_value=0, mode="reflect")
      - given: |
          (float[2,3] x) => (float[4,4] y) <int64[4] p = {1, 0, 0, 2}> {
            t = Transpose(x)
            y = Pad(t, p)
          }
        unchanged: true
