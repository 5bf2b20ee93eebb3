# Strides beyond the DLA's.
version: 1
use: builtin:lowering/convolution.yaml

functions:
  widest_part(stride, most): max([n for n in range(1, most + 1) if stride % n == 0])

rules:
  - id: dla-wide-stride
    why: A narrower stride visits the same windows, and more, which a Slice leaves out again.
    fidelity: rounding
    for: [{Op: Conv, most: 8}, {Op: AveragePool, most: 16}, {Op: MaxPool, most: 16}]
    match: y = $Op(x, *weights, strides=strides, auto_pad="NOTSET" | "VALID", **attrs)
    let:
      narrow: "[widest_part(stride, $most) for stride in strides]"
    where: is_image(x) and max(strides) > $most and static(y.shape[2:]) and min(y.shape[2:]) > 0
    rewrite: |
      steps = [stride // part for stride, part in zip(strides, narrow)]
      ends = [(count - 1) * step + 1 for count, step in zip(y.shape[2:], steps)]
      Slice($Op(x, *weights, strides=narrow, **attrs), starts=[0, 0], ends=ends, axes=[2, 3],
            steps=[step if end > 1 else 1 for step, end in zip(steps, ends)])
    examples:
      - given: |
          (float[1,1,33,2] x, float[2,1,2,2] w) => (float[1,2,2,1] y) {
            y = Conv<strides=[16,1]>(x, w)
          }
        becomes: >
          Slice(Conv(x, w, strides=[8, 1]), starts=[0, 0], ends=[3, 1], axes=[2, 3], steps=[2, 1])
      - given: |
          (float[1,1,2,40] x) => (float[1,1,1,3] y) {
            y = MaxPool<kernel_shape=[2,2], strides=[1,18]>(x)
          }
        becomes: Slice(MaxPool(x, kernel_shape=[2, 2], strides=[1, 9]), *_)
      - why: The padding depends on the stride.
        given: |
          (float[1,1,33,2] x, float[2,1,2,2] w) => (float[1,2,3,2] y) {
            y = Conv<strides=[16,1], auto_pad="SAME_UPPER">(x, w)
          }
        unchanged: true
