# Fourier transforms and windows, which opsets before 17 lack.
version: 1
use: builtin:lowering/steps.yaml

functions:
  full_turn(): 6.283185307179586
  # For a transform of this length, the cosine and the sine of each of its first bins and samples.
  waves(length, bins, samples, dtype): |
    turns = Mod(counting(tensor(bins, int64), 1) * counting(tensor(samples, int64), 0), length)
    angles = Cast(turns, to=dtype) * (full_turn() / length)
    [Cos(angles), Sin(angles)]
  bins_of(length, is_onesided): length // 2 + 1 if is_onesided else length

rules:
  - id: dft-as-matmuls
    why: >
      That is its definition. On hundreds of samples that are no power of 2, ONNX Runtime's own DFT
      is the less accurate, by enough for the fuzzer to report it.
    fidelity: rounding
    opset: ">=17"
    match: y = DFT(x, dft_length=wanted, axis=a, inverse=is_inverse, onesided=is_onesided)
    let:
      length: x.shape[a] if wanted is none else wanted
      samples: min(x.shape[a], length)
      swap: swapping_last(a, x.rank - 1)
    where:
      - not supported(y) and x.dtype == float32 and 0 <= a < x.rank - 1
      - not (is_inverse and is_onesided)
      - static(samples, length) and 0 < samples and length <= 8192 and x.shape[-1] in [1, 2]
    rewrite: |
      bins = bins_of(length, is_onesided)
      cos, sin = [Transpose(wave) for wave in waves(length, bins, samples, x.dtype)]
      c, s = [cos / length, sin / length] if is_inverse else [cos, -sin]
      cut = Slice(x, [0], [samples], [a]) if samples < x.shape[a] else x
      parts = [Transpose(Gather(cut, i, axis=-1), perm=swap) for i in range(x.shape[-1])]
      real = MatMul(parts[0], c) - MatMul(parts[1], s) if len(parts) == 2 else MatMul(parts[0], c)
      imaginary = (MatMul(parts[0], s) + MatMul(parts[1], c) if len(parts) == 2
                   else MatMul(parts[0], s))
      Concat(*[Unsqueeze(Transpose(part, perm=swap), axes=[-1]) for part in [real, imaginary]],
             axis=-1)
    examples:
      - given: (float[N,6,1] x) => (float[N,4,2] y) { y = DFT<onesided=1>(x) }
        becomes: Concat(Unsqueeze(Transpose(MatMul(_, _), **_), _), _, axis=2)
      - opset: 17
        given: (float[N,5,3,2] x) => (float[N,4,3,2] y) <int64 n = {4}> { y = DFT<inverse=1>(x, n) }
        becomes: MatMul(_, _) - MatMul(_, _)
      - given: (float[1,N,1] x) => (float[1,N,2] y) { y = DFT(x) }
        unchanged: true

  - id: stft-as-conv
    why: Each bin of a frame is its product with a windowed wave.
    fidelity: rounding
    opset: ">=17"
    match: y = STFT(x, hop, window?, frame?, onesided=is_onesided)
    let:
      step: number(hop)
      length: window.shape[0] if window else number(frame)
      bins: bins_of(length, is_onesided)
    where:
      - not supported(y) and x.dtype == float32 and x.rank == 3 and x.shape[2] == 1
      - static(length) and 0 < length <= 8192 and step > 0
      - frame is none or number(frame) == length
    rewrite: |
      cos, sin = waves(length, bins, length, x.dtype)
      signal = Transpose(x, perm=[0, 2, 1])
      parts = [Conv(signal, Unsqueeze(wave * window if window else wave, axes=[1]), strides=[step])
               for wave in [cos, -sin]]
      Transpose(Concat(*[Unsqueeze(part, axes=[3]) for part in parts], axis=3), perm=[0, 2, 1, 3])
    examples:
      - given: |
          (float[N,16,1] x, float[6] w) => (float[N,4,4,2] y) <int64 step = {3}> {
            y = STFT<onesided=1>(x, step, w)
          }
        becomes: Conv(Transpose(x, **_), Unsqueeze(_ * w, _), strides=[3])
      - given: |
          (float[N,16,1] x, float[6] w, int64 step) => (float[N,?,4,2] y) {
            y = STFT<onesided=1>(x, step, w)
          }
        unchanged: true

  - id: window-written-out
    why: That is its definition.
    fidelity: rounding
    opset: ">=17"
    for:
      - {Op: HannWindow, more: "**_", curve: 0.5 - 0.5 * Cos(angles)}
      - {Op: HammingWindow, more: "alpha=a, beta=b, **_", curve: a - b * Cos(angles)}
      - {Op: BlackmanWindow, more: "**_", curve: 0.42 - 0.5 * Cos(angles) + 0.08 * Cos(2 * angles)}
    match: y = $Op(size, periodic=is_periodic, $more)
    where: not supported(y) and is_usual_float(y) and size.rank == 0
    rewrite: |
      count = Cast(size, to=float32)
      angles = Range(0, count, 1) * (full_turn() / (count if is_periodic else count - 1))
      as_type($curve, y.dtype)
    examples:
      - given: (float[N] x) => (float[N] y) { n = Size(x)  y = HannWindow(n) }
        becomes: 0.5 - 0.5 * Cos(_)
      - given: (float[N] x) => (float[N] y) { n = Size(x)  y = HammingWindow(n) }
        becomes: ~(25 / 46) - ~(21 / 46) * Cos(_)
      - opset: 29
        given: (float[N] x) => (float[N] y) { n = Size(x)  y = HammingWindow(n) }
        becomes: ~0.54 - ~0.46 * Cos(_)
      - given: (float[N] x) => (int32[N] y) { n = Size(x)  y = HannWindow<output_datatype=6>(n) }
        unchanged: true
