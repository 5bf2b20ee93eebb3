# The words that the targets for tract, MNN, IREE and OpenVINO share in their `supports`.
version: 1
use: builtin:definitions.yaml

ops:
  # Every one of those runtimes has these.
  Plain: [Abs, Acos, Acosh, Asin, Asinh, Atan, Atanh, Cos, Cosh, Elu, Exp, HardSigmoid, HardSwish,
          Identity, LeakyRelu, Log, Neg, Reciprocal, Relu, Selu, Sigmoid, Sign, Sin, Sinh, Sqrt, Tan,
          Tanh, ThresholdedRelu, Add, Sub, And, Or, Transpose, SpaceToDepth,
          Gather, InstanceNormalization, LpNormalization, LRN]
  GlobalPool: [GlobalAveragePool, GlobalMaxPool]
  Ordering: [Less, LessOrEqual, Greater, GreaterOrEqual]
  Bitwise: [BitwiseAnd, BitwiseOr, BitwiseXor, BitwiseNot]
  Variadic: [Max, Min, Sum, Mean]
  ArgExtreme: [ArgMax, ArgMin]
  Pool: [AveragePool, MaxPool]

functions:
  # An importer works such a value out, although it is not a constant yet.
  is_known(x): const(x) or static(x.value)
  # An unknown type passes, so that a node is not blamed for the custom op before it.
  has_type(x, dtypes): not provable(x.dtype not in dtypes)
  is_ordinary(x): has_type(x, [float32, float16, float64, int64, int32, bool])
  has_negative(indices): const(indices) and provable(min(elements(indices)) < 0)
  is_symmetric(pads): pads[:len(pads) // 2] == pads[len(pads) // 2:]
  # Whether ceil_mode cannot add a window that starts in the padding. Runtimes differ on that one.
  starts_inside(kernel, strides, pads): >
    all(back + stride <= size for size, stride, back in zip(kernel, strides, pads[len(kernel):]))
  keeps_channels(x, y): not any(provable(m != n) for m, n in zip(x.shape[:2], y.shape[:2]))
  is_usual_mapping(mapping): >
    mapping in ["half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric"]
  has_usual_activations(names, w, r): |
    gates = w.shape[1] // r.shape[2]
    usual = ["Tanh"] if gates == 1 else ["Sigmoid", "Tanh", "Tanh"][:gates - 1]
    names is none or all(name == usual[i % len(usual)] for i, name in enumerate(names))
