# Gathers at rank 4. The rank of their result follows the indices, so the table in rank.yaml cannot
# have them.
version: 1
use: builtin:dla/adapters.yaml

rules:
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
      kept = [place for place in places if indices.rank == 1 or place != places[a]]
      Reshape(picked, shape=y.shape) if indices.rank > 1 else restored(picked, kept)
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
