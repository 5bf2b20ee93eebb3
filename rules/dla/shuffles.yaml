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
      - max(sizes) <= max_size
    rewrite: |
      low = Transpose(Reshape(x, shape=x.shape[:1] + sizes), perm=[0, 1, 3, 2])
      Transpose(Reshape(low, shape=[x.shape[axis] for axis in step]),
                perm=[index(step, axis) for axis in p])
    examples:
      - why: A partition into windows.
        given: |
          (float[2,2,3,4,3,5] x) => (float[2,2,4,3,3,5] y) { y = Transpose<perm=[0,1,3,2,4,5]>(x) }
        becomes: Transpose(Reshape(x, shape=[2, 2, 3, 60]), perm=[0, 1, 3, 2])
      - why: A shuffle of channels needs only three axes as it is.
        given: (float[2,2,3,4,5] x) => (float[2,3,2,4,5] y) { y = Transpose<perm=[0,2,1,3,4]>(x) }
        unchanged: true

  - id: dla-large-shuffle-as-gather
    why: >
      Where rows and columns are too many for one axis, a shuffle of channels can list their order.
    match: y = Transpose(x, perm=[0, 2, 1, 3, 4])
    let:
      groups: x.shape[1]
      members: x.shape[2]
    where:
      - is_usual_float(x) and static(x.shape) and min(x.shape) > 0
      - prod(x.shape[3:]) > max_size and groups * members <= 1024
    rewrite: |
      order = [group * members + member for member in range(members) for group in range(groups)]
      image = Reshape(x, shape=[x.shape[0], groups * members] + x.shape[3:])
      Reshape(Gather(image, tensor(order, int64), axis=1), shape=y.shape)
    examples:
      - given: (float[1,2,3,2,4] x) => (float[1,3,2,2,4] y) { y = Transpose<perm=[0,2,1,3,4]>(x) }
        set: {max_size: 7}
        becomes: Reshape(Gather(Reshape(x, _), [0, 3, 1, 4, 2, 5], axis=1), _)
      - given: (float[1,2,3,2,4] x) => (float[1,3,2,2,4] y) { y = Transpose<perm=[0,2,1,3,4]>(x) }
        unchanged: true
