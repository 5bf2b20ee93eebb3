# yaml-language-server: $schema=../../schemas/rules.json
# What the target file and the rules both need to know.
parameters:
  firmware:
    type: version
    default: "1.4"
    why: The oldest firmware that is to run the model.

functions:
  is_real(v): v.dtype in [float16, float32]
  is_image(v): is_real(v) and v.rank == 4
  channels_last(v): Transpose(v, perm=[0, 2, 3, 1])
  channels_first(v): Transpose(v, perm=[0, 3, 1, 2])

patterns:
  from_chip(v): Transpose(v, perm=[0, 3, 1, 2])

# Images and the weights of convolutions have their channels last.
declare:
  - op: com.acme.Normalize(frame, scale=floats, shift=floats, to=float32)
    why: Turns a camera's bytes into numbers.
    means: |
      assert frame.dtype == uint8
      Cast(frame, to=to) * scale + shift

  - op: com.acme.Conv(x, w, b?, skip?, strides=[1, 1], pads=[0, 0, 0, 0], dilations=[1, 1], group=1, relu=0)
    why: A convolution, which may add another image to its result, and then apply a Relu.
    means: |
      y = channels_last(Conv(channels_first(x), channels_first(w), b,
                             strides=strides, pads=pads, dilations=dilations, group=group))
      y = y if skip is none else y + skip
      Relu(y) if relu else y

  - op: com.acme.MaxPool(x, kernel_shape=ints, strides=[1, 1], pads=[0, 0, 0, 0])
    means: channels_last(MaxPool(channels_first(x), kernel_shape=kernel_shape, strides=strides, pads=pads))

  - op: com.acme.Mean(x)
    why: The average of each channel.
    means: Flatten(GlobalAveragePool(channels_first(x)))

  - op: com.acme.Dense(x, w, b?)
    means: Gemm(x, w, b or 0, transB=1)

  - op: labels, probabilities = com.acme.Classify(scores, count=1)
    why: The likeliest classes, in order.
    means: probabilities, labels = TopK(Softmax(scores, axis=1), k=count, axis=1)
