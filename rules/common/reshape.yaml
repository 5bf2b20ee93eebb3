# Changes of shape that keep the elements in order.
version: 1
use: builtin:definitions.yaml

functions:
  unit_axes(shape): "[axis for axis, size in enumerate(shape) if provable(size == 1)]"
  without_ones(shape): "[size for size in shape if not provable(size == 1)]"

rules:
  - id: reshape-noop
    why: The value has that shape already.
    match: y = Reshaping(x, *_, **_)
    where: y.shape == x.shape
    rewrite: x
    examples:
      - given: |
          (float[N,3] x) => (float[N,3] y) <int64[2] s = {-1, 3}> {
            r = Reshape(x, s)
            y = Neg(r)
          }
        becomes: Neg(x)
      - given: |
          (float[N,3] x) => (float[3,N] y) <int64[2] s = {3, -1}> {
            r = Reshape(x, s)
            y = Neg(r)
          }
        unchanged: true

  - id: reshape-round-trip
    why: The second change of shape undoes the first.
    match: y = reshaped(reshaped(x))
    where: y.shape == x.shape
    rewrite: x
    shared: true
    examples:
      - given: |
          (float[N,M] x) => (float[N,M] y) <int64[1] a = {1}, int64[1] b = {-2}> {
            u = Unsqueeze(x, a)
            s = Squeeze(u, b)
            y = Neg(s)
          }
        becomes: Neg(x)
      - why: This Transpose moves elements.
        given: |
          (float[4] x) => (float[2,2] y) <int64[2] s = {2, 2}> {
            r = Reshape(x, s)
            t = Transpose(r)
            y = Transpose(t)
          }
        unchanged: true

  - id: reshape-chain
    why: Only the last shape counts, unless it copies a dimension from the one before.
    match: Reshape(Reshaping(x, *_, **_), s, allowzero=z)
    where: (z == 1 or 0 not in s.value) and may_skip_reader(x)
    rewrite: Reshape(x, s, allowzero=z)
    shared: true
    examples:
      - given: |
          (float[2,3,4] x) => (float[4,6] y) <int64[2] s = {4, -1}> {
            f = Flatten(x)
            y = Reshape(f, s)
          }
        becomes: Reshape(x, shape=[4, -1])
      - why: Under allowzero a 0 is a size, in a computed target too.
        given: |
          (float[5,0] x, float[0,7] like) => (float[0,7] y) <int64[2] first = {-1, 5}> {
            r = Reshape(x, first)
            s = Shape(like)
            y = Reshape<allowzero=1>(r, s)
          }
        becomes: Reshape(x, Shape(like), allowzero=1)
      - why: The 0 copies the Flatten's 6, and not the input's 2.
        given: |
          (float[2,3,4] x) => (float[6,2,2] y) <int64[3] s = {0, 2, 2}> {
            f = Flatten<axis=2>(x)
            y = Reshape(f, s)
          }
        unchanged: true

  - id: reshape-chain-copying
    why: A 0 copies a dimension that the first input has too, or one that can be written out.
    match: |
      inner = Reshaping(x, *_, **_)
      Reshape(inner, shape=s)
    let:
      written_out: >
        [i for i, size in enumerate(s)
         if size == 0 and not provable(x.shape[i] == inner.shape[i])]
    where:
      - 0 in s and may_skip_reader(x)
      - all(static(inner.shape[i]) and inner.shape[i] > 0 for i in written_out)
    rewrite: |
      Reshape(x, shape=[inner.shape[i] if i in written_out else size for i, size in enumerate(s)])
    shared: true
    examples:
      - given: |
          (float[N,3,4] x) => (float[N,2,6] y) <int64[3] s = {0, 2, -1}> {
            f = Flatten(x)
            y = Reshape(f, s)
          }
        becomes: Reshape(x, shape=[0, 2, -1])
      - given: |
          (float[2,3,4] x) => (float[6,2,2] y) <int64[3] s = {0, 2, 2}> {
            f = Flatten<axis=2>(x)
            y = Reshape(f, s)
          }
        becomes: Reshape(x, shape=[6, 2, 2])
      - why: The 0 copies 3*N, which no constant can say.
        given: |
          (float[N,3,4] x) => (float[?,2,2] y) <int64[3] s = {0, 2, 2}> {
            f = Flatten<axis=2>(x)
            y = Reshape(f, s)
          }
        unchanged: true

  - id: reshape-chain-known-shape
    why: However the two steps are written, a constant can give the first input the same shape.
    match: y = reshaped(reshaped(x))
    where: reshape_target(x, y.shape) != none
    rewrite: Reshape(x, shape=y.shape)
    shared: true
    examples:
      - why: The 0 copies 3*N, which is what is left over.
        given: |
          (float[N,3,4] x) => (float[?,2,2] y) <int64[3] s = {0, 2, 2}> {
            f = Flatten<axis=2>(x)
            y = Reshape(f, s)
          }
        becomes: Reshape(x, shape=[-1, 2, 2])
      - why: Two sizes are neither constant nor copied.
        given: |
          (float[2,N,M] x) => (float[?,?] y) <int64[2] s = {0, -1}> {
            f = Flatten<axis=2>(x)
            y = Reshape(f, s)
          }
        unchanged: true

  - id: reshape-chain-computed-shape
    why: Where no constant can, a shape computed from the model's inputs avoids a copy.
    opset: ">=14"
    match: y = Reshape(Reshaping(x, *_, **_), _, **_)
    where: from_inputs(y.shape) and may_skip_reader(x)
    rewrite: Reshape(x, shape=y.shape, allowzero=1)
    examples:
      - given: |
          (float[B,S,4] like, float[S,B,4] x) => (float[B,S,2,2] y) <int64[4] s = {0, 0, 2, 2}> {
            t = Shape(like)
            r = Reshape<allowzero=1>(x, t)
            y = Reshape(r, s)
          }
        becomes: Reshape(x, Concat(*_, axis=0), allowzero=1)
      - why: The target is an input, so nothing is known of the result's shape.
        given: |
          (float[1,1] x, int64[2] s) => (float[?,?] y) { f = Flatten<axis=0>(x)  y = Reshape(f, s) }
        unchanged: true

  - id: reshape-constant-target
    why: A constant with 0 and -1 says the same as the computed target, at every size.
    match: y = Reshape(x, s, **_)
    let:
      as_written: reshape_target(x, s.value)
      as_proved: reshape_target(x, y.shape)
      # Where only later nodes settle a -1, it stays: through it, they settle a size of x too.
      target: >
        (as_proved or as_written) if provable(prod(x.shape) == prod(y.shape))
        else (as_written or as_proved)
    where: not const(s) and target != none
    rewrite: Reshape(x, shape=target)
    examples:
      - given: |
          (float[N,M,6] x) => (float[N,M,2,3] y) <int64[2] tail = {2, -1}> {
            head = Shape<end=2>(x)
            s = Concat<axis=0>(head, tail)
            y = Reshape(x, s)
          }
        becomes: Reshape(x, shape=[0, 0, 2, 3])
      - why: N and M trade places, and only one of them can be left over.
        given: |
          (float[N,M] x, float[M,N] like) => (float[M,N] y) { s = Shape(like)  y = Reshape(x, s) }
        unchanged: true

  - id: reshape-allowzero
    why: No size can be 0, or it would be copied as it is. Some runtimes refuse the attribute.
    match: Reshape(x, s, allowzero=1)
    let:
      has_left_over: not provable(all(size >= 0 for size in s.value))
    where: all(size != 0 or (not has_left_over and size == x.shape[i])
               for i, size in enumerate(s.value))
    rewrite: Reshape(x, s)
    examples:
      - given: |
          (float[N,6] x) => (float[?,3] y) <int64[2] s = {-1, 3}> { y = Reshape<allowzero=1>(x, s) }
        becomes: Reshape(x, [-1, 3], allowzero=0)
      - given: |
          (float[N,6] x) => (float[N,2,3] y) <int64[2] tail = {2, 3}> {
            n = Shape<end=1>(x)
            s = Concat<axis=0>(n, tail)
            y = Reshape<allowzero=1>(x, s)
          }
        becomes: Reshape(x, _, allowzero=0)
      - given: |
          (float[3,0] x) => (float[0,3] y) <int64[2] s = {0, 3}> { y = Reshape<allowzero=1>(x, s) }
        unchanged: true

  - id: reshape-as-unsqueeze
    why: Only axes of size 1 come or go, which takes one node and no computed shape.
    match: y = reshaped(reshaped(x)) | Reshape(x, target, **_)
    where:
      - target is none or not const(target)
      - x.rank != y.rank
      - without_ones(y.shape) == x.shape or without_ones(x.shape) == y.shape
    rewrite: >
      Unsqueeze(x, axes=unit_axes(y.shape)) if y.rank > x.rank
      else Squeeze(x, axes=unit_axes(x.shape))
    shared: true
    examples:
      - given: |
          (float[N,M] x) => (float[N,1,M] y) <int64[1] one = {1}> {
            n = Shape<end=1>(x)
            m = Shape<start=1>(x)
            s = Concat<axis=0>(n, one, m)
            y = Reshape<allowzero=1>(x, s)
          }
        becomes: Unsqueeze(x, axes=[1])
      - given: |
          (float[N,M] x, float[M,1,N] like) => (float[M,1,N] y) {
            s = Shape(like)
            y = Reshape<allowzero=1>(x, s)
          }
        unchanged: true
      - why: A Squeeze with no axes would drop a batch of 1.
        given: |
          (float[N,6] x) => (float[N,6] y) <int64[3] s = {0, 2, 3}, int64[2] t = {0, 6}> {
            r = Reshape(x, s)  y = Reshape(r, t)
          }
        unchanged: true

  - id: unsqueeze-chain
    why: One Unsqueeze can add all the axes.
    priority: 1
    match: y = Unsqueeze(Unsqueeze(x, axes=first), axes=second)
    let:
      places: "[axis for axis in range(y.rank) if axis not in second]"
    # OpenCV 4 has no Unsqueeze of several axes, and fixed sizes allow a Reshape.
    where: static(y.rank) and not (keep_idioms and static(y.shape))
    rewrite: Unsqueeze(x, axes=sorted(second + [places[axis] for axis in first]))
    shared: true
    examples:
      - given: |
          (float[N] x) => (float[1,N,1] y) <int64[1] a = {1}, int64[1] b = {0}> {
            u = Unsqueeze(x, a)
            y = Unsqueeze(u, b)
          }
        becomes: Unsqueeze(x, axes=[0, 2])
      - given: |
          (float[N] x, int64[1] a) => (float[?,?,?] y) { u = Unsqueeze(x, a)  y = Unsqueeze(u, a) }
        unchanged: true

  - id: squeeze-chain
    why: One Squeeze can take all the axes.
    priority: 1
    match: Squeeze(Squeeze(x, axes=first), axes=second)
    let:
      places: "[axis for axis in range(x.rank) if axis not in first]"
    where: len(first) > 0 and len(second) > 0 and static(x.rank) and may_skip_reader(x)
    rewrite: Squeeze(x, axes=sorted(first + [places[axis] for axis in second]))
    shared: true
    examples:
      - given: |
          (float[1,N,1] x) => (float[N] y) <int64[1] a = {0}, int64[1] b = {-1}> {
            s = Squeeze(x, a)
            y = Squeeze(s, b)
          }
        becomes: Squeeze(x, axes=[0, 2])
      - why: Without axes, it depends on N what the second takes.
        given: |
          (float[1,N,2] x) => (float[?,?] y) <int64[1] a = {0}> {
            s = Squeeze(x, a)
            y = Squeeze(s)
          }
        unchanged: true

  - id: reshape-across-elementwise
    why: The op does not care about the shape, so only the last one counts.
    match: |
      y = Reshaping(Unary(reshaped(x), *bounds, **attrs), *_, **_)
    where: y.shape == x.shape or reshape_target(x, y.shape) != none
    rewrite: |
      result = Unary(x, *bounds, **attrs)
      result if provable(y.shape == x.shape) else Reshape(result, shape=y.shape)
    examples:
      - given: |
          (float[N,2,3] x) => (float[N,2,3] y) <int64[3] s = {0, 2, 3}> {
            f = Flatten(x)
            r = Relu(f)
            y = Reshape(r, s)
          }
        becomes: y = Relu(x)
      - given: |
          (float[N,2,3] x) => (float[N,2,3] y) <int64[3] s = {0, 2, 3}> {
            f = Flatten(x)
            r = Softmax(f)
            y = Reshape(r, s)
          }
        unchanged: true

  - id: reduce-keepdims
    why: A reduction can keep or drop its axes by itself.
    match: y = Reshaping(Reduce(x, axes=a, **_), *_, **_)
    let:
      kept: "[1 if axis in a else size for axis, size in enumerate(x.shape)]"
      dropped: "[size for axis, size in enumerate(x.shape) if axis not in a]"
    where: len(a) > 0 and (y.shape == kept or y.shape == dropped)
    rewrite: Reduce(x, axes=a, keepdims=1 if y.rank == x.rank else 0)
    examples:
      - given: |
          (float[2,3] x) => (float[2,1] y) <int64[1] a = {-1}> {
            r = ReduceSum<keepdims=0>(x, a)
            y = Unsqueeze(r, a)
          }
        becomes: ReduceSum(x, axes=[1], keepdims=1)
      - given: |
          (float[2,3] x) => (float[1,2] y) <int64[1] a = {1}, int64[1] b = {0}> {
            r = ReduceSum<keepdims=0>(x, a)
            y = Unsqueeze(r, b)
          }
        unchanged: true

  - id: pad-between-squeezes
    why: Exporters add an axis for a Pad that does not need it.
    match: Squeeze(Pad(Unsqueeze(x, axes=[a]), pads=p, constant_value=fill, mode=mode), axes=[a])
    let:
      added: "[a, a + x.rank + 1]"
    where:
      - all(p[i] == 0 for i in added)
      # ONNX Runtime's other modes want an axis in front of those that they pad.
      - a < x.rank and x.rank >= 2
    rewrite: |
      pads = [size for i, size in enumerate(p) if i not in added]
      Pad(x, pads=pads, constant_value=fill, mode=mode)
    examples:
      - given: |
          (float[N,4] x) => (float[N,7] y) <int64[1] a = {1}, int64[6] p = {0, 0, 1, 0, 0, 2}> {
            u = Unsqueeze(x, a)
            e = Pad<mode="reflect">(u, p)
            y = Squeeze(e, a)
          }
        becomes: Pad(x, [0, 1, 0, 2], 0, mode="reflect")
      - given: |
          (float[N,4] x) => (float[N,4] y) <int64[1] a = {1}, int64[6] p = {0, 1, 0, 0, -1, 0}> {
            u = Unsqueeze(x, a)
            e = Pad(u, p)
            y = Squeeze(e, a)
          }
        unchanged: true

  - id: flatten-as-reshape
    why: For a runtime that has no Flatten. It saves no node.
    enabled: false
    match: y = Flatten(x, **_)
    where: reshape_target(x, y.shape) != none
    rewrite: Reshape(x, shape=y.shape)
    examples:
      - given: (float[N,2,3] x) => (float[N,6] y) { y = Flatten(x) }
        becomes: Reshape(x, shape=[0, 6])
      - given: (float[2,N,M] x) => (float[?,?] y) { y = Flatten<axis=2>(x) }
        unchanged: true
