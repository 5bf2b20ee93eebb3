# Forms that runtimes accept, and that ONNX's checker refuses once their operands are folded.
version: 1

rules:
  - id: range-of-scalars
    why: >
      Runtimes take a vector of one for a Range's scalar, and so does ONNX's checker until folding
      has made all three constant.
    match: Range(*bounds)
    let:
      boxed: "[provable(const(v) and v.shape == [1]) for v in bounds]"
    where: any(boxed)
    rewrite: Range(*[Reshape(v, shape=[]) if is_boxed else v for v, is_boxed in zip(bounds, boxed)])
    examples:
      - given: |
          (int64 n) => (int64[?] y) <int64[1] zero = {0}, int64 one = {1}> {
            y = Range(zero, n, one)
          }
        becomes: Range(0, n, 1)
      - given: |
          (int64 n) => (int64[?] y) <int64 zero = {0}, int64 one = {1}> { y = Range(zero, n, one) }
        unchanged: true

  - id: stft-ranks
    why: >
      ONNX's checker wants the last axis of a real signal, which PyTorch leaves out, and a scalar
      as the length. ONNX Runtime needs neither.
    opset: ">=17"
    match: STFT(x, step, window?, length?, **attrs)
    let:
      is_listed: length != none and length.shape == [1]
    where: x.rank == 2 or is_listed
    rewrite: |
      signal = Unsqueeze(x, axes=[2]) if x.rank == 2 else x
      STFT(signal, step, window, Squeeze(length) if is_listed else length, **attrs)
    examples:
      - why: The checker refuses the node where it sees the rank, and here it does not.
        given: |
          (float[2,8,1] x) => (float[2,3,3,2] y)
          <int64 step = {2}, int64 length = {4}, int64[1] one = {1}> {
            last = Neg(one)  r = Squeeze(x, last)
            y = STFT<onesided=1>(r, step, , length)
          }
        becomes: STFT(Unsqueeze(_, axes=[2]), *_, **_)
      - given: |
          (float[2,8,1] x) => (float[2,3,3,2] y)
          <int64 step = {2}, int64[1] length = {4}, int64[1] one = {1}> {
            last = Neg(one)  r = Squeeze(x, last)
            y = STFT<onesided=1>(r, step, , length)
          }
        becomes: STFT(Unsqueeze(_, axes=[2]), *_, **_)
      - given: |
          (float[2,8,1] x) => (float[2,3,3,2] y) <int64 step = {2}, int64 length = {4}> {
            y = STFT<onesided=1>(x, step, , length)
          }
        unchanged: true

  - id: slice-reverse-to-start
    why: >
      In reverse, ONNX Runtime reads the largest end as "to the start", and ONNX's inference as
      "nothing". Once shapes are known the two collide, so write what the runtime does.
    match: Slice(x, starts=s, ends=e, axes=a, steps=t)
    let:
      ambiguous: >
        [step < 0 and end in [2147483647, 9223372036854775807] for end, step in zip(e, t)]
    where: any(ambiguous)
    rewrite: |
      ends = [-9223372036854775807 if wrong else end for end, wrong in zip(e, ambiguous)]
      Slice(x, starts=s, ends=ends, axes=a, steps=t)
    examples:
      - given: |
          (float[N] x) => (float[N] y) <int64[1] last = {-1}, int64[1] end = {2147483647}> {
            y = Slice(x, last, end, last, last)
          }
        becomes: Slice(x, starts=[-1], ends=[-9223372036854775807], axes=[0], steps=[-1])
      - given: |
          (float[N] x) => (float[?] y) <int64[1] one = {1}, int64[1] end = {2147483647}> {
            y = Slice(x, one, end)
          }
        unchanged: true
