# Each limit was found by running small models in cv2.dnn on the CPU. A source names the release of
# the package opencv-python-headless that showed it: 4.10.0, 5.1.0, or both.
version: 1
target: opencv
why: Lowers a model to what OpenCV's dnn module runs correctly, in 4.10 and in 5.
extends: default
adapters: false

use: ["builtin:opencv/release.yaml", "builtin:lowering/quantization.yaml"]

enable: [explicit-pads, large-constant-folded]
# These would have to be written out again.
disable: [swiglu|geglu|log1p|expm1]

stages:
  - name: opset
    # Before 13, OpenCV 4 misreads the axis of a Softmax.
    # What is supported below has been tried with no later opset than 27.
    passes: [{limit-opset: {oldest: 13, newest: 27}}]
  - name: lower
    rules:
      - builtin:opencv/importer.yaml
      - builtin:lowering/arithmetic.yaml
      - builtin:lowering/attention.yaml
      - builtin:lowering/attributes.yaml
      - builtin:lowering/broadcasts.yaml
      - builtin:lowering/clamp.yaml
      - builtin:lowering/comparisons.yaml
      - builtin:lowering/composites.yaml
      - builtin:lowering/constants.yaml
      - builtin:lowering/contractions.yaml
      - builtin:lowering/convolution.yaml
      - builtin:lowering/detours.yaml
      - builtin:lowering/directions.yaml
      - builtin:lowering/einsum.yaml
      - builtin:lowering/elementwise.yaml
      - builtin:lowering/gathers.yaml
      - builtin:lowering/images.yaml
      - builtin:lowering/layout.yaml
      - builtin:lowering/masks.yaml
      - builtin:lowering/norms.yaml
      - builtin:lowering/operands.yaml
      - builtin:lowering/padding.yaml
      - builtin:lowering/quantization.yaml
      - builtin:lowering/recurrent.yaml
      - builtin:lowering/reductions.yaml
      - builtin:lowering/reshapes.yaml
      - builtin:lowering/sampling.yaml
      - builtin:lowering/scatters.yaml
      - builtin:lowering/signals.yaml
      - builtin:lowering/slices.yaml
      - builtin:lowering/sorting.yaml
      - builtin:lowering/transformers.yaml
      - builtin:lowering/windows.yaml
      - builtin:lowering/written-out.yaml
    # What these make is no more likely to run than what they replace, or is slower.
    except:
      - (abs|min|relu)-as-max|sqrt-as-pow|gelu-as-tanh|erf-as-tanh|sigmoid-and-tanh-exchanged
      - comparison-mirrored|equal-as-bounds|log-softmax-as-softplus|ceil-mode-as-pads
      - expand-as-(tile|computed-mul)|gather-(nd-without-batch|by-vector|row-as-slice|as-many-slices)|pad-as-copies
      - reduce-(with-keepdims|axis-by-axis|sum-as-matmul|mean-as-.*)
    passes: [fold-constants, cse, prune]
  - name: copy-constants
    rules: ["builtin:opencv/constants.yaml"]
  - name: annotate
    passes: [infer-shapes]

ops:
  Activation:
    - Abs
    - Acos
    - Acosh
    - Asin
    - Asinh
    - Atan
    - Atanh
    - Ceil
    - Celu
    - Cos
    - Cosh
    - Elu
    - Erf
    - Exp
    - Floor
    - Gelu
    - HardSigmoid
    - HardSwish
    - LeakyRelu
    - Log
    - Mish
    - Neg
    - Not
    - Reciprocal
    - Relu
    - Round
    - Selu
    - Shrink
    - Sigmoid
    - Sign
    - Sin
    - Sinh
    - Softsign
    - Sqrt
    - Swish
    - Tan
    - Tanh
    - ThresholdedRelu
  Comparison: [Equal, Less, Greater, LessOrEqual, GreaterOrEqual]
  Arithmetic: [Add, Sub, Mul, Div, Pow, Mod, Max, Min, Sum, Where, Comparison]
  GlobalPool: [GlobalAveragePool, GlobalMaxPool]
  Reduction: {trait: reduce}
  # OpenCV 4 has none of these, or only in part.
  New:
    - And
    - Attention
    - CastLike
    - ConstantOfShape
    - DFT
    - DequantizeLinear
    - EyeLike
    - GridSample
    - Hardmax
    - If
    - IsInf
    - IsNaN
    - LpNormalization
    - LpPool
    - Mean
    - NonZero
    - OneHot
    - Or
    - QuantizeLinear
    - RMSNormalization
    - RNN
    - Range
    - RotaryEmbedding
    - Shape
    - Size
    - TopK
    - Trilu
    - Xor
  # On fixed shapes and constants, OpenCV 4 computes these as it loads a model.
  Foldable: [Shape, Gather, Unsqueeze, Squeeze, Concat, Slice, Cast, Add, Mul, Div]

functions:
  is_known(v): v is none or const(v) or provable(static(v.value))
  is_sized(v): static(v.shape[1:])
  # OpenCV 4 takes a vector for a column.
  is_vector(v): v.rank == 1 and not const(v)
  are_all(items, value): all(item == value for item in items)
  # Whether each axis is resized by exactly its scale, which OpenCV 4 takes from the two sizes.
  are_exact(scales, x): >
    scales is none
    or all(scale % 1 == 0 or size * scale % 1 == 0 for size, scale in zip(x.shape, scales.value))

supports:
  - match: y = Foldable(*_, **_)
    source: 4.10.0
    where: static(y.value) and (y.rank <= 1 or const(y))

  - match: y?, *others = New(*_, **_)
    source: both
    where: only_5(y or others[0])

  - {match: quantized_matrix(), source: both}

  - match: Identity(_) | Dropout(_, *_, **_)
    source: both

  # Ops that OpenCV 5 takes as they are, and OpenCV 4 within a limit.
  - for:
      - {op: "Activation(x, **_)", limit: true}
      - {op: "Transpose(x, **_)", limit: is_sized(x)}
      - {op: "Flatten(x, axis=a)", limit: is_sized(x) and a < x.rank}
      - {op: "Squeeze(x, axes=_)", limit: static(x.shape) and y.rank > 1}
      - {op: "Unsqueeze(x, axes=a)", limit: static(x.shape) and x.rank > 1 and len(a) == 1}
      - op: Expand(x, shape)
        limit: is_known(shape) and static(x.shape) and x.rank != 1 and y.shape[-1] > 1
      - {op: "DepthToSpace(x, **_) | SpaceToDepth(x, **_)", limit: static(x.shape)}
      - op: ScatterND(x, _, updates, **_) | ScatterElements(x, _, updates, **_)
        limit: min(x.rank, updates.rank) > 1 and is_sized(x)
      - {op: "ArgMax(x, **_) | ArgMin(x, **_)", limit: is_sized(x)}
      - {op: "CumSum(x, axis, **_)", limit: const(axis) and x.rank > 1}
      - {op: GlobalPool(x), limit: "x.rank in [3, 4]"}
      - {op: "BatchNormalization(x, *weights, **_)", limit: const(*weights)}
      - {op: "LRN(x, **_)", limit: x.rank == 4}
      - {op: "Gemm(x, _, bias?, **_)", limit: const(bias)}
    match: y = $op
    source: 4.10.0
    where:
      - only_5(y) or $limit
      - &computed
        limit: only_5(y) or not const(x)
        why: OpenCV 4 needs a node of constants folded.

  - match: y = Softmax(x, **_)
    opset: ">=13"
    source: 4.10.0
    where: only_5(y) or x.rank > 1

  - match: y = Softmax(x, axis=a)
    opset: "<13"
    source: 4.10.0
    where: only_5(y) or 0 < a == x.rank - 1

  - match: |
      y = Softplus(_)
      saturated = Tanh(y)
      y
    source: both
    why: It overflows from 89 on, which does no harm only before a Tanh.
    where: use_count(y) == 1

  - match: Softplus(Reshaping?(Min(_, 80), *_, **_))
    source: both

  - match: LogSoftmax(_, **_)
    source: both
    why: It takes the logarithm of a Softmax, which underflows.
    where: "false"

  - match: y = Clip(x, min=low, max=high)
    source: both
    where:
      - low <= high
      - {limit: only_5(y) or is_float(x.dtype), source: 4.10.0}

  - match: y = Clip(_, low?, high?)
    source: 5.1.0
    where: only_5(y) and not const(low, high)

  - match: y = PRelu(x, slope)
    source: both
    why: The slope is taken to run along the channels.
    where: along(slope, x.rank, 1, x.shape[1])

  - match: y = Arithmetic(*xs, **_)
    source: 4.10.0
    where:
      - limit: y is not misfused()
        why: The importer makes one layer of it and the nodes before it, and gets that wrong.
        source: both
      - limit: not any(x is convolved() and x.rank < y.rank for x in xs)
        source: 5.1.0
      - limit: only_5(y) or not any(is_vector(x) for x in xs)
        why: OpenCV 4 takes a vector for a column.
      - limit: only_5(y) or not any(const(x) and x.dtype == bool for x in xs)
        why: OpenCV 4 cannot read a constant of bools.
      - only_5(y) or len(xs) == 2 or made_by(y) == "Where" or all(x.shape == y.shape for x in xs)
      - limit: >
          only_5(y) or made_by(y) != "Div" or is_float(y.dtype) or y is multiple_of(by) / by
        why: OpenCV 4 divides integers as floats.

  - match: y = Cast(x, **_)
    source: 4.10.0
    why: In OpenCV 4 every tensor holds floats, and a Cast does nothing.
    where:
      - only_5(y) or y.dtype != bool or x.dtype == bool
      - only_5(y) or not is_integer(y.dtype) or not is_float(x.dtype) or x is whole()
      - only_5(y) or not const(x) or x.dtype != bool

  - match: |
      y = Reduction(x, axes?, **_)
      quotients = users(y, x / y)
      y
    source: 4.10.0
    where:
      - only_5(y) or const(axes)
      - *computed
      - limit: only_5(y) or made_by(y) != "ReduceL2" or len(quotients) == 0
        why: OpenCV 4 makes one layer of the norm and the Div, which is right only for the channels.

  - match: y = Reshape(x, target, **_)
    source: 4.10.0
    where:
      - only_5(y) or (is_known(target) and y.rank > 0)
      - limit: not provable(y.rank == 4 and target.value[1] == 0 and x is convolved())
        why: Where a 0 copies the channels, OpenCV 5 takes the number of their blocks.
        source: 5.1.0

  - match: y = Concat(*xs, **_)
    source: 4.10.0
    where:
      - limit: not any(has_attribute(x, "value_ints") for x in xs)
        why: OpenCV 5 gives such a Constant another type than the sizes beside it.
        source: 5.1.0
      - only_5(y) or not any(is_shared(x) for x in xs)
      - only_5(y) or not any(has_zero(x.shape) for x in xs)
      - only_5(y) or y.rank > 1
      - limit: only_5(y) or not (any(const(x) for x in xs) and any(is_input(x) for x in xs))
        why: Beside a constant, OpenCV 4 loses an input of the model.

  - match: y, *others = Split(x, sizes?, axis=a, **_)
    source: 4.10.0
    where:
      - {limit: 'has_attribute(y, "axis")', source: 5.1.0}
      - only_5(y) or (const(sizes) and static(x.shape[a]))
      - only_5(y) or sizes is not none or x.shape[a] % (len(others) + 1) == 0
      - *computed

  - match: y = Slice(x, starts?, ends?, axes?, steps?, **_)
    source: 4.10.0
    where:
      - only_5(y) or (all(is_known(v) for v in [starts, ends, axes, steps]) and is_sized(x))
      - only_5(y) or steps is none or min(steps.value) > 0

  - match: y = Gather(x, indices, **_)
    source: 4.10.0
    why: OpenCV 4 takes a vector for a column, and cannot read a constant of bools.
    where:
      - only_5(y) or (x.rank > 1 or y.rank == 0) and not is_vector(indices)
      - only_5(y) or not const(x) or x.dtype != bool

  - match: y = GatherElements(x, indices, axis=a)
    source: both
    where:
      - not differ(with_sizes(x.shape, a, []), with_sizes(y.shape, a, []))
      - only_5(y) or (x.rank > 1 and is_sized(x))

  - match: y = Tile(x, times)
    source: 4.10.0
    why: OpenCV 4 forgets the axes that are not repeated before one that is.
    where:
      - only_5(y) or (const(times) and x.rank > 1 and static(x.shape))
      - >
        only_5(y) or all(count > 1 or size == 1 or max(times.value[axis:]) == 1
                         for axis, count, size in zip(range(x.rank), times.value, x.shape))

  - match: y = Pad(x, *_, **_)
    source: 5.1.0
    where: only_5(y)

  - match: y = Pad(x, pads=p, constant_value=fill, axes=axes, mode=mode)
    source: 4.10.0
    where:
      - y is not Pad(_, _, _?, _, **_) and min(p) >= 0
      - mode == "constant" or (mode != "wrap" and x.rank == 4 and are_all(p[:2] + p[4:6], 0))
      - is_float(x.dtype) or fill == 0

  - match: y = MatMul(a, b)
    source: 4.10.0
    where:
      - only_5(y) or (a.rank > 1 and not is_vector(b))
      - only_5(y) or not is_shared(a)
      - limit: >
          only_5(y) or not const(b) or prod(b.shape[:-2]) == 1 or prod(b.shape[:-2]) == prod(y.shape[:-2])
        why: OpenCV 4 broadcasts a stack of constant matrices wrongly.

  - match: y = Einsum(*xs, equation=equation)
    source: both
    where:
      - len(xs) <= 2 and y.rank > 1 and "->" in equation
      - only_5(y) or all(static(x.shape) for x in xs)

  - match: y = GatherND(_, indices, **_)
    source: 5.1.0
    where: only_5(y) and not (const(indices) and provable(min(elements(indices)) < 0))

  - match: y = InstanceNormalization(x, _, _, **_) | GroupNormalization(x, _, _, **_)
    source: 5.1.0
    where:
      - limit: x is not convolved_line()
        why: OpenCV 5 keeps the channels of a Conv in blocks, which this op takes only for an image.
      - {limit: only_5(y) or is_sized(x), source: 4.10.0}

  - match: y = LayerNormalization(x, scale, bias?, axis=a, **_)
    source: both
    where: all(v is none or v.shape == x.shape[a:] for v in [scale, bias])

  - match: y = Conv(*_, **_) | ConvTranspose(*_, **_) | MaxPool(_, **_) | AveragePool(_, **_)
    source: 5.1.0
    where: only_5(y)

  - match: y = Conv(x, w, b?, auto_pad=mode, pads=p, dilations=gaps, group=groups, **_)
    source: 4.10.0
    let:
      is_depthwise_3: groups > 1 and w.shape[:2] == [groups, 1] and are_all(w.shape[2:], 3)
    where:
      - &kernel has_attribute(y, "kernel_shape")
      - const(w, b) or (b is not none and not const(w) and not const(b))
      - mode != "SAME_LOWER"
      - limit: x.rank != 3 or mode != "NOTSET" or p[0] == p[1]
        why: Along a line, the padding must be the same at both ends.
      - limit: >
          not is_depthwise_3 or provable(max(p) == 0) or provable(are_all(p, 2))
          or ((mode == "SAME_UPPER" or max(p) == 1) and max(gaps) == 1
              and not provable(min(x.shape[2:]) == 1))
        why: The kernel for depthwise windows of 3 is wrong at other borders.

  - match: |
      y = ConvTranspose(x, w, b?, pads=p, dilations=gaps, auto_pad=mode, output_shape=shape, **_)
    source: 4.10.0
    where:
      - *kernel
      - x.rank == 4 and const(w, b)
      - mode == "NOTSET" and shape is none
      - max(gaps) == 1 and p[:2] == p[2:]

  - match: y = MaxPool(x, auto_pad=mode, pads=p, dilations=gaps, **_)
    source: 4.10.0
    where:
      - mode != "SAME_LOWER" and max(gaps) == 1
      - x.rank != 3 or p[0] == p[1]

  - match: y = AveragePool(x, pads=p, dilations=gaps, **_)
    source: 4.10.0; parseAveragePool in onnx_importer.cpp
    where:
      - max(gaps) == 1
      - limit: max(p) == 0
        why: Whether the padding counts is decided by the name of the model's producer.

  - match: |
      y = Resize(x, _?, scales?, sizes?, mode=mode, coordinate_transformation_mode=mapping,
                 nearest_mode=rounding, antialias=smooths, **_)
    opset: ">=11"
    source: 4.10.0
    where:
      - limit: x.rank == 4 and not differ(x.shape[:2], y.shape[:2])
        source: both
      - limit: has_attribute(y, "mode") and not has_attribute(y, "axes")
        source: both
      - only_5(y) or (is_known(scales) and is_known(sizes) and smooths == 0)
      - only_5(y) or has_attribute(y, "coordinate_transformation_mode")
      - only_5(y) or sizes is not none or are_exact(scales, x)
      - >
        only_5(y) or (mode == "nearest" and mapping == "asymmetric" and rounding == "floor")
        or (mode == "linear" and mapping in ["half_pixel", "align_corners", "asymmetric"])
        or (mode == "linear" and mapping == "pytorch_half_pixel" and min(y.shape[2:]) > 1)

  - match: Upsample(x, _?, mode="nearest", **_) | Resize(x, _, mode="nearest")
    opset: "<11"
    source: both
    where: x.rank == 4

  - match: |
      y?, *states = LSTM(x, w, r, b?, lengths?, h?, c?, direction=_, hidden_size=_, activations=_)
    source: both
    where:
      - const(w, r, b)
      - lengths is none or are_all(lengths.value, x.shape[0])
      - only_5(y or states[0]) or static(x.shape)

  - match: y?, *states = GRU(_, _, _, _?, none, _?, **_) | GRU(_, _, _, _?, **_)
    source: 5.1.0
    where: only_5(y or states[0])

  - match: y = GRU(x, w, r, b, none, h, linear_before_reset=1, hidden_size=_)
    source: 4.10.0
    why: OpenCV 4 has one direction, from a constant state, and does not give the last state.
    where: const(w, r, b, h) and static(x.shape)
