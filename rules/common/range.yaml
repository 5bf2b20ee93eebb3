version: 1

rules:
  - id: range-of-scalars
    why: >
      Runtimes take a vector of one for a Range's scalar, and so does ONNX's checker until folding
      has made all three constant.
    match: Range(*bounds)
    let:
      boxed: "[provable(const(v) and v.shape == [1]) for v in bounds]"
    where: any(boxed)
    rewrite: Range(*[Reshape(v, shape=[]) if is_boxed else v for v, is_boxed in zip(bounds, boxed)])
    examples:
      - given: |
          (int64 n) => (int64[?] y) <int64[1] zero = {0}, int64 one = {1}> {
            y = Range(zero, n, one)
          }
        becomes: Range(0, n, 1)
      - given: |
          (int64 n) => (int64[?] y) <int64 zero = {0}, int64 one = {1}> { y = Range(zero, n, one) }
        unchanged: true
