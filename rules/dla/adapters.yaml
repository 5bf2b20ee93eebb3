# The Unsqueezes and Squeezes around an op at rank 4. The `places` of a tensor are the positions of
# its axes there, and the other axes have size 1. What is left between two ops that chose other
# places is at most one Transpose.
version: 1
use: builtin:lowering/rank-reduction.yaml

parameters:
  max_size:
    type: integer
    default: 8192
    why: The largest size of any axis but the batch.

patterns:
  # Any value, with the tensor of rank 4 or more that it was reshaped from, if there is one.
  operand(x, source):
    match: x = Reshaping(Squeeze?(source, *_, **_), *_, **_) | _
    where: source is none or source.rank >= 4
  quantized_weight():
    match: DequantizeLinear(w, *_, **_)
    where: const(w)

functions:
  # Integers are sizes and indices, which the DLA never sees, and quantized weights are no work.
  is_activation(x): >
    is_float(x.dtype) and not const(x) and x is not quantized_weight()
    and not provable(prod(x.shape) == 0)
  is_low(x): is_activation(x) and x.rank < 4
  # Whether an op on these tensors is one on floats, some of them below rank 4.
  are_low(tensors): any(is_low(x) for x in tensors) and all(x.rank <= 4 for x in tensors)

  last_places(rank): range(4 - rank, 4)
  all_places(rank): >
    [[[]],
     [[3], [2], [1], [0]],
     [[2, 3], [1, 3], [1, 2], [0, 1], [0, 2], [0, 3]],
     [[1, 2, 3], [0, 2, 3], [0, 1, 3], [0, 1, 2]],
     [[0, 1, 2, 3]]][rank]
  other_places(places): "[place for place in range(4) if place not in places]"
  # Values for each axis at their places, with a filler at the others.
  placed(values, places, filler): >
    [values[index(places, place)] if place in places else filler for place in range(4)]

  # A tensor lies as its source does, so that the adapters cancel; failing that it keeps its
  # source's batch, which the DLA cannot reshape. Without a source, axes are prepended.
  places_of(x, source): |
    options = all_places(x.rank) if source is not none and x.rank > 0 else []
    same = [p for p in options if provable(placed(x.shape, p, 1) == source.shape)]
    batched = [p for p in options if p[0] == 0 and provable(x.shape[0] == source.shape[0])]
    (same + batched + [last_places(x.rank)])[0]
  # The same for an op that works along some axes, none of which should become the batch.
  places_along(x, source, axes): last_places(x.rank) if 0 in axes else places_of(x, source)
  # The places of the first operand that has a source, and the result's rank and first size.
  places_among(xs, sources, y): |
    known = [places_of(x, source) for x, source in zip(xs, sources)
             if source is not none and x.rank == y.rank and provable(x.shape[:1] == y.shape[:1])]
    (known + [last_places(y.rank)])[0]

  # The two adapters. An operand of a lower rank takes the last places, as in a broadcast.
  lifted(x, places): >
    x if x.rank == 4 else Unsqueeze(x, axes=other_places(places[len(places) - x.rank:]))
  restored(y, places): y if len(places) == 4 else Squeeze(y, axes=other_places(places))

  long_sizes(shape): "[shape[axis] for axis in long_axes(shape)]"
  moves_only_ones(x, y): x.rank == y.rank == 4 and long_sizes(x.shape) == long_sizes(y.shape)
  # The permutation that gives x the shape of y, with its long axes in this order.
  arranging(x, y, order): |
    ones = [axis for axis in range(4) if axis not in order]
    long = long_axes(y.shape)
    short = [axis for axis in range(4) if axis not in long]
    [order[index(long, axis)] if axis in long else ones[index(short, axis)] for axis in range(4)]

rules:
  - id: dla-reshape-into-transpose
    why: The Transpose can move axes of size 1 by itself, and leave the first of them first.
    match: |
      before = Reshape?(x, _, **_)
      t = Transpose(before, perm=p)
      y = Reshape?(t, _, **_)
    let:
      order: >
        [long_axes(x.shape)[index(long_axes(before.shape), p[axis])] for axis in long_axes(t.shape)]
      perm: arranging(x, y, order)
    where:
      - moves_only_ones(x, before) and moves_only_ones(t, y)
      - before != x or y != t or (p[0] != 0 and perm[0] == 0)
      # At an input or an output, a Reshape is free to change the batch.
      - perm[0] == 0 or p[0] != 0 or not (is_input(x) or is_output(y))
    rewrite: Transpose(x, perm=perm)
    shared: [before]
    examples:
      - given: |
          (float[1,2,3,1] x) => (float[1,3,1,2] y) <int64[4] s = {1, 1, 2, 3}> {
            r = Reshape(x, s)
            y = Transpose<perm=[0,3,1,2]>(r)
          }
        becomes: Transpose(x, perm=[0, 2, 3, 1])
      - given: (float[1,2,3,1] x) => (float[1,3,2,1] y) { y = Transpose(x) }
        becomes: Transpose(x, perm=[0, 2, 1, 3])
      - given: |
          (float[1,2,3,1] x) => (float[1,2,1,3] y) <int64[4] s = {1, 1, 3, 2}> {
            r = Reshape(x, s)
            y = Transpose<perm=[0,3,1,2]>(r)
          }
        unchanged: true
