# How a tensor below rank 4 lies in one of rank 4. Its `places` are the positions of its axes there,
# and the other axes have size 1.
version: 1
use: builtin:definitions.yaml

patterns:
  # Any value, with the tensor of rank 4 or more that it was reshaped from, if there is one.
  operand(x, source):
    match: x = Reshaping(Squeeze?(source, *_, **_), *_, **_) | _
    where: source is none or source.rank >= 4

functions:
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

  # The two adapters. An operand of a lower rank takes the last places, as in a broadcast.
  lifted(x, places): >
    x if x.rank == 4 else Unsqueeze(x, axes=other_places(places[len(places) - x.rank:]))
  restored(y, places): y if len(places) == 4 else Squeeze(y, axes=other_places(places))
