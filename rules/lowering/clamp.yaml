# Clamps, for a target that has only some of them.
version: 1
use: builtin:definitions.yaml

functions:
  largest(dtype): 65504 if dtype == float16 else 3.4028234e38

rules:
  - id: hard-sigmoid-as-clip
    why: A HardSigmoid is a line, clipped to between 0 and 1.
    fidelity: rounding
    match: y = HardSigmoid(x, alpha=slope, beta=offset)
    where: not supported(y) and is_usual_float(x)
    rewrite: Clip(x * slope + offset, min=0, max=1)
    examples:
      - given: (float[9] x) => (float[9] y) { y = HardSigmoid<alpha=0.25>(x) }
        becomes: Clip(x * 0.25 + 0.5, min=0, max=1)
      - given: (double[9] x) => (double[9] y) { y = HardSigmoid(x) }
        unchanged: true

  - id: clip-one-sided
    why: A bound that is left out stops nothing but an infinity.
    fidelity: finite
    opset: ">=8"
    match: y = Clip(x, min=low, max=high)
    where: >
      not supported(y) and is_usual_float(x)
      and (low <= -largest(x.dtype) or high >= largest(x.dtype))
    rewrite: Min(x, high) if high < largest(x.dtype) else Relu(x) if low == 0 else Max(x, low)
    examples:
      - given: (float[9] x) => (float[9] y) <float low = {0}> { y = Clip(x, low) }
        becomes: Relu(x)
      - given: (float[9] x) => (float[9] y) <float high = {1}> { y = Clip(x, , high) }
        becomes: y = Min(x, 1)
      - given: (float[9] x) => (float[9] y) <float a = {0}, float b = {1}> { y = Clip(x, a, b) }
        unchanged: true

  - id: clip-as-min-max
    why: A Clip is a Max and then a Min, also where its bounds cross.
    opset: ">=8"
    match: y = Clip(x, min=low, max=high)
    where:
      - not supported(y) and is_usual_float(x)
      # Every target has these, and may mind only that their sizes are still open.
      - static(x.shape) or [low, high] not in [[0, 1], [0, 6]]
    rewrite: Min(Max(x, low), high)
    examples:
      - given: (float[9] x) => (float[9] y) <float a = {-1}, float b = {2}> { y = Clip(x, a, b) }
        becomes: Min(Max(x, -1), 2)
      - opset: 9
        given: (float[9] x) => (float[9] y) { y = Clip<min=-1.0, max=2.0>(x) }
        becomes: Min(Max(x, -1), 2)
      - why: A Clip ignores a bound that turns out NaN, and a Max does not.
        given: (float[9] x, float low) => (float[9] y) { y = Clip(x, low) }
        unchanged: true
