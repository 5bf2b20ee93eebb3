# Transposes of rank 5 and more, in a way that leaves the batch alone. The rules of
# lowering/rank-reduction.yaml take fewer steps, but would join it to the next axis.
version: 1
use: builtin:dla/adapters.yaml

rules:
  - id: dla-transpose-behind-batch
    why: Three axes are enough to move any axis to the end, and the axes can go there in turn.
    match: y = Transpose(x, perm=p)
    let:
      long: "[axis for axis in long_axes(x.shape) if axis > 0]"
      order: "[axis for axis in p if axis in long]"
      # The axes that are in order already can stay, and the next one goes behind them.
      falls: "[i for i in range(1, len(order)) if order[i] < order[i - 1]]"
      moved: order[falls[0]]
      step: "[axis for axis in range(x.rank) if axis != moved] + [moved]"
      sizes: "[prod(x.shape[1:moved]), x.shape[moved], prod(x.shape[moved + 1:])]"
    where:
      - is_high(x) and is_usual_float(x) and p[0] == 0 and static(x.shape) and min(x.shape) > 0
      - len([axis for axis in transpose_cuts(x.shape, p) if axis > long[0]]) > 2
      - max(sizes) <= largest_size
    rewrite: |
      low = Transpose(Reshape(x, shape=x.shape[:1] + sizes), perm=[0, 1, 3, 2])
      Transpose(Reshape(low, shape=[x.shape[axis] for axis in step]), perm=[index(step, axis) for axis in p])
    examples:
      - why: A partition into windows.
        given: |
          (float[2,2,3,4,3,5] x) => (float[2,2,4,3,3,5] y) { y = Transpose<perm=[0,1,3,2,4,5]>(x) }
        becomes: Transpose(Reshape(x, shape=[2, 2, 3, 60]), perm=[0, 1, 3, 2])
      - why: A shuffle of channels needs only three axes as it is.
        given: (float[2,2,3,4,5] x) => (float[2,3,2,4,5] y) { y = Transpose<perm=[0,2,1,3,4]>(x) }
        unchanged: true
