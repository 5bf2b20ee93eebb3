# Reductions and running sums, from simpler reductions, from a global pool, or from a MatMul.
version: 1
use: builtin:lowering/steps.yaml

ops:
  # Reducing the result again along another axis is the same as reducing along both.
  Separable: [ReduceSum, ReduceMean, ReduceMax, ReduceMin, ReduceProd]
  ArgExtreme: [ArgMax, ArgMin]

functions:
  kept_or_not(reduced, axes, keep): reduced if keep else Squeeze(reduced, axes=axes)
  # A running sum, after each row has taken in the one `step` before it.
  with_earlier(x, axis, size, step, is_backward): |
    sums = rows_of(x, axis, step, size) + rows_of(x, axis, 0, size - step)
    (Concat(sums, rows_of(x, axis, size - step, size), axis=axis) if is_backward
     else Concat(rows_of(x, axis, 0, step), sums, axis=axis))

rules:
  - id: reduce-written-out
    why: That is its definition.
    fidelity: rounding
    for:
      - {Op: ReduceL1, steps: "ReduceSum(Abs(x), axes=a, keepdims=keep)"}
      - {Op: ReduceSumSquare, steps: "ReduceSum(x * x, axes=a, keepdims=keep)"}
      - {Op: ReduceLogSum, steps: "Log(ReduceSum(x, axes=a, keepdims=keep))"}
      - {Op: ReduceMin, steps: "-ReduceMax(-x, axes=a, keepdims=keep)"}
    match: y = $Op(x, axes=a, keepdims=keep)
    where: not supported(y) and is_wide(x) and len(a) > 0
    rewrite: $steps
    examples:
      - given: (float[N,3] x) => (float[N,1] y) <int64[1] a = {1}> { y = ReduceL1(x, a) }
        becomes: ReduceSum(Abs(x), axes=[1])
      - given: (float[2,3] x) => (float y) { y = ReduceMin<keepdims=0>(x) }
        becomes: -ReduceMax(-x, axes=[0, 1], keepdims=0)
      - given: (float16[N,3] x) => (float16[1,1] y) { y = ReduceSumSquare(x) }
        unchanged: true

  - id: log-sum-exp-written-out
    why: That is its definition, with the largest element taken off first.
    fidelity: finite
    match: y = ReduceLogSumExp(x, axes=a, keepdims=keep)
    where: not supported(y) and is_wide(x) and len(a) > 0 and not provable(prod(x.shape) == 0)
    rewrite: |
      largest = ReduceMax(x, axes=a)
      kept_or_not(Log(ReduceSum(Exp(x - largest), axes=a)) + largest, a, keep)
    examples:
      - given: (float[N,3] x) => (float[N,1] y) <int64[1] a = {1}> { y = ReduceLogSumExp(x, a) }
        becomes: Log(ReduceSum(Exp(x - largest), axes=[1])) + largest
      - given: (float[2,0] x) => (float[2,1] y) <int64[1] a = {1}> { y = ReduceLogSumExp(x, a) }
        unchanged: true

  - id: reduce-mean-as-global-pool
    why: A mean over all the axes after the channels is a global pool.
    fidelity: rounding
    once: true
    match: y = ReduceMean(x, axes=a, keepdims=keep)
    where:
      - not supported(y) and is_usual_float(x) and x.rank == 4 and a == [2, 3]
      - all(size > 0 for size in x.shape[1:])
    rewrite: kept_or_not(GlobalAveragePool(x), a, keep)
    examples:
      - given: |
          (float[N,2,3,4] x) => (float[N,2] y) <int64[2] a = {-1, -2}> {
            y = ReduceMean<keepdims=0>(x, a)
          }
        becomes: Squeeze(GlobalAveragePool(x), axes=[2, 3])
      - given: (float[N,2,3,4] x) => (float[N,2,3,1] y) <int64[1] a = {3}> { y = ReduceMean(x, a) }
        unchanged: true

  - id: global-pool-as-reduce
    why: It reduces all the axes after the channels, at any size.
    fidelity: finite
    for:
      - {Global: GlobalAveragePool, Op: ReduceMean}
      - {Global: GlobalMaxPool, Op: ReduceMax}
    priority: -1
    match: y = $Global(x)
    where: not supported(y) and is_usual_float(x) and x.rank > 2
    rewrite: $Op(x, axes=range(2, x.rank))
    examples:
      - given: (float[N,2,L] x) => (float[N,2,1] y) { y = GlobalAveragePool(x) }
        becomes: ReduceMean(x, axes=[2])
      - given: (float[N,2,4] x) => (float[N,2,2] y) { y = MaxPool<kernel_shape=[3]>(x) }
        unchanged: true

  - id: reduce-mean-as-sum
    why: It is the sum, divided by the number of elements.
    fidelity: rounding
    priority: -1
    match: y = ReduceMean(x, axes=a, keepdims=keep)
    where:
      - not supported(y) and (is_wide(x) or x.dtype == float16) and len(a) > 0 and min(a) >= 0
      - not provable(prod(x.shape) == 0)
    rewrite: |
      wide = widened(x)
      count = tensor(1, int64)
      for axis in a:
        count = count * size_of(x, axis)
      # The mean of no elements is 0 in ONNX Runtime.
      divisor = Max(Cast(count, to=wide.dtype), 1)
      as_type(ReduceSum(wide, axes=a, keepdims=keep) / divisor, x.dtype)
    examples:
      - given: (float[N,3] x) => (float[N,1] y) <int64[1] a = {1}> { y = ReduceMean(x, a) }
        becomes: ReduceSum(x, axes=[1]) / 3
      - given: (float[N,M] x) => (float y) { y = ReduceMean<keepdims=0>(x) }
        becomes: ReduceSum(x, axes=[0, 1], keepdims=0) / Max(Cast(_, to=float32), 1)
      - given: (int32[2,3] x) => (int32[1,1] y) { y = ReduceMean(x) }
        unchanged: true

  - id: reduce-with-keepdims
    why: The reduced axes can stay, and go afterwards.
    for:
      - {Op: Reduce, operand: axes=a, axes: a}
      - {Op: ArgExtreme, operand: axis=a, axes: "[a]"}
    priority: -2
    match: y = $Op(x, $operand, keepdims=0, **attrs)
    where: not supported(y) and len($axes) > 0 and min($axes) >= 0
    rewrite: Squeeze($Op(x, $operand, keepdims=1, **attrs), axes=$axes)
    examples:
      - given: (float[N,3] x) => (float[N] y) <int64[1] a = {1}> { y = ReduceMax<keepdims=0>(x, a) }
        becomes: Squeeze(ReduceMax(x, axes=[1]), axes=[1])
      - given: (float[N,3] x) => (int64[N] y) { y = ArgMax<axis=1, keepdims=0>(x) }
        becomes: Squeeze(ArgMax(x, axis=1), axes=[1])
      - given: (float[N,3] x) => (float[1,1] y) { y = ReduceMax(x) }
        unchanged: true

  - id: reduce-axis-by-axis
    why: The axes can be reduced one at a time.
    fidelity: rounding
    priority: -2
    match: y = Separable(x, axes=a, keepdims=1)
    where:
      - not supported(y) and is_wide(x) and len(a) > 1 and min(a) >= 0
      - made_by(y) != "ReduceMean" or not is_thresholded(y)
    rewrite: |
      result = x
      for axis in reversed(a):
        result = Separable(result, axes=[axis])
      result
    examples:
      - given: (float[2,3] x) => (float[1,1] y) { y = ReduceMax(x) }
        becomes: ReduceMax(ReduceMax(x, axes=[1]), axes=[0])
      - given: (int32[2,3] x) => (int32[1,1] y) { y = ReduceMean(x) }
        unchanged: true

  - id: reduce-sum-as-matmul
    why: A product with a column of ones sums each row.
    fidelity: rounding
    priority: -2
    match: y = ReduceSum(x, axes=[a], keepdims=1)
    where: not supported(y) and is_usual_float(x) and static(x.shape[a]) and 0 < x.shape[a] <= 65536
    rewrite: along_axis(x, a, tensor([[1]] * x.shape[a], x.dtype))
    examples:
      - given: (float[N,3] x) => (float[N,1] y) <int64[1] a = {1}> { y = ReduceSum(x, a) }
        becomes: MatMul(x, [[1], [1], [1]])
      - given: (float[3,N] x) => (float[1,N] y) <int64[1] a = {0}> { y = ReduceSum(x, a) }
        becomes: Transpose(MatMul(Transpose(x), _))
      - given: (float[2,N] x) => (float[2,1] y) <int64[1] a = {1}> { y = ReduceSum(x, a) }
        unchanged: true

  - id: arg-min-as-arg-max
    why: The smallest element has the largest negation.
    priority: -1
    match: y = ArgMin(x, **attrs)
    where: not supported(y) and is_usual_float(x)
    rewrite: ArgMax(-x, **attrs)
    examples:
      - given: (float[N,3] x) => (int64[N,1] y) { y = ArgMin<axis=1>(x) }
        becomes: ArgMax(-x, axis=1)
      - given: (int32[N,3] x) => (int64[N,1] y) { y = ArgMin<axis=1>(x) }
        unchanged: true

  - id: cumsum-as-matmul
    why: Each column of a triangle of ones sums the elements up to its own.
    fidelity: finite
    opset: ">=11"
    match: y = CumSum(x, axis=a, exclusive=skips_own, reverse=is_backward)
    let:
      axis: a % x.rank
    where:
      - not supported(y) and not provable(x.shape[axis] > 1024 or prod(x.shape) == 0)
      # Few targets have a MatMul of integers, and `cumsum-as-adds` needs a fixed size.
      - is_wide(x) or (x.dtype in [int32, int64] and not static(x.shape[axis]))
    rewrite: |
      size = size_of(x, axis)
      later = counting(size, 0) - counting(size, 1)
      ones = Less(later, 1 - skips_own) if is_backward else Greater(later, skips_own - 1)
      along_axis(x, axis, Cast(ones, to=x.dtype))
    examples:
      - given: (float[N,3] x) => (float[N,3] y) <int64 a = {1}> { y = CumSum(x, a) }
        becomes: MatMul(x, [[1, 1, 1], [0, 1, 1], [0, 0, 1]])
      - given: |
          (int64[N,2] x) => (int64[N,2] y) <int64 a = {0}> {
            y = CumSum<exclusive=1, reverse=1>(x, a)
          }
        becomes: Transpose(MatMul(Transpose(x), Cast(Less(_, 0), to=int64)))
      - given: (float[2000] x) => (float[2000] y) <int64 a = {0}> { y = CumSum(x, a) }
        unchanged: true

  - id: cumsum-as-adds
    why: Each step doubles the number of elements that a sum has taken in.
    fidelity: rounding
    opset: ">=11"
    match: y = CumSum(x, axis=a, exclusive=skips_own, reverse=is_backward)
    let:
      axis: a % x.rank
      size: x.shape[axis]
    where:
      - not supported(y) and (is_wide(x) or x.dtype in [int32, int64])
      - static(size) and size > 1 and not provable(prod(x.shape) == 0)
    rewrite: |
      by = -1 if is_backward else 1
      pads = for_all_axes([by], [axis], x.rank, 0) + for_all_axes([-by], [axis], x.rank, 0)
      result = Pad(x, pads) if skips_own else x
      for step in [2 ** level for level in range(40) if 2 ** level < size]:
        result = with_earlier(result, axis, size, step, is_backward)
      result
    examples:
      - given: (int64[N,2] x) => (int64[N,2] y) <int64 a = {1}> { y = CumSum(x, a) }
        becomes: Concat(Slice(x, [0], [1], [1]), Slice(x, [1], [2], [1]) + _, axis=1)
      - given: |
          (float[5] x) => (float[5] y) <int64 a = {0}> { y = CumSum<exclusive=1, reverse=1>(x, a) }
        becomes: Pad(x, [-1, 1])
      - given: (float[N] x) => (float[N] y) <int64 a = {0}> { y = CumSum(x, a) }
        unchanged: true
