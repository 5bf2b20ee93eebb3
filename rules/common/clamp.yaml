# Relu, Clip, Min and Max. A Clip's missing bound reads as the extreme of its element type.
version: 1
use: builtin:definitions.yaml

ops:
  Extreme: [Min, Max]

functions:
  clamp(value, low, high): min(max(value, low), high)

rules:
  - id: clip-chain
    why: The second Clip only moves the bounds of the first, even where their ranges do not meet.
    match: Clip(Clip(x, min=a, max=b), min=low, max=high)
    where: a <= b and low <= high
    rewrite: Clip(x, min=clamp(a, low, high), max=clamp(b, low, high))
    examples:
      - given: |
          (float[8] x) => (float[8] y) <float zero = {0}, float one = {1}, float two = {2}> {
            c = Clip(x, zero, one)
            y = Clip(c, two)
          }
        becomes: Clip(x, 2, 2)
      - given: (float[8] x, float low) => (float[8] y) { c = Clip(x, low)  y = Clip(c) }
        unchanged: true

  - id: clip-of-relu
    why: The Relu is one more lower bound.
    match: Clip(Relu(x), min=low, max=high)
    where: low <= high
    rewrite: Clip(x, min=clamp(0, low, high), max=high)
    examples:
      - given: (float[8] x) => (float[8] y) <float two = {2}> { r = Relu(x)  y = Clip(r, , two) }
        becomes: Clip(x, 0, 2)
      - opset: 10
        given: (float[8] x) => (float[8] y) { r = Relu(x)  y = Clip<min=-3.0, max=-1.0>(r) }
        becomes: Clip(x, min=-1, max=-1)
      - given: (float[8] x, float high) => (float[8] y) { r = Relu(x)  y = Clip(r, , high) }
        unchanged: true

  - id: relu-of-clip
    why: The Relu only raises the bounds to 0.
    match: Relu(Clip(x, min=low, max=high))
    where: low <= high
    rewrite: Clip(x, min=max(low, 0), max=max(high, 0))
    examples:
      - given: |
          (float[8] x) => (float[8] y) <float low = {-2}, float high = {-1}> {
            c = Clip(x, low, high)
            y = Relu(c)
          }
        becomes: Clip(x, 0, 0)
      - given: (float[8] x, float low) => (float[8] y) { c = Clip(x, low)  y = Relu(c) }
        unchanged: true

  - id: relu-noop
    why: No element is negative.
    match: Relu(x)
    where: x is nonnegative()
    rewrite: x
    examples:
      - given: (float[8] x) => (float[8] y) { a = Abs(x)  y = Relu(a) }
        becomes: y = Abs(x)
      - given: (float[8] x) => (float[8] y) { a = Tanh(x)  y = Relu(a) }
        unchanged: true

  - id: extreme-chain
    why: Of several constant bounds on one side, only the tightest counts.
    match: Extreme(Extreme(x, *inner), *outer)
    let:
      bounds: inner + outer
    where:
      - not const(x) and const(*bounds) and len(bounds) > 1
      - any(broadcast(*bounds) == bound.shape for bound in bounds)
    rewrite: Extreme(x, Extreme(*bounds))
    examples:
      - given: |
          (float[8] x) => (float[8] y) <float a = {1}, float b = {2}> {
            m = Min(a, x)
            y = Min(m, b)
          }
        becomes: Min(x, 1)
      - given: |
          (float[8] x, float b) => (float[8] y) <float a = {1}> { m = Min(x, a)  y = Min(m, b) }
        unchanged: true

  - id: min-max-as-clip
    why: A bound on each side is a Clip.
    match: Min(Max(x, low), high) | Max(Min(x, high), low)
    where:
      - is_usual_float(x) and is_scalar(low, x) and is_scalar(high, x)
      - number(low) <= number(high)
    rewrite: Clip(x, min=number(low), max=number(high))
    examples:
      - given: |
          (float[8] x) => (float[8] y) <float a = {-1}, float[1] b = {2}> {
            m = Max(x, a)
            y = Min(b, m)
          }
        becomes: Clip(x, -1, 2)
      - why: The bounds cross, so the last one wins. In a Clip it is the upper.
        given: |
          (float[8] x) => (float[8] y) <float a = {1}, float b = {2}> {
            m = Min(x, a)
            y = Max(m, b)
          }
        unchanged: true
      - given: |
          (float[8] x) => (float[1,8] y) <float a = {1}, float[1,1] b = {2}> {
            m = Max(x, a)
            y = Min(m, b)
          }
        unchanged: true
