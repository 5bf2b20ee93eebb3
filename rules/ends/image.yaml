# Takes an image as a camera or a decoder gives it: bytes, with the channels last.
version: 1
use: builtin:definitions.yaml

parameters:
  image_input: {type: string, default: "", why: "The input that takes the image; by default, the first."}
  frame_name: {type: string, default: frame, why: The name of the new input.}
  scale: {type: number, default: 0.00392156862745098, why: What each byte is multiplied by first.}
  mean: {type: list, default: [0], why: "What is subtracted then: one number, or one for each of the model's channels."}
  std: {type: list, default: [1], why: "What divides the result: one number, or one for each of the model's channels."}
  order: {type: string, default: rgb, choices: [rgb, bgr], why: The order of the channels in the new input.}
  model_order: {type: string, default: rgb, choices: [rgb, bgr], why: The order that the model was trained on.}

functions:
  counts_channels(size): provable(size in [1, 3, 4])
  by_channel(values, axis): "[[[value]] for value in values] if axis == 1 else values"

rules:
  - id: image-from-bytes
    why: The model computes (byte * scale - mean) / std, so that its callers need not.
    match: x = input(image_input or 0)
    let:
      axis: 3 if counts_channels(x.shape[3]) and not counts_channels(x.shape[1]) else 1
      given: max(len(mean), len(std), 1 if order == model_order else 3)
      channels: x.shape[axis] if static(x.shape[axis]) or given == 1 else given
      swap: "[2, 1, 0] + range(3, channels)"
      offsets: "[value / scale for value in mean]"
      factors: "[scale / value for value in std]"
    # The mean comes first, where a Conv with padding has to leave it.
    rewrite: |
      assert x.rank == 4
      assert is_float(x.dtype)
      assert len(mean) == 1 or len(mean) == channels
      assert len(std) == 1 or len(std) == channels
      assert scale != 0 and 0 not in std
      assert order == model_order or channels >= 3
      sizes = x.shape[2:] if axis == 1 else x.shape[1:3]
      frame = new_input(frame_name, uint8, [x.shape[0], *sizes, channels])
      floats = Cast(Transpose(frame, perm=[0, 3, 1, 2]) if axis == 1 else frame, to=x.dtype)
      shift = offsets if order == model_order or len(mean) == 1 else [offsets[i] for i in swap]
      centred = floats - by_channel(shift, axis) if any(value != 0 for value in mean) else floats
      ordered = centred if order == model_order else Gather(centred, swap, axis=axis)
      x = ordered * by_channel(factors, axis) if any(value != 1 for value in factors) else ordered
    examples:
      - given: (float[N,3,H,W] x) => (float[N,3,H,W] y) { y = Relu(x) }
        becomes: Relu(Cast(Transpose(input("frame"), perm=[0, 3, 1, 2]), to=float32) * ~(1 / 255))
      - given: (float[1,3,4,4] x) => (float[1,3,4,4] y) { y = Relu(x) }
        set: {mean: [0.485, 0.456, 0.406], std: [0.229, 0.224, 0.225], order: bgr}
        becomes: Relu(Gather(Cast(_, to=float32) - _, [2, 1, 0], axis=1) * _)
      - why: This model has its channels last already.
        given: (float[2] other, float[1,5,5,3] x) => (float[1,5,5,3] y) { y = Relu(x) }
        set: {image_input: x, frame_name: x, scale: 1}
        becomes: Relu(Cast(input("x"), to=float32))
      - why: There are more means than channels.
        given: (float[1,1,4,4] x) => (float[1,1,4,4] y) { y = Relu(x) }
        set: {mean: [0.485, 0.456, 0.406]}
        unchanged: true
      - given: (int64[1,8] x) => (int64[1,8] y) { y = Neg(x) }
        unchanged: true

  - id: image-into-conv
    why: >
      The first Conv can take in the order and the scale of the channels. It takes in their mean only
      if it has no padding, whose zeros stand for the mean, and not for black.
    fidelity: rounding
    match: |
      floats = Cast(Transpose(frame, perm=[0, 3, 1, 2]), to=_)
      centred = Sub?(floats, offsets)
      ordered = Gather?(centred, indices=swap, axis=1)
      y = Conv(Mul?(ordered, factors), w, b?, group=1, **attrs)
    shared: true
    let:
      channels: w.shape[1]
      gain: largest_magnitude(w) * (largest_magnitude(factors) if factors else 1)
      takes_mean: >
        offsets is not none and y is Conv(_, _, _?, pads=[0, 0, 0, 0], **_)
        and provable(along(offsets, 4, 1, channels) and largest_magnitude(offsets) * gain <= 256)
    where:
      - is_input(frame) and frame.dtype == uint8 and frame.shape[3] == channels
      - scalable(w) and const(b) and can_round_anew(y, w)
      - factors is none or (along(factors, 4, 1, channels) and is_moderate(factors))
      - swap is none or sorted(swap) == range(channels)
      - takes_mean or factors is not none or swap is not none
    rewrite: |
      scaled = w * factors if factors else w
      weights = scaled if swap is none else Gather(scaled, inverse(swap), axis=1)
      bias = (b or 0) - ReduceSum(weights * offsets, axes=[1, 2, 3], keepdims=0) if takes_mean else b
      Conv(floats if takes_mean else centred, weights, bias, **attrs)
    examples:
      - given: |
          (uint8[1,4,4,3] x) => (float[1,2,4,4] y)
          <float[3,1,1] m = {104, 116, 124}, int64[3] s = {1, 2, 0}, float[3,1,1] k = {0.01, 0.02, 0.03},
           float[2,3,1,1] w = {1, -2, 3, 4, 5, -6}> {
            t = Transpose<perm=[0,3,1,2]>(x)  f = Cast<to=1>(t)  c = Sub(f, m)  o = Gather<axis=1>(c, s)
            p = Mul(o, k)  y = Conv(p, w) }
        becomes: Conv(Cast(Transpose(x, **_), to=_), _, _, **_)
      - why: With padding, the mean stays.
        given: |
          (uint8[1,4,4,3] x) => (float[1,1,6,6] y)
          <float m = {128}, float k = {0.01}, float[1,3,1,1] w = {1, -2, 3}, float[1] b = {1}> {
            t = Transpose<perm=[0,3,1,2]>(x)  f = Cast<to=1>(t)  c = Sub(f, m)  p = Mul(c, k)
            y = Conv<pads=[1,1,1,1]>(p, w, b) }
        becomes: Conv(Cast(_, to=_) - 128, _, _, **_)
      - given: |
          (uint8[1,4,4,1] x) => (float[1,1,4,4] y) <float m = {128}, float[1,1,2,2] w = {0.1, -0.2, 0.3, 0.4}> {
            t = Transpose<perm=[0,3,1,2]>(x)  f = Cast<to=1>(t)  c = Sub(f, m)
            y = Conv<auto_pad="SAME_UPPER">(c, w) }
        unchanged: true
