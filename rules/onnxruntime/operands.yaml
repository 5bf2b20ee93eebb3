# Steps that are left before the fused ops of every layer, and cost a decoding step its time.
version: 1
use: builtin:definitions.yaml

rules:
  - id: ort-split-without-heads
    why: The ops find the heads by themselves, so the projections can be split as they are.
    match: |
      heads = Reshape(x, _, **_)
      *parts = Split(heads, axis=2, split=counts, **_)
      ys = users(parts, Reshape(parts, _, **_))
    where:
      - x.rank == 3 and heads.rank == 4 and heads.shape[:2] == x.shape[:2]
      - static(counts, heads.shape[3])
      - all(y.shape == x.shape[:2] + [count * heads.shape[3]] for y, count in zip(ys, counts))
    rewrite: ys = Split(x, axis=2, split=[count * heads.shape[3] for count in counts])
    examples:
      - given: |
          (float[B,S,6] x) => (float[B,S,4] q, float[B,S,2] k)
          <int64[4] cut = {0, 0, 3, 2}, int64[2] n = {2, 1}, int64[3] s = {0, 0, 4},
           int64[3] t = {0, 0, 2}> {
            h = Reshape(x, cut)  a, b = Split<axis=2>(h, n)  q = Reshape(a, s)  k = Reshape(b, t)
          }
        becomes: q, k = Split(x, [4, 2], axis=2)
      - given: |
          (float[B,2,6] x) => (float[B,4,2] q, float[B,2,2] k)
          <int64[4] cut = {0, 0, 3, 2}, int64[2] n = {2, 1}, int64[3] s = {0, -1, 2}> {
            h = Reshape(x, cut)  a, b = Split<axis=2>(h, n)  q = Reshape(a, s)  k = Reshape(b, s)
          }
        unchanged: true

  - id: ort-mask-before-slice
    why: Every layer cuts its mask from the same one, so `cse` can keep one Where for all.
    opset: ">=10"
    match: Where(Slice(seen, *bounds), a, b)
    where: use_count(seen) > 1 and seen.rank == 4 and is_scalar(a, seen) and is_scalar(b, seen)
    rewrite: Slice(Where(seen, a, b), *bounds)
    examples:
      - given: |
          (bool[1,1,2,4] seen) => (float[1,1,2,3] y, bool[1,1,2,4] z)
          <int64[1] zero = {0}, int64[1] three = {3}, float a = {0}, float b = {-inf}> {
            cut = Slice(seen, zero, three, three)  y = Where(cut, a, b)  z = Not(seen)
          }
        becomes: y = Slice(Where(seen, 0, -inf), *_)
      - given: |
          (bool[1,1,2,4] seen) => (float[1,1,2,3] y)
          <int64[1] zero = {0}, int64[1] three = {3}, float a = {0}, float b = {-inf}> {
            cut = Slice(seen, zero, three, three)  y = Where(cut, a, b)
          }
        unchanged: true
