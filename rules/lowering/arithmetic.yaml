# Functions of one element, from sums, products, powers and Tanh.
version: 1
use: builtin:definitions.yaml

functions:
  # Erf(x / sqrt(2)), to within 0.0004, as Gelu's approximation has it.
  nearly_erf(x): Tanh(x * (x * x * 0.035677408136300125 + 0.7978845608028654))

rules:
  - id: reciprocal-as-div
    why: It is 1 / x.
    fidelity: rounding
    match: y = Reciprocal(x)
    where: not supported(y) and is_usual_float(x)
    rewrite: 1 / x
    examples:
      - given: (float[3] x) => (float[3] y) { y = Reciprocal(x) }
        becomes: 1 / x
      - given: (double[3] x) => (double[3] y) { y = Reciprocal(x) }
        unchanged: true

  - id: sqrt-as-pow
    why: It is the power of 1/2, except at minus infinity.
    fidelity: finite
    match: y = Sqrt(x)
    where: not supported(y) and is_usual_float(x)
    rewrite: x ** 0.5
    examples:
      - given: (float[3] x) => (float[3] y) { a = Abs(x)  y = Sqrt(a) }
        becomes: Abs(x) ** 0.5
      - given: (double[3] x) => (double[3] y) { y = Sqrt(x) }
        unchanged: true

  - id: mean-as-sum
    why: It is the sum, divided by the number of inputs.
    fidelity: rounding
    match: y = Mean(*xs)
    where: not supported(y) and is_usual_float(y) and not is_thresholded(y)
    rewrite: Sum(*xs) / len(xs)
    examples:
      - given: (float[3] a, float[3] b) => (float[3] y) { y = Mean(a, b) }
        becomes: Sum(a, b) / 2
      - given: (double[3] a, double[3] b) => (double[3] y) { y = Mean(a, b) }
        unchanged: true

  - id: gelu-tanh-written-out
    why: Gelu's approximation needs no more than a Tanh.
    fidelity: rounding
    match: y = Gelu(x, approximate="tanh")
    where: not supported(y) and is_usual_float(x)
    rewrite: x * (nearly_erf(x) * 0.5 + 0.5)
    examples:
      - given: (float[9] x) => (float[9] y) { y = Gelu<approximate="tanh">(x) }
        becomes: x * (Tanh(_) * 0.5 + 0.5)
      - given: (float[9] x) => (float[9] y) { y = Gelu(x) }
        unchanged: true

  - id: gelu-as-tanh
    why: The approximation by Tanh is off by less than 0.0005.
    fidelity: lossy
    tolerance: 0.0005
    match: y = Gelu(x)
    where: not supported(y) and is_usual_float(x)
    rewrite: Gelu(x, approximate="tanh")
    examples:
      - given: (float[9] x) => (float[9] y) { y = Gelu(x) }
        becomes: Gelu(x, approximate="tanh")
      - given: (double[9] x) => (double[9] y) { y = Gelu(x) }
        unchanged: true

  - id: erf-as-tanh
    why: The approximation by Tanh is off by less than 0.0004.
    fidelity: lossy
    tolerance: 0.0004
    match: y = Erf(x)
    where: not supported(y) and is_usual_float(x)
    rewrite: nearly_erf(x * 2 ** 0.5)
    examples:
      - given: (float[9] x) => (float[9] y) { y = Erf(x) }
        becomes: Tanh(_)
      - given: (double[9] x) => (double[9] y) { y = Erf(x) }
        unchanged: true
