# Cutting and joining: Slice, Split, Concat and Gather.
version: 1
use: builtin:definitions.yaml

patterns:
  # One item along the first axis: that at `place`, or that after the parts `before`.
  unbound(x, place, before):
    match: |
      *before, part, *_ = Split(x, axis=0, split=sizes, **_)
      Gather(x, indices=place, axis=0) | Squeeze(part, axes=[0])
    where: (place is none and all(size == 1 for size in sizes)) or place >= 0
  joined(): piece = Slice(*_, **_); Concat(*_, piece, *_, **_); piece

functions:
  from_front(start, size): max(start + size, 0) if start < 0 else min(start, size)
  # Where each of several pieces starts, if they lie end to end.
  offsets(sizes): cumsum([0] + sizes[:-1])

rules:
  - id: slice-chain
    why: One Slice can cut along the axes of both.
    match: |
      inner = Slice(x, starts=s1, ends=e1, axes=a1, steps=t1)
      Slice(inner, starts=s2, ends=e2, axes=a2, steps=t2)
    where: min(a1 + a2) >= 0 and not any(axis in a1 for axis in a2)
    rewrite: Slice(x, starts=s1 + s2, ends=e1 + e2, axes=a1 + a2, steps=t1 + t2)
    examples:
      - given: |
          (float[4,4] x) => (float[2,2] y) <int64[1] one = {1}, int64[1] three = {3}> {
            rows = Slice(x, one, three)
            y = Slice(rows, one, three, one)
          }
        becomes: Slice(x, starts=[1, 1], ends=[3, 3], axes=[0, 1], steps=[1, 1])
      - given: |
          (float[4] x) => (float[1] y) <int64[1] one = {1}, int64[1] three = {3}> {
            s = Slice(x, one, three)
            y = Slice(s, one, three)
          }
        unchanged: true

  - id: slices-as-split
    why: Slices that cut an axis into pieces, with no gap and no overlap, are one Split.
    match: ys = users(x, Slice(x, starts=[starts], ends=[_], axes=[axes], steps=[1]))
    let:
      axis: axes[0]
      firsts: "[from_front(start, x.shape[axis]) for start in starts]"
      in_order: sorted(firsts)
      sizes: "[ys[index(firsts, first)].shape[axis] for first in in_order]"
    where:
      - len(ys) >= 2 and are_few(ys) and all(each == axis for each in axes)
      - static(x.shape[axis]) and sum(sizes) == x.shape[axis] and min(sizes) > 0
      - in_order == offsets(sizes)
      # The lists of sizes are left to `share-shapes`.
      - x.rank > 1 or x.dtype != int64
    rewrite: |
      *parts = Split(x, axis=axis, split=sizes)
      ys = [parts[index(in_order, first)] for first in firsts]
    examples:
      - given: |
          (float[5] x) => (float[3] b, float[2] a)
          <int64[1] zero = {0}, int64[1] cut = {-3}, int64[1] end = {99}> {
            b = Slice(x, cut, end)
            a = Slice(x, zero, cut)
          }
        becomes: a, b = Split(x, [2, 3])
      - why: The sizes add up, but the pieces overlap.
        given: |
          (float[4] x) => (float[2] a, float[2] b)
          <int64[1] zero = {0}, int64[1] one = {1}, int64[1] two = {2}, int64[1] three = {3}> {
            a = Slice(x, zero, two)
            b = Slice(x, one, three)
          }
        unchanged: true
      - why: Along the last axis.
        given: |
          (float[2,2] x) => (float[2,1] y, float[2,1] z)
          <int64[1] a = {0}, int64[1] b = {1}, int64[1] c = {2}> {
            y = Slice(x, a, b, b)  z = Slice(x, b, c, b)
          }
        becomes: y, z = Split(x, axis=1, split=[1, 1])

  - id: concat-chain
    why: One Concat can join all the pieces.
    match: y = Concat(*given, axis=a)
    let:
      pieces: chain_inputs(y)
    where: len(pieces) > len(given)
    rewrite: Concat(*pieces, axis=a)
    examples:
      - given: |
          (float[1] a, float[2] b) => (float[4] y) {
            c = Concat<axis=0>(a, b)
            y = Concat<axis=-1>(a, c)
          }
        becomes: Concat(a, a, b, axis=0)
      - given: |
          (float[1,1] a, float[1,2] b) => (float[2,2] y) {
            c = Concat<axis=1>(a, a)
            y = Concat<axis=0>(c, b)
          }
        unchanged: true
      - why: Along a chain of these, the inputs would double at each step.
        given: |
          (float[1] a) => (float[4] y) {
            c = Concat<axis=0>(a, a)
            y = Concat<axis=0>(c, c)
          }
        unchanged: true
      - given: |
          (float[1] a, float[1] b) => (float[5] y) {
            first = Concat<axis=0>(a, b)
            longer = Concat<axis=0>(first, b)
            last = Concat<axis=0>(b, a)
            y = Concat<axis=0>(longer, last)
          }
        becomes: y = Concat(a, b, b, b, a, axis=0)

  - id: concat-of-split
    why: The parts are put back as they were.
    match: |
      *parts = Split(x, _?, axis=a, **_)
      Concat(*parts, axis=a)
    rewrite: x
    shared: true
    examples:
      - given: |
          (float[4] x) => (float[4] y) {
            a, b = Split<num_outputs=2>(x)
            c = Concat<axis=0>(a, b)
            y = Neg(c)
          }
        becomes: Neg(x)
      - given: |
          (float[4] x) => (float[4] y) { a, b = Split<num_outputs=2>(x)  y = Concat<axis=0>(b, a) }
        unchanged: true

  - id: split-of-concat
    why: The pieces are cut apart where they were joined.
    match: "*parts = Split(Concat(*pieces, axis=a), axis=a, split=sizes, **_)"
    where: sizes == [piece.shape[a] for piece in pieces]
    rewrite: parts = pieces
    shared: true
    examples:
      - given: |
          (float[1] a, float[2] b) => (float[1] y, float[2] z) <int64[2] s = {1, 2}> {
            c = Concat<axis=0>(a, b)
            p, q = Split(c, s)
            y = Neg(p)
            z = Neg(q)
          }
        becomes: Neg(b)
      - given: |
          (float[1] a, float[2] b) => (float[2] y, float[1] z) <int64[2] s = {2, 1}> {
            c = Concat<axis=0>(a, b)
            y, z = Split(c, s)
          }
        unchanged: true

  - id: slice-of-concat
    why: The Slice takes out exactly one of the pieces.
    match: y = Slice(Concat(*pieces, axis=a), starts=[start], ends=[_], axes=[a], steps=[1])
    let:
      sizes: "[piece.shape[a] for piece in pieces]"
      piece: pieces[index(offsets(sizes), from_front(start, sum(sizes)))]
    where: are_few(pieces) and static(sizes) and piece.shape == y.shape
    rewrite: piece
    shared: true
    examples:
      - given: |
          (float[1] a, float[2] b) => (float[2] y) <int64[1] s = {-2}, int64[1] e = {9}> {
            c = Concat<axis=0>(a, b)
            last = Slice(c, s, e)
            y = Neg(last)
          }
        becomes: Neg(b)
      - given: |
          (float[1] a, float[2] b) => (float[2] y) <int64[1] s = {0}, int64[1] e = {2}> {
            c = Concat<axis=0>(a, b)
            y = Slice(c, s, e)
          }
        unchanged: true

  - id: slice-into-concat
    why: The Slice takes a part of one piece, or several whole pieces.
    match: y = Slice(Concat(*pieces, axis=a), starts=[start], ends=[_], axes=[a], steps=[1])
    let:
      sizes: "[piece.shape[a] for piece in pieces]"
      first: from_front(start, sum(sizes))
      last: first + y.shape[a]
      taken: >
        [[piece, offset] for piece, offset, size in zip(pieces, offsets(sizes), sizes)
         if offset < last and first < offset + size]
    where:
      - are_few(pieces) and static(sizes, y.shape[a]) and first < last
      - len(taken) == 1 or sum([piece.shape[a] for piece, offset in taken]) == y.shape[a]
      - all(with_sizes(piece.shape, a, []) == with_sizes(y.shape, a, []) for piece, offset in taken)
      # The lists of sizes are left to `pick-from-sizes`.
      - y.rank > 1 or y.dtype != int64
    rewrite: |
      parts = [rows_of(piece, a, max(first - offset, 0), last - offset) for piece, offset in taken]
      Concat(*parts, axis=a) if len(parts) > 1 else parts[0]
    shared: true
    examples:
      - given: |
          (float[1] a, float[4] b) => (float[2] y) <int64[1] s = {2}, int64[1] e = {-1}> {
            c = Concat<axis=0>(a, b)
            y = Slice(c, s, e)
          }
        becomes: Slice(b, [1], [3], *_)
      - given: |
          (float[1] a, float[2] b) => (float[3] y) <int64[1] s = {1}, int64[1] e = {9}> {
            c = Concat<axis=0>(a, b, a)
            y = Slice(c, s, e)
          }
        becomes: y = Concat(b, a, axis=0)
      - given: |
          (float[1] a, float[2] b) => (float[2] y) <int64[1] s = {0}, int64[1] e = {2}> {
            c = Concat<axis=0>(a, b)
            y = Slice(c, s, e)
          }
        unchanged: true

  - id: slice-of-slice
    why: Both cut the same axis, so one Slice can take the rows from where they were.
    match: |
      inner = Slice(x, starts=[outer_start], ends=[_], axes=[a], steps=[1])
      y = Slice(inner, starts=[start], ends=[_], axes=[a], steps=[1])
    let:
      first: from_front(outer_start, x.shape[a]) + from_front(start, inner.shape[a])
    where:
      - static(x.shape[a], inner.shape[a], y.shape[a])
      # Other readers may make a Split of the inner one, unless it is only what an assignment left.
      - use_count(inner) == 1 or inner is joined()
    rewrite: Slice(x, starts=[first], ends=[first + y.shape[a]], axes=[a])
    shared: true
    examples:
      - given: |
          (float[5] x) => (float[2] y)
          <int64[1] one = {1}, int64[1] last = {-1}, int64[1] e = {9}> {
            s = Slice(x, one, e)
            y = Slice(s, one, last)
          }
        becomes: Slice(x, [2], [4], *_)
      - given: |
          (float[N] x) => (float[?] y) <int64[1] one = {1}, int64[1] last = {-1}> {
            s = Slice(x, one, last)
            y = Slice(s, one, last)
          }
        unchanged: true

  - id: unbind-as-split
    why: >
      A stack is moved to the front only to be taken apart. Joined with its next axis, it can be
      split where it is, with no Squeezes.
    match: |
      stack = Reshape(x, _, **_)
      front = Transpose(stack, perm=p)
      ys = users(front, unbound(front, places, befores))
    let:
      axis: p[0]
      size: stack.shape[axis + 1]
      shape: stack.shape[:axis] + [stack.shape[axis] * size] + stack.shape[axis + 2:]
      perm: "[each - 1 if each > axis else each for each in p[1:]]"
      order: "[len(before) if place is none else place for place, before in zip(places, befores)]"
    where:
      - len(ys) >= 2 and sorted(order) == range(stack.shape[axis])
      - static(size) and reshape_target(x, shape) != none and may_skip_reader(x)
    rewrite: |
      whole = Transpose(Reshape(x, shape=shape), perm=perm)
      *parts = Split(whole, axis=index(perm, axis), split=[size] * len(ys))
      ys = [parts[place] for place in order]
    examples:
      - given: |
          (float[N,12] x) => (float[2,N,3] q, float[2,N,3] k)
          <int64[4] s = {0, 2, 2, 3}, int64 zero = {0}, int64 one = {1}> {
            stack = Reshape(x, s)
            front = Transpose<perm=[1,2,0,3]>(stack)
            k = Gather(front, one)
            q = Gather(front, zero)
          }
        becomes: q, k = Split(Transpose(Reshape(x, [0, 4, 3]), perm=[1, 0, 2]), [2, 2])
      - given: |
          (float[N,12] x) => (float[N,6] q, float[N,6] k)
          <int64[3] s = {0, 2, 6}, int64[1] a = {0}> {
            stack = Reshape(x, s)
            front = Transpose<perm=[1,0,2]>(stack)
            first, second = Split<num_outputs=2>(front)
            q = Squeeze(first, a)
            k = Squeeze(second, a)
          }
        becomes: q, k = Split(_, [6, 6], axis=1)
      - why: One of the three is not taken.
        given: |
          (float[N,12] x) => (float[N,4] q, float[N,4] k)
          <int64[3] s = {0, 3, 4}, int64 zero = {0}, int64 one = {1}> {
            stack = Reshape(x, s)
            front = Transpose<perm=[1,0,2]>(stack)
            q = Gather(front, zero)
            k = Gather(front, one)
          }
        unchanged: true
