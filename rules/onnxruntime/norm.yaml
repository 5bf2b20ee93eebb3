# A residual Add and the normalization after it. The runtime joins the two by itself only for a
# LayerNormalization, and only where nothing else reads the sum. From release 1.30 the joined ops
# are slower than their parts, so they are made only for a release that is known to be earlier.
version: 1
use: ["builtin:common/norm.yaml", "builtin:onnxruntime/release.yaml"]

patterns:
  residual(x, skip, bias):
    match: (x + bias) + skip | x + skip
    where:
      - x.dtype == float32 and x.rank == 3 and x.shape == skip.shape and are_rows(x, [bias])
      - not provable(prod(x.shape) == 0)
      - bias is none or can_come_last(bias)
  # Over the last of three axes. Before opset 17 it is written out.
  layer_norm(x, scale, shift, stated, eps):
    match: |
      (LayerNormalization(x, scale, shift?, axis=2, epsilon=stated)
       | over_rms(x - mean(x, [2]), [2], eps) * scale + shift)
    where: are_rows(x, [scale, shift])

functions:
  are_joined_ops_fast(): onnxruntime != "0" and onnxruntime < "1.30"
  are_rows(x, constants): all(c is none or (const(c) and c.shape == x.shape[2:]) for c in constants)
  # The op adds the bias last. That costs digits if it cancels x, or the mean takes it away again.
  can_come_last(bias): >
    largest_magnitude(bias) <= 1
    or (is_modest(bias) and 16 * (max(bias.value) - min(bias.value)) >= largest_magnitude(bias))
  epsilon(stated, eps): 1.0 * number(eps) if eps else stated

rules:
  - id: ort-skip-layer-norm
    why: One op adds a bias and a residual, and normalizes.
    fidelity: rounding
    match: layer_norm(residual(x, skip, bias), scale, shift, stated, eps)
    where: are_joined_ops_fast()
    rewrite: |
      com.microsoft.SkipLayerNormalization(x, skip, scale, shift, bias, epsilon=epsilon(stated, eps))
    imports: {com.microsoft: 1}
    examples:
      - set: &earlier {onnxruntime: "1.26"}
        given: |
          (float[B,S,3] x, float[B,S,3] skip) => (float[B,S,3] y) <float[3] p = {1, 2, 3}> {
            biased = Add(p, x)
            total = Add(skip, biased)
            y = LayerNormalization<epsilon=0.25>(total, p)
          }
        becomes: com.microsoft.SkipLayerNormalization(x, skip, _, none, [1, 2, 3], epsilon=0.25)
      - why: The op has no axis, and takes the last.
        set: *earlier
        given: |
          (float[B,2,3] x, float[B,2,3] skip) => (float[B,2,3] y) <float[3] p = {1, 2, 3}> {
            total = Add(x, skip)
            y = LayerNormalization<axis=1>(total, p)
          }
        unchanged: true
      - why: The mean takes the bias away again, so its Add stays.
        set: *earlier
        given: |
          (float[B,S,2] x, float[B,S,2] skip) => (float[B,S,2] y) <float[2] p = {200, 200}> {
            biased = Add(p, x)  total = Add(skip, biased)  y = LayerNormalization(total, p)
          }
        becomes: com.microsoft.SkipLayerNormalization(_, _, _, **_)

  - id: ort-skip-layer-norm-with-sum
    why: The op can give the sum as well, which the next layer of a pre-norm transformer adds to.
    fidelity: rounding
    match: |
      total = residual(x, skip, bias)
      y = layer_norm(total, scale, shift, stated, eps)
    where: are_joined_ops_fast()
    rewrite: |
      y, _, _, total = com.microsoft.SkipLayerNormalization(x, skip, scale, shift, bias,
                                                            epsilon=epsilon(stated, eps))
    imports: {com.microsoft: 1}
    examples:
      - opset: 13
        set: *earlier
        given: |
          (float[B,S,3] x, float[B,S,3] skip) => (float[B,S,3] y, float[B,S,3] total)
          <float[3] p = {1, 2, 3}, float eps = {0.25}> {
            total = Add(x, skip)
            m = ReduceMean<axes=[-1]>(total)  d = Sub(total, m)  square = Mul(d, d)
            v = ReduceMean<axes=[-1]>(square)  s = Add(v, eps)  r = Sqrt(s)  n = Div(d, r)
            scaled = Mul(n, p)  y = Add(scaled, p)
          }
        becomes: y, _?, _?, total = com.microsoft.SkipLayerNormalization(*_, epsilon=0.25)
      - why: The residual is broadcast.
        set: *earlier
        given: |
          (float[B,2,3] x, float[B,1,3] skip) => (float[B,2,3] y, float[B,2,3] total)
          <float[3] p = {1, 2, 3}> {
            total = Add(x, skip)
            y = LayerNormalization(total, p)
          }
        unchanged: true

  - id: ort-skip-rms-norm
    why: One op adds a residual, normalizes by the root mean square, and gives the sum as well.
    fidelity: rounding
    match: |
      total = residual(x, skip, bias)
      y = over_rms(total, [2], eps) * scale | RMSNormalization(total, scale, axis=2, epsilon=stated)
    where: runs_from("1.16") and are_joined_ops_fast() and are_rows(x, [scale])
    rewrite: |
      y, _, _, total = com.microsoft.SkipSimplifiedLayerNormalization(x, skip, scale, bias,
                                                                      epsilon=epsilon(stated, eps))
    imports: {com.microsoft: 1}
    examples:
      - set: *earlier
        given: |
          (float[B,S,3] x, float[B,S,3] skip) => (float[B,S,3] y, float[B,S,3] total)
          <float[3] p = {1, 2, 3}, float eps = {0.25}, int64[1] last = {-1}> {
            total = Add(x, skip)
            square = Mul(total, total)  v = ReduceMean(square, last)  s = Add(v, eps)  r = Sqrt(s)
            n = Div(total, r)  y = Mul(p, n)
          }
        becomes: y, _?, _?, total = com.microsoft.SkipSimplifiedLayerNormalization(*_, epsilon=0.25)
      - opset: 23
        set: *earlier
        given: |
          (float[B,2,3] x, float[B,2,3] skip) => (float[B,2,3] y) <float[3] p = {1, 2, 3}> {
            total = Add(x, skip)
            y = RMSNormalization<axis=1>(total, p)
          }
        unchanged: true

  - id: ort-residual-as-sum
    why: The runtime would join an Add to the normalization after it, and leaves a Sum alone.
    match: |
      total = x + skip
      y = layer_norm(total, scale, shift, stated, eps)
      total
    where: not are_joined_ops_fast() and is_usual_float(x) and x.rank == 3 and x.shape == skip.shape
    rewrite: Sum(x, skip)
    examples:
      - given: &layer |
          (float[B,S,3] x, float[B,S,3] skip) => (float[B,S,3] y) <float[3] p = {1, 2, 3}> {
            total = Add(x, skip)
            y = LayerNormalization(total, p)
          }
        becomes: LayerNormalization(Sum(x, skip), _)
      - set: {onnxruntime: "1.29"}
        given: *layer
        unchanged: true
