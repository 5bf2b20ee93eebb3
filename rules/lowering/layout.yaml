# Pads and repeats, for a target that lacks them, from Slice, Concat and Mul. For Flatten, a target
# enables `flatten-as-reshape`.
version: 1
use: builtin:definitions.yaml

functions:
  rows(x, axis, start, end): Slice(x, starts=[start], ends=[end], axes=[axis])
  # The rows from `first` down to `last`. An end of -1 would count from the back.
  rows_backward(x, axis, first, last): >
    Slice(x, starts=[first], ends=[last - 1 - x.shape[axis]], axes=[axis], steps=[-1])
    if first > last else rows(x, axis, first, first + 1)
  block(x, axis, count, fill): |
    shape = x.shape[:axis] + [count] + x.shape[axis + 1:]
    Reshape(tensor([fill] * prod(shape), x.dtype), shape=shape)

  # The pads of every axis, from those of the axes that a Pad names.
  in_full(pads, axes, rank): >
    [pads[side * len(axes) + index(axes, axis)] if axis in axes else 0
     for side in [0, 1] for axis in range(rank)]
  # The last padded axis goes first, while the tensor is smallest.
  last_padded(pads, rank): "[axis for axis in range(rank) if pads[axis::rank] != [0, 0]][-1]"
  padded_but_for(x, axis, pads, fill, mode): |
    rank = len(pads) // 2
    rest = [0 if i % rank == axis else size for i, size in enumerate(pads)]
    Pad(x, pads=rest, constant_value=fill, mode=mode) if any(size != 0 for size in rest) else x

  # A Concat of more pieces, or a constant of more elements, costs more than it saves.
  most_pieces(): 64
  most_elements(): 262144

rules:
  - id: pad-as-slice
    why: A negative pad cuts.
    match: y = Pad(x, pads=p, constant_value=fill, axes=named)
    let:
      pads: in_full(p, named, x.rank)
      axes: "[axis for axis in range(x.rank) if min(pads[axis], pads[x.rank + axis]) < 0]"
      starts: "[max(-pads[axis], 0) for axis in axes]"
      ends: "[x.shape[axis] + min(pads[x.rank + axis], 0) for axis in axes]"
    where:
      - not supported(y) and len(axes) > 0 and static(ends)
      - all(start < end for start, end in zip(starts, ends))
    rewrite: |
      cut = Slice(x, starts=starts, ends=ends, axes=axes)
      Pad(cut, pads=[max(size, 0) for size in pads], constant_value=fill) if max(pads) > 0 else cut
    examples:
      - given: (float[N,4] x) => (float[N,5] y) <int64[4] p = {0, -1, 0, 2}> { y = Pad(x, p) }
        becomes: Pad(Slice(x, [1], [4], [1]), [0, 0, 0, 2], *_)
      - why: More is cut than there is.
        given: (float[N,4] x) => (float[N,1] y) <int64[4] p = {0, -5, 0, 2}> { y = Pad(x, p) }
        unchanged: true
      - why: One axis is cut at its start, and the other at its end.
        given: (float[3,4] x) => (float[2,3] y) <int64[4] p = {-1, 0, 0, -1}> { y = Pad(x, p) }
        becomes: Slice(x, starts=[1, 0], ends=[3, 3], axes=[0, 1])

  - id: pad-as-concat
    why: The border of one axis is two constants.
    match: y = Pad(x, pads=p, constant_value=fill, axes=named)
    let:
      pads: in_full(p, named, x.rank)
      axis: last_padded(pads, x.rank)
      sides: "[pads[axis], pads[x.rank + axis]]"
    where:
      - not supported(y) and min(pads) >= 0 and static(x.shape) and prod(x.shape) > 0
      - prod(x.shape) // x.shape[axis] * max(sides) <= most_elements()
      - is_float(x.dtype) or is_integer(x.dtype)
    rewrite: |
      before = [block(x, axis, count, fill) for count in sides[:1] if count > 0]
      after = [block(x, axis, count, fill) for count in sides[1:] if count > 0]
      padded_but_for(Concat(*before, x, *after, axis=axis), axis, pads, fill, "constant")
    examples:
      - given: |
          (float[1,2] x) => (float[2,5] y) <int64[4] p = {1, 1, 0, 2}, float fill = {7}> {
            y = Pad(x, p, fill)
          }
        becomes: Concat([[7, 7, 7, 7, 7]], Concat([[7]], x, [[7, 7]], axis=1), axis=0)
      - opset: 9
        given: (float[1,2] x) => (float[1,3] y) { y = Pad<pads=[0,0,0,1]>(x) }
        becomes: Concat(x, [[0]], axis=1)
      - why: The border has as many rows as the input.
        given: (float[N,2] x) => (float[N,3] y) <int64[4] p = {0, 1, 0, 0}> { y = Pad(x, p) }
        unchanged: true

  - id: pad-as-copies
    why: The border of one axis is made of the input's own rows.
    match: y = Pad(x, pads=p, constant_value=_, axes=named, mode=mode)
    let:
      pads: in_full(p, named, x.rank)
      axis: last_padded(pads, x.rank)
      size: x.shape[axis]
      front: pads[axis]
      back: pads[x.rank + axis]
      room: most_pieces() // 2 if mode == "edge" else size - 1 if mode == "reflect" else size
    where:
      - not supported(y) and mode in ["reflect", "edge", "wrap"] and min(pads) >= 0
      - static(size) and size > 0 and max(front, back) <= room
    rewrite: |
      before = ([] if front == 0
                else [rows(x, axis, 0, 1)] * front if mode == "edge"
                else [rows_backward(x, axis, front, 1)] if mode == "reflect"
                else [rows(x, axis, size - front, size)])
      after = ([] if back == 0
               else [rows(x, axis, size - 1, size)] * back if mode == "edge"
               else [rows_backward(x, axis, size - 2, size - 1 - back)] if mode == "reflect"
               else [rows(x, axis, 0, back)])
      padded_but_for(Concat(*before, x, *after, axis=axis), axis, pads, none, mode)
    examples:
      - given: |
          (float[N,3,4] x) => (float[N,4,9] y) <int64[6] p = {0, 1, 2, 0, 0, 3}> {
            y = Pad<mode="reflect">(x, p)
          }
        becomes: Concat(Slice(x, *_), x, Slice(x, *_), axis=2)
      - given: |
          (float[N,4] x) => (float[N,7] y) <int64[4] p = {0, 1, 0, 2}> { y = Pad<mode="edge">(x, p) }
        becomes: Concat(Slice(x, [0], [1], [1]), x, last, last, axis=1)
      - given: |
          (float[N,4] x) => (float[N,6] y) <int64[2] p = {2, 0}, int64[1] a = {-1}> {
            y = Pad<mode="wrap">(x, p, , a)
          }
        becomes: Concat(Slice(x, [2], [4], [1]), x, axis=1)
      - why: The border goes round more than once.
        given: |
          (float[N,2] x) => (float[N,5] y) <int64[4] p = {0, 3, 0, 0}> { y = Pad<mode="wrap">(x, p) }
        unchanged: true

  - id: expand-as-mul
    why: A product with ones broadcasts too.
    match: y = Expand(x, _)
    let:
      ones: >
        [1 if provable(size == full) else full
         for size, full in zip(padded(x.shape, y.rank), y.shape)]
    where:
      - not supported(y) and (is_wide(x) or x.dtype in [float16, int32, int64])
      - static(ones) and 0 < prod(ones) <= most_elements()
      # A constant that was too large to fold must not come back as ones.
      - not const(x) or prod(ones) <= 1024
    rewrite: x * Reshape(tensor([1] * prod(ones), x.dtype), shape=ones)
    examples:
      - given: (float[N,1] x) => (float[1,N,2] y) <int64[3] s = {1, 1, 2}> { y = Expand(x, s) }
        becomes: x * [[[1, 1]]]
      - given: |
          (float[1] x, float[N] like) => (float[N] y) { s = Shape(like)  y = Expand(x, s) }
        unchanged: true

  - id: tile-as-concat
    why: Along one axis, a Tile joins copies of its input.
    match: y = Tile(x, repeats=times)
    let:
      axis: "[axis for axis, count in enumerate(times) if count > 1][-1]"
      rest: times[:axis] + [1] * (len(times) - axis)
    where: not supported(y) and static(times) and min(times) >= 1 and max(times) <= most_pieces()
    rewrite: |
      joined = Concat(*[x] * times[axis], axis=axis)
      Tile(joined, repeats=rest) if max(rest) > 1 else joined
    examples:
      - given: (float[N,2] x) => (float[?,6] y) <int64[2] r = {2, 3}> { y = Tile(x, r) }
        becomes: Concat(x, x, x, axis=1)
      - given: (float[N,2] x) => (float[0,6] y) <int64[2] r = {0, 3}> { y = Tile(x, r) }
        unchanged: true
