# Products with a constant matrix become 1x1 Convs. `conv-shift` then takes in the bias, and the
# Transposes between two layers meet and cancel. Other products go to rank 4 as they are.
version: 1
use: ["builtin:dla/adapters.yaml", "builtin:lowering/convolution.yaml"]

functions:
  is_weight(w, x): >
    const(w) and w.rank >= 2 and w.rank <= max(x.rank, 2) and prod(w.shape[:-2]) == 1
    and min(w.shape) > 0 and max(w.shape) <= max_size
  is_input_of_layer(x): >
    is_usual_float(x) and not const(x) and 1 <= x.rank <= 4 and not provable(prod(x.shape) == 0)
  # A Conv takes an empty batch, and no other empty axis.
  suits_conv(x, places): all(size > 0 for size, place in zip(x.shape, places) if place > 0)

rules:
  - id: dla-matmul-as-conv
    why: With the last axis as its channels, a 1x1 Conv does the same.
    fidelity: rounding
    match: MatMul(operand(x, source), w)
    let:
      # A batch of rows needs no Transpose.
      is_batch: x.rank == 2 and source is none and not provable(x.shape[0] > 4096)
      places: "[0, 1] if is_batch else places_along(x, source, [x.rank - 1])"
      # Channels-last images go back to how they came. Sequences become tall, since the Conv's
      # buffer holds whole rows.
      perm: "[0, 3, 1, 2] if x.rank == 4 else to_channels(places[-1])"
    where: is_input_of_layer(x) and is_weight(w, x) and suits_conv(x, places)
    rewrite: >
      restored(mixed(lifted(x, places), perm, Transpose(Reshape(w, shape=w.shape[-2:]))), places)
    shared: true
    examples:
      - given: (float[N,1] x) => (float[N,2] y) <float[1,2] w = {1, 2}> { y = MatMul(x, w) }
        becomes: Squeeze(Conv(Unsqueeze(x, axes=[2, 3]), [[[[1]]], [[[2]]]]), axes=[2, 3])
      - given: (float[2,3,1] x) => (float[2,3,2] y) <float[1,1,2] w = {1, 2}> { y = MatMul(x, w) }
        becomes: Squeeze(Transpose(Conv(Transpose(_, perm=[0, 3, 2, 1]), _), **_), axes=[0])
      - given: (float[2,3,2,1] x) => (float[2,3,2,2] y) <float[1,2] w = {1, 2}> { y = MatMul(x, w) }
        becomes: Transpose(Conv(Transpose(x, perm=[0, 3, 1, 2]), _), perm=[0, 2, 3, 1])
      - given: (float[2] x) => (float[1] y) <float[2,1] w = {1, 2}> { y = MatMul(x, w) }
        becomes: Squeeze(Transpose(Conv(_, _), **_), axes=[0, 1, 2])
      - why: Each item of the batch has weights of its own.
        given: (float[2,3,1] x) => (float[2,3,1] y) <float[2,1,1] w = {1, 2}> { y = MatMul(x, w) }
        unchanged: true
      - why: Quantized weights keep their axes.
        given: |
          (float[3,2] x) => (float[3,2] y) <int8[2,2] q = {1, 2, 3, 4}, float[2] s = {1, 2}> {
            w = DequantizeLinear(q, s)
            y = MatMul(x, w)
          }
        unchanged: true

  - id: dla-flattened-matmul-as-conv
    why: An image that is too long when flat can stay as it is, under a kernel of its own size.
    fidelity: rounding
    match: |
      flat = Reshaping(x, *_, **_)
      MatMul(flat, w)
    where:
      - is_image(x) and static(x.shape[1:]) and flat.shape == [x.shape[0], prod(x.shape[1:])]
      - const(w) and w.rank == 2 and 0 < w.shape[1] <= max_size < w.shape[0]
      - max(x.shape[2:]) <= 32
    rewrite: restored(Conv(x, Reshape(Transpose(w), shape=[-1] + x.shape[1:])), [0, 1])
    shared: true
    examples:
      - given: |
          (float[N,2,3,1] x) => (float[N,1] y) <float[6,1] w = {1, 2, 3, 4, 5, 6}> {
            f = Flatten(x)
            y = MatMul(f, w)
          }
        set: {max_size: 4}
        becomes: Squeeze(Conv(x, _, kernel_shape=[3, 1]), axes=[2, 3])
      - given: |
          (float[N,2,3,1] x) => (float[N,1] y) <float[6,1] w = {1, 2, 3, 4, 5, 6}> {
            f = Flatten(x)
            y = MatMul(f, w)
          }
        unchanged: true

  - id: dla-left-matmul-as-conv
    why: A constant on the left mixes the rows, which a 1x1 Conv does once they are its channels.
    fidelity: rounding
    match: MatMul(w, operand(x, source))
    let:
      places: places_along(x, source, [x.rank - 2])
    where: is_input_of_layer(x) and x.rank >= 2 and is_weight(w, x) and suits_conv(x, places)
    rewrite: |
      matrix = Reshape(w, shape=w.shape[-2:])
      restored(mixed(lifted(x, places), to_channels(places[-2]), matrix), places)
    shared: true
    examples:
      - given: (float[2,1,3] x) => (float[2,2,3] y) <float[2,1] w = {1, 2}> { y = MatMul(w, x) }
        becomes: Squeeze(Transpose(Conv(_, [[[[1]]], [[[2]]]]), perm=[0, 2, 1, 3]), axes=[0])
      - given: (float[1,3] x, float[2,1] w) => (float[2,3] y) { y = MatMul(w, x) }
        unchanged: true

  - id: dla-lift-matmul
    why: The matrices stay in the last axes. A vector is a row on the left, a column on the right.
    fidelity: rounding
    match: y = MatMul(a, b)
    where:
      - are_low([a, b])
      # ONNX Runtime lets two vectors differ in length.
      - y.rank > 0 or a.shape == b.shape
    rewrite: |
      left = lifted(a, last_places(a.rank))
      right = (lifted(b, [2]) if b.rank == 1
               else lifted(b, last_places(b.rank)) if is_activation(b) else b)
      gone = ([2] if a.rank == 1 else []) + ([3] if b.rank == 1 else [])
      kept = [place for place in range(4) if place not in gone]
      restored(MatMul(left, right), kept[len(kept) - y.rank:])
    examples:
      - given: (float[2,3] a, float[3,2] b) => (float[2,2] y) { y = MatMul(a, b) }
        becomes: Squeeze(MatMul(Unsqueeze(a, axes=[0, 1]), Unsqueeze(b, axes=[0, 1])), axes=[0, 1])
      - given: (float[2,3] a, float[3] b) => (float[2] y) { y = MatMul(a, b) }
        becomes: Squeeze(MatMul(_, Unsqueeze(b, axes=[0, 1, 3])), axes=[0, 1, 3])
      - given: (float[1,1,1,2,3] a, float[3,2] b) => (float[1,1,1,2,2] y) { y = MatMul(a, b) }
        unchanged: true
      - why: A vector on the left, and a batch on the right.
        given: (float[3] a, float[N,3,2] b) => (float[N,2] y) { y = MatMul(a, b) }
        becomes: Squeeze(MatMul(_, _), axes=[0, 2])
