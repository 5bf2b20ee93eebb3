# TopK, from an ArgMax for each element that it picks.
version: 1
use: builtin:lowering/steps.yaml

rules:
  - id: top-k-by-steps
    why: Each step takes the first of the largest elements that are left. NaN has no place in a TopK.
    fidelity: rounding
    opset: ">=13"
    match: values?, indices? = TopK(x, k, axis=a, largest=is_largest, sorted=1)
    let:
      count: number(k)
    where:
      - not supported(values, indices) and x.dtype == float32 and a >= 0
      - static(x.shape[a], count) and 0 < count <= min(x.shape[a], 512)
    rewrite: |
      places = places_along(x, a)
      left = x if is_largest else -x
      # An element that is taken becomes minus infinity, which others may be already.
      is_free = none
      picks = []
      for _ in range(count):
        best = Cast(Equal(left, ReduceMax(left, axes=[a])), to=float32)
        pick = ArgMax(best * is_free if is_free else left, axis=a)
        is_taken = Equal(places, pick)
        left = Where(is_taken, -inf, left)
        is_free = Where(is_taken, 0, is_free or tensor(1, float32))
        picks = picks + [pick]
      order = Concat(*picks, axis=a) if count > 1 else picks[0]
      values, indices = [values and GatherElements(x, order, axis=a), indices and order]
    examples:
      - given: |
          (float[N,5] x) => (float[N,3] y, int64[N,3] i) <int64[1] k = {3}> { y, i = TopK(x, k) }
        becomes: y = GatherElements(x, Concat(ArgMax(x, axis=1), _, _, axis=1), axis=1)
      - given: |
          (float[4,2] x) => (float[1,2] y, int64[1,2] i) <int64[1] k = {1}> {
            y, i = TopK<axis=0, largest=0>(x, k)
          }
        becomes: ArgMax(-x, axis=0)
      - given: |
          (float[2,N] x) => (float[2,1] y, int64[2,1] i) <int64[1] k = {1}> { y, i = TopK(x, k) }
        unchanged: true
