# Rewrites that toolchains for accelerators run as scripts. Copy those that you need: each changes
# a model on purpose, and some undo others.
parameters:
  layers: {type: list, default: [".*"], why: Patterns for the names of the nodes to change.}
  peaks: {type: map, default: {}, why: "For a tensor's name, the largest magnitude in each channel."}

functions:
  is_chosen(y): any(matches(y.node.name, pattern) for pattern in layers)
  is_matrix(w): const(w) and w.rank == 2 and w.dtype == float32

rules:
  - id: example.tie-embeddings
    why: The output layer's weight is the table of embeddings again, so one copy is enough.
    match: MatMul(x, w)
    let:
      tables: "[t for t in initializers(w) if t != w and provable(is_transpose(t, w))]"
    where: const(w) and len(tables) > 0
    rewrite: MatMul(x, keep(Transpose(tables[0])))
    examples:
      - given: |
          (int64[N] ids) => (float[N,3] y)
          <float[3,2] table = {1, 2, 3, 4, 5, 6}, float[2,3] head = {1, 3, 5, 2, 4, 6}> {
            x = Gather(table, ids)  y = MatMul(x, head) }
        becomes: MatMul(Gather(t, ids), Transpose(t))
      - given: |
          (int64[N] ids) => (float[N,3] y)
          <float[3,2] table = {1, 2, 3, 4, 5, 6}, float[2,3] head = {1, 2, 3, 4, 5, 6}> {
            x = Gather(table, ids)  y = MatMul(x, head) }
        unchanged: true

  - id: example.store-half
    why: A weight in float16 takes half the room, and the arithmetic stays float32.
    fidelity: lossy
    match: y = MatMul(x, w)
    where: is_matrix(w) and is_chosen(y) and largest_magnitude(w) < 65504
    rewrite: y = MatMul(x, keep(Cast(Cast(w, to=float16), to=float32)))
    examples:
      - given: "(float[N,2] x) => (float[N,1] y) <float[2,1] w = {0.1, 0.2}> { y = MatMul(x, w) }"
        becomes: MatMul(x, Cast(_, to=float32))
      - given: "(float[N,2] x) => (float[N,1] y) <float[2,1] w = {0.1, 0.2}> { y = MatMul(x, w) }"
        set: {layers: [/decoder/.*]}
        unchanged: true

  - id: example.four-bit-weights
    why: Each block of 4 rows is rounded to 4 bits, with a scale for each column.
    fidelity: lossy
    tolerance: 0.3
    opset: ">=21"
    match: y = MatMul(x, w)
    let:
      rows, columns: w.shape
    where: is_matrix(w) and is_chosen(y) and rows % 4 == 0
    rewrite: |
      blocks = Reshape(w, shape=[rows // 4, 4, columns])
      scale = Max(ReduceMax(Abs(blocks), axes=[1], keepdims=0), 1e-12) / 7
      integers = fold(QuantizeLinear(w, scale, axis=0, block_size=4, output_dtype=int4))
      y = MatMul(x, DequantizeLinear(integers, scale, axis=0, block_size=4))
    examples:
      - given: "(float[N,4] x) => (float[N,1] y) <float[4,1] w = {1, 2, -3, 7}> { y = MatMul(x, w) }"
        becomes: MatMul(x, DequantizeLinear(_, [[1]], axis=0, block_size=4))
      - given: "(float[N,2] x) => (float[N,1] y) <float[2,1] w = {1, 2}> { y = MatMul(x, w) }"
        unchanged: true

  - id: example.dequantize-weights
    why: The runtime has no DequantizeLinear.
    match: y = DequantizeLinear(q, scale, zero?, **_)
    where: const(q, scale, zero)
    rewrite: fold(y)
    examples:
      - given: |
          (float[2] x) => (float[2] y) <int8[2] q = {2, -4}, float s = {0.5}> {
            w = DequantizeLinear(q, s)  y = Add(x, w) }
        becomes: x + [1, -2]
      - given: "(int8[2] q) => (float[2] y) <float s = {0.5}> { y = DequantizeLinear(q, s) }"
        unchanged: true

  - id: example.smooth
    why: Large channels move into the weight, so that the input quantizes well. A power of two is exact.
    fidelity: rounding
    once: true
    match: MatMul(x, w)
    where: is_matrix(w) and len(peaks[x.name]) == w.shape[0]
    rewrite: |
      factors = [2.0 ** round(log2(sqrt(max(peak, 1e-5)))) for peak in peaks[x.name]]
      MatMul(x / factors, w * [[factor] for factor in factors])
    examples:
      - given: "(float[N,2] x) => (float[N,1] y) <float[2,1] w = {1, 3}> { y = MatMul(x, w) }"
        set: {peaks: {x: [70, 1]}}
        becomes: MatMul(x / [8, 1], [[8], [3]])
      - given: "(float[N,2] x) => (float[N,1] y) <float[2,1] w = {1, 3}> { y = MatMul(x, w) }"
        set: {peaks: {other: [70, 1]}}
        unchanged: true

  - id: example.rms-norm-as-l2
    why: The root of the width goes into the gain. The epsilon is lost.
    fidelity: lossy
    opset: ">=23"
    match: RMSNormalization(x, gain, axis=-1, epsilon=epsilon)
    where: const(gain) and static(x.shape[-1]) and epsilon <= 1e-5
    rewrite: LpNormalization(x, axis=-1, p=2) * (gain * sqrt(x.shape[-1]))
    examples:
      - given: |
          (float[N,4] x) => (float[N,4] y) <float[4] g = {1, 2, 3, 4}> {
            y = RMSNormalization<epsilon=1e-9>(x, g) }
        becomes: LpNormalization(x) * [2, 4, 6, 8]
      - given: "(float[N,4] x, float[4] g) => (float[N,4] y) { y = RMSNormalization(x, g) }"
        unchanged: true
