# For a last stage, in which no pass merges equal constants again.
version: 1
use: builtin:opencv/release.yaml

ops:
  # Their other inputs say what to do, and are no data.
  Configured: [Reshaping, Slice, Tile, Expand, Pad, Reduce, CumSum]

functions:
  own(x): Reshape(x, tensor(x.shape, int64)) if is_shared(x) else x

rules:
  - id: constant-of-its-own
    why: OpenCV 4 refuses a constant that another node reads too.
    fidelity: rounding
    for:
      - {op: "Concat(*xs, **attrs)", again: "Concat(*[own(x) for x in xs], **attrs)", read: xs}
      - op: GatherElements(*xs, **attrs)
        again: GatherElements(*[own(x) for x in xs], **attrs)
        read: xs
      - {op: "MatMul(a, b)", again: "MatMul(own(a), b)", read: "[a]"}
      - op: Configured(x, *settings, **attrs)
        again: Configured(x, *[own(setting) for setting in settings], **attrs)
        read: settings
    match: y = $op
    where: not only_5(y) and any(is_shared(x) for x in $read)
    rewrite: $again
    examples:
      - given: (float[1,2] x) => (float[1,4] y) <float[1,1] c = {5}> { y = Concat<axis=1>(c, x, c) }
        becomes: Concat([[5]], x, [[5]], axis=1)
      - given: (float[1,2] x) => (float[1,3] y) <float[1,1] c = {5}> { y = Concat<axis=1>(c, x) }
        unchanged: true
