# Gelu, with the bias before it.
version: 1
use:
  - builtin:common/activation.yaml
  - builtin:onnxruntime/matmul.yaml
  - builtin:onnxruntime/release.yaml

functions:
  is_bias(b, x): >
    x.dtype == float32 and const(b) and b.shape == x.shape[-1:] and b.shape[0] > 0
    and x is not integer_product()

rules:
  - id: ort-gelu
    why: Some releases would make a BiasGelu, which with AVX-512 takes up to twice as long.
    fidelity: rounding
    match: |
      h = x + b
      Gelu(h) | gated(h, Erf(h / ~(2 ** 0.5) | h * ~(2 ** -0.5)))
    where: is_bias(b, x) and onnxruntime >= "1.25" and onnxruntime < "1.30"
    rewrite: com.microsoft.Gelu(x - -b)
    imports: {com.microsoft: 1}
    examples:
      - set: &slow {onnxruntime: "1.26"}
        given: (float[N,2] x) => (float[N,2] y) <float[2] b = {1, 2}> { h = Add(b, x)  y = Gelu(h) }
        becomes: com.microsoft.Gelu(x - [-1, -2])
      - set: *slow
        given: (float[N,1] x) => (float[N,2] y) <float[2] b = {1, 2}> { h = Add(b, x)  y = Gelu(h) }
        unchanged: true

  - id: ort-fast-gelu
    why: One op adds the bias and applies Gelu's approximation by Tanh.
    fidelity: rounding
    match: |
      h = x + b
      Gelu(h, approximate="tanh") | gated(h, Tanh(~0.7978845608 * cubic(h)))
    where: is_bias(b, x)
    rewrite: com.microsoft.FastGelu(x, b)
    imports: {com.microsoft: 1}
    examples:
      - given: |
          (float[N,2] x) => (float[N,2] y) <float[2] b = {1, 2}> {
            h = Add(x, b)
            y = Gelu<approximate="tanh">(h)
          }
        becomes: com.microsoft.FastGelu(x, [1, 2])
      - given: (float[N,2] x) => (float[N,2] y) <float[2] b = {1, 2}> { h = Add(x, b)  y = Gelu(h) }
        unchanged: true
