# What the DLA does only along the channels is done there, between Transposes.
version: 1
use: ["builtin:dla/adapters.yaml", "builtin:lowering/convolution.yaml"]

ops:
  Elementwise: [Add, Sub, Mul, Max, Min, Sum]

functions:
  # The first axis after the batch along which x has to be repeated to get that shape.
  short_axis(x, shape): "[axis for axis in [1, 2, 3] if x.shape[axis] == 1 and shape[axis] > 1][0]"
  repeated_along(x, axis, times): mixed(x, to_channels(axis), filled([times, 1], 1, x.dtype))
  # Unconfirmed: the DLA broadcasts a value for each channel, or one for each item of the batch.
  broadcasts_natively(x, y): >
    x.shape[1:] == y.shape[1:] or x.shape[2:] == [1, 1] and x.shape[1] in [1, y.shape[1]]

rules:
  - id: dla-concat-on-channels
    why: The DLA joins only channels.
    match: y = Concat(*xs, axis=a)
    where: is_image(y) and a > 1 and not const(*xs)
    rewrite: moved(Concat(*[moved(x, to_channels(a)) for x in xs], axis=1), to_channels(a))
    examples:
      - given: |
          (float[1,2,3,1] a, float[1,2,3,2] b) => (float[1,2,3,3] y) { y = Concat<axis=3>(a, b) }
        becomes: Transpose(Concat(Transpose(a, **_), Transpose(b, **_), axis=1), perm=[0, 3, 2, 1])
      - given: |
          (float[1,2,3,1] a, float[1,2,3,1] b) => (float[2,2,3,1] y) { y = Concat<axis=0>(a, b) }
        unchanged: true

  - id: dla-broadcast-as-conv
    why: An operand that the DLA would not broadcast is repeated first.
    fidelity: rounding
    match: y = Elementwise(*before, x, *after)
    let:
      axis: short_axis(x, y.shape)
    where:
      - is_full_image(x) and not const(x) and y.rank == 4 and static(y.shape[1:])
      - not broadcasts_natively(x, y) and y.shape[axis] <= max_size
    rewrite: Elementwise(*before, repeated_along(x, axis, y.shape[axis]), *after)
    examples:
      - given: (float[1,3,2,2] x, float[1,1,2,2] gate) => (float[1,3,2,2] y) { y = Mul(x, gate) }
        becomes: x * Conv(gate, _)
      - given: (float[1,3,2,2] x, float[1,3,1,1] gate) => (float[1,3,2,2] y) { y = Mul(x, gate) }
        unchanged: true
