# Constants that `fold-constants` finds too large, for a target that computes none itself.
version: 1
use: builtin:definitions.yaml

ops:
  # Runtimes that lack these on constants still take a Tile.
  Growing: [Broadcasting, Unary, Cast, Concat, ConstantOfShape, Expand, Gather, MatMul, Pad, Range,
            Reshaping, Slice, Transpose, Trilu]

rules:
  - id: large-constant-folded
    why: A mask or a table of positions is a constant, however large its parts make it.
    enabled: false
    priority: 5
    match: y = Growing(*xs, **_)
    where: const(*xs) and is_pinned(y) and 0 < prod(y.shape) <= 2 ** 24
    rewrite: fold(y)
    examples:
      - given: |
          (float[1] x) => (float[300,300] y) <int64[2] s = {300, 300}> {
            zeros = ConstantOfShape(s)
            y = Add(x, zeros)
          }
        becomes: x + Constant(value=_)
      - given: |
          (float[N] x) => (float[300,300] y) <int64[2] s = {300, 300}> {
            zeros = ConstantOfShape(s)
            y = Add(x, zeros)
          }
        unchanged: true
