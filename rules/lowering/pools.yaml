# Reductions and global pools as plain pools.
version: 1
use: builtin:lowering/convolution.yaml

ops:
  Adding: [ReduceMean, ReduceSum]

functions:
  window_over(x, axes): "[x.shape[axis] if axis in axes else 1 for axis in [2, 3]]"

rules:
  - id: global-pool-as-pool
    why: The window is the whole image.
    fidelity: rounding
    for:
      - {Global: GlobalAveragePool, Pool: AveragePool, fixed: "x.shape[2:]"}
      # A target that has this one may mind only that the batch is still open.
      - {Global: GlobalMaxPool, Pool: MaxPool, fixed: x.shape}
    match: y = $Global(x)
    where: not supported(y) and is_image(x) and static($fixed)
    rewrite: $Pool(x, kernel_shape=x.shape[2:])
    examples:
      - given: (float[N,2,3,4] x) => (float[N,2,1,1] y) { y = GlobalAveragePool(x) }
        becomes: AveragePool(x, kernel_shape=[3, 4])
      - given: (float[1,2,3,4] x) => (float[1,2,1,1] y) { y = GlobalMaxPool(x) }
        becomes: MaxPool(x, kernel_shape=[3, 4])
      - given: (float[1,2,H,4] x) => (float[1,2,1,1] y) { y = GlobalAveragePool(x) }
        unchanged: true

  - id: reduce-as-average-pool
    why: A mean over rows or columns is an AveragePool, and a sum is a multiple of that.
    fidelity: rounding
    match: y = Adding(x, axes=a, keepdims=1, **_)
    let:
      window: window_over(x, a)
    where:
      - not supported(y) and is_full_image(x) and static(window) and max(a) > 1
      - made_by(y) == "ReduceMean" or not is_thresholded(y)
      - 0 not in a or x.shape[0] == 1
      - x.dtype == float32 or prod(window) <= 65504
    rewrite: |
      mean = AveragePool(x, kernel_shape=window)
      pooled = mean if made_by(y) == "ReduceMean" else mean * prod(window)
      Adding(pooled, axes=[1], keepdims=1) if 1 in a else pooled
    examples:
      - given: (float[1,2,3,4] x) => (float[1,2,3,1] y) <int64[1] a = {-1}> { y = ReduceSum(x, a) }
        becomes: AveragePool(x, kernel_shape=[1, 4]) * 4
      - given: (float[1,2,3,4] x) => (float[1,1,1,1] y) { y = ReduceMean(x) }
        becomes: ReduceMean(AveragePool(x, kernel_shape=[3, 4]), axes=[1])
      - given: (float[2,2,3,4] x) => (float[1,1,1,1] y) { y = ReduceMean(x) }
        unchanged: true

  - id: reduce-as-conv
    why: A sum or a mean over the channels is a 1x1 Conv with equal weights.
    fidelity: rounding
    match: y = Adding(x, axes=[1], keepdims=1, **_)
    let:
      count: x.shape[1]
    where:
      - not supported(y) and is_full_image(x) and static(count) and count <= 8192
      - made_by(y) == "ReduceSum" or not is_thresholded(y)
    rewrite: >
      Conv(x, filled([1, count, 1, 1], 1 / count if made_by(y) == "ReduceMean" else 1, x.dtype))
    examples:
      - given: (float[N,2,3,4] x) => (float[N,1,3,4] y) <int64[1] a = {1}> { y = ReduceMean(x, a) }
        becomes: Conv(x, [[[[0.5]], [[0.5]]]])
      - given: (float[1,C,3,4] x) => (float[1,1,3,4] y) <int64[1] a = {1}> { y = ReduceMean(x, a) }
        unchanged: true
      - why: A mean of whole numbers may be whole, and a sum of thirds just less.
        given: |
          (float[1,3,2,2] x) => (float[1,1,2,2] y) <int64[1] a = {1}> {
            m = ReduceMean(x, a)  y = Floor(m)
          }
        unchanged: true
      - why: A Conv refuses an empty image.
        given: (float[1,3,0,2] x) => (float[1,1,0,2] y) <int64[1] a = {1}> { y = ReduceSum(x, a) }
        unchanged: true

  - id: reduce-as-max-pool
    why: A maximum is a MaxPool, over the channels once they are rows. The two differ on NaN.
    fidelity: finite
    match: y = ReduceMax(x, axes=a, keepdims=1, **_)
    where:
      - not supported(y) and is_full_image(x) and max(a) > 0 and (0 not in a or x.shape[0] == 1)
      - static([x.shape[axis] for axis in a])
    rewrite: |
      pooled = MaxPool(x, kernel_shape=window_over(x, a)) if max(a) > 1 else x
      perm = to_channels(2)
      moved(MaxPool(moved(pooled, perm), kernel_shape=[x.shape[1], 1]), perm) if 1 in a else pooled
    examples:
      - given: (float[N,2,3,4] x) => (float[N,1,3,4] y) <int64[1] a = {1}> { y = ReduceMax(x, a) }
        becomes: Transpose(MaxPool(Transpose(x, **_), kernel_shape=[2, 1]), perm=[0, 2, 1, 3])
      - given: (float[2,2,3,4] x) => (float[1,1,1,1] y) { y = ReduceMax(x) }
        unchanged: true
