# A source is a file under tools/converter/source/ in alibaba/MNN at 4d40bdbd, or "tried", for a small
# model in tests/runtimes/ that was run in the package mnn 3.6.1, on the CPU. Of the older releases,
# only 3.0.0 was tried.
version: 1
target: mnn
why: Lowers a model to what MNN converts and runs correctly.
extends: default
adapters: false

use: builtin:mnn/importer.yaml
parameters:
  mnn: {type: version, default: "3.6", why: The oldest release of MNN that is to run the model.}

enable: [explicit-pads, grouped-heads-as-rows]
# These would have to be written out again.
disable: [swiglu|geglu|log1p|expm1]

stages:
  - name: opset
    # MNN misreads a Softmax and a Pad before 13, and from 18 the axes of a ReduceL2, a Pad or a Resize.
    passes: [{limit-opset: {oldest: 13, newest: 17}}]
  - name: lower
    rules:
      - builtin:mnn/importer.yaml
      - builtin:lowering/activations.yaml
      - builtin:lowering/arithmetic.yaml
      - builtin:lowering/attributes.yaml
      - builtin:lowering/broadcasts.yaml
      - builtin:lowering/clamp.yaml
      - builtin:lowering/comparisons.yaml
      - builtin:lowering/composites.yaml
      - builtin:lowering/contractions.yaml
      - builtin:lowering/convolution.yaml
      - builtin:lowering/detours.yaml
      - builtin:lowering/directions.yaml
      - builtin:lowering/einsum.yaml
      - builtin:lowering/elementwise.yaml
      - builtin:lowering/gathers.yaml
      - builtin:lowering/images.yaml
      - builtin:lowering/layout.yaml
      - builtin:lowering/norms.yaml
      - builtin:lowering/operands.yaml
      - builtin:lowering/operators.yaml
      - builtin:lowering/padding.yaml
      - builtin:lowering/quantization.yaml
      - builtin:lowering/recurrent.yaml
      - builtin:lowering/sampling.yaml
      - builtin:lowering/scatters.yaml
      - builtin:lowering/signals.yaml
      - builtin:lowering/windows.yaml
      - builtin:lowering/written-out.yaml
      - builtin:common/cast.yaml
    # What these make is no more likely to run than what they replace.
    except:
      - (abs|min|relu)-as-max|logic-between-casts|cast-to-bool-as-equal|.*-1d-as-2d
      - last-state-from-all|recurrent-zeros-written-out|softmax-on-last-axis|log-softmax-as-softplus
      - conv-transpose-(by-group|unpadded)|conv-(border-as-pad|padding-apart)
      - mod-by-power-of-two|bitwise-as-arithmetic|.*-of-one-rank|vector-as-row|matmul-of-whole-stack
      - expand-as-mul|tile-as-concat|pad-as-(concat|copies)|gather-by-vector
      - (de)?quantize-written-out
    passes: [fold-constants, cse, prune]
  - name: annotate
    passes: [infer-shapes]

ops:
  Other: [BatchNormalization, CastLike, Ceil, Celu, Compress, Concat, ConstantOfShape, CumSum, DepthToSpace, Div,
          Erf, Expand, EyeLike, Flatten, Floor, Gelu, Gemm, GlobalLpPool, LayerNormalization,
          MeanVarianceNormalization, Mul, NonMaxSuppression, NonZero, Range, Reshape, ReverseSequence,
          RoiAlign, Shape, Size, Slice, Softsign, Squeeze, STFT, Tile, TopK, Trilu, Unsqueeze,
          Greater, GreaterOrEqual, LessOrEqual]
  Control: [If, Loop, SequenceAt, SequenceConstruct, SplitToSequence, ConcatFromSequence]
  Random: [RandomNormal, RandomNormalLike, RandomUniform, RandomUniformLike]
  Simple: [ReduceSum, ReduceMean, ReduceMax, ReduceMin, ReduceProd]
  Composite: {trait: reduce, except: Simple}
  Convolution: [Conv, ConvTranspose]

patterns:
  wrong_before(): >
    STFT(*_, **_) | Unique(_) | Gelu(_, **_) | ScatterND(*_) | Clip(_, none, _) | Clip(_, _) | part_of_shape()
    | extreme_of_integers()
  part_of_shape():
    match: y = Shape(_, **_)
    where: has_attribute(y, "start") or has_attribute(y, "end")
  extreme_of_integers():
    match: ArgExtreme(x, **_)
    where: is_integer(x.dtype)

supports:
  - for:
      - {op: "Plain(x, *_, **_)", limit: true}
      - {op: "Other(x, *_, **_)", limit: true}
      - {op: "MatMul(x, w)", limit: "not provable(is_integer(x.dtype) or min(x.rank, w.rank) == 1)"}
      - {op: "Pow(x, power)", limit: "not provable(x.dtype != power.dtype) or (is_float(x.dtype) and is_scalar(power, x))"}
      - {op: "Clip(x, low?, high?, **_)", limit: not provable(number(low) > number(high))}
      - {op: GlobalPool(x), limit: "not provable(x.rank > 4) or x.shape[0] == 1"}
      - {op: Det(x), limit: x.rank == 3}
      - {op: Unique(x), limit: true}
      - {op: "Dropout(x, *_, **_)", limit: not is_output(y)}
      - {op: "ArgExtreme(x, select_last_index=takes_last, **_)", limit: takes_last == 0}
      - {op: "Simple(x, axes?, noop_with_empty_axes=is_idle, **_)", limit: "axes.shape[0] > 0 if axes else is_idle == 0"}
      - op: OneHot(x, depth, _, **_)
        limit: has_attribute(y, "axis") and is_integer(x.dtype) and is_integer(depth.dtype)
      - {op: "GatherElements(x, indices, **_) | GatherND(x, indices, **_)", limit: not has_negative(indices)}
      - op: ScatterElements(x, indices, _, reduction=how, **_) | ScatterND(x, indices, _, reduction=how)
        limit: how == "none" and not has_negative(indices)
      - op: GridSample(x, _, mode=mode, padding_mode=padding, **_)
        limit: mode in ["linear", "bilinear"] and padding != "reflection"
      - op: PRelu(x, slope)
        limit: not const(slope) or prod(slope.shape) == 1 or slope.rank == x.rank or slope.shape[1] == 1
      - op: Split(x, _?, axis=a, num_outputs=count, **_)
        limit: not has_attribute(y, "num_outputs") or x.shape[a] % count == 0
    match: y, *_ = $op
    source: onnx/ and optimizer/onnxextra/; tried
    where:
      - &types
        limit: is_ordinary(x)
        why: MNN computes in float32 and int32.
      - $limit
      - mnn >= "3.6" or y is not wrong_before()

  - match: "*_ = Control(*_, **_) | Random(*_, **_)"
    source: onnx/

  - match: y = Variadic(x, *others)
    source: onnx/BinaryOpOnnx.cpp
    where:
      - *types
      - len(others) > 0
      - len(others) == 1 or all(other.shape == x.shape for other in others)
      - len(others) > 1 or made_by(y) != "Mean"

  - match: y = Where(_, _, _)
    source: source/geometry/GeometrySelect.cpp, at the root; tried
    why: It broadcasts the last operand only if it has to broadcast the one before.
    where: y is not unevenly_broadcast(_, _, _)

  - match: y = Mod(x, divisor, **_)
    source: onnx/BinaryOpOnnx.cpp
    where:
      - *types
      - limit: is_integer(x.dtype) or not (may_be_negative(x) or may_be_negative(divisor))
        why: A remainder of floats gets the sign of the divisor.

  - match: Equal(x, other)
    source: tried
    where:
      - *types
      - limit: >
          not provable(is_float(x.dtype))
          or any(const(v) and provable(0 not in elements(v)) for v in [x, other])
        why: It compares the bits of floats, which is wrong for NaN and for -0.
      - &bools
        limit: x is not unreduced_bool()
        why: A Cast to bool leaves an integer as it is, and this op takes it for 0 or 1.

  - match: Less(x, bound)
    source: tried
    where:
      - *types
      - limit: not provable(is_float(x.dtype)) or (const(bound) and min(elements(bound)) > 0)
        why: It compares the bits of floats, which is wrong below 0.

  - match: Not(x) | Xor(x, _)
    source: tried
    where: *bools

  - match: y = Cast(x, **_)
    source: onnx/CastOnnx.cpp; tried
    where:
      - is_ordinary(y) and (is_ordinary(x) or x.dtype == uint8)
      - limit: >
          y.dtype != bool or x.dtype == bool or (is_integer(x.dtype) and not is_output(y))
          or x is Expand(Cast?(0 | 1, **_), _)
        why: A Cast to bool leaves an integer as it is, and cuts a fraction off.
      - y.dtype == bool or x is not unreduced_bool()

  - for:
      - {op: Round(_), why: It rounds a half away from 0.}
      - {op: "Shrink(_, **_)", why: It compares with Less.}
      - {op: "Einsum(*_, **_)", why: It gives wrong values for many equations.}
      - {op: "QuantizeLinear(*_, **_)", why: The converted model lacks outputs.}
    match: $op
    why: $why
    source: tried
    where: "false"

  - match: Softplus(x)
    why: It gives no more than 87.
    source: tried
    where: x is Min(_, 80)

  - match: DequantizeLinear(weights, *_, **_)
    source: tried
    where: const(weights)

  - match: y = Composite(x, **_)
    source: optimizer/onnxextra/OnnxReduceL2.cpp
    why: It ignores the axes that are an input, and its default keeps no axes.
    where: [*types, 'has_attribute(y, "keepdims")']

  - match: Softmax(x, **_)
    opset: ">=13"
    source: optimizer/onnxextra/OnnxSoftmax.cpp

  - match: y = Softmax(x, axis=a) | LogSoftmax(x, axis=a)
    source: optimizer/onnxextra/OnnxSoftmax.cpp and OnnxLogSoftmax.cpp
    opset: "<13"
    where: has_attribute(y, "axis") and (made_by(y) == "Softmax" or a == x.rank - 1)

  - match: y = LogSoftmax(x, **_)
    opset: ">=13"
    source: optimizer/onnxextra/OnnxLogSoftmax.cpp
    where: has_attribute(y, "axis")

  - match: y = Pad(x, pads?, _?, mode=mode, **_)
    source: optimizer/onnxextra/OnnxPad.cpp
    where:
      - *types
      - mode != "wrap" and not provable(min(pads.value) < 0)
      - not has_attribute(y, "value") or y is Pad(*_, value=0, **_)

  - match: y = Convolution(x, w, b?, auto_pad=padding, output_shape=shape, dilations=gaps, **_)
    source: optimizer/onnxextra/OnnxConvolutionMerge.cpp; tried
    where:
      - const(b) or not const(w)
      - w is not scaled_as_one(_, _, _)
      - padding != "SAME_LOWER" and shape is none
      - w.rank <= 4 or (has_attribute(y, "kernel_shape") and max(gaps) == 1)

  - match: |
      y = Pool(x, kernel_shape=kernel, strides=strides, pads=pads, dilations=gaps, auto_pad=padding,
               ceil_mode=rounds_up, count_include_pad=counts, storage_order=_)
    source: optimizer/onnxextra/OnnxPooling.cpp; tried
    where:
      - *types
      - has_attribute(y, "strides") and (len(kernel) < 3 or has_attribute(y, "pads"))
      - max(gaps) == 1 and padding != "SAME_LOWER"
      - rounds_up == 0 or (len(kernel) < 3 and starts_inside(kernel, strides, pads))
      - counts != 1 or is_symmetric(pads)
      - len(kernel) < 3 or x.shape[0] == 1
      - len(kernel) < 3 or max(pads) == 0 or (made_by(y) == "MaxPool" and is_symmetric(pads))

  - match: |
      y = Resize(x, *_, mode=mode, coordinate_transformation_mode=mapping, nearest_mode=rounding,
                 cubic_coeff_a=_)
    opset: ">=11"
    source: optimizer/onnxextra/OnnxUpsample.cpp; tried
    where:
      - x.rank in [3, 4] and keeps_channels(x, y)
      - has_attribute(y, "mode") and is_usual_mapping(mapping)
      - mode != "nearest" or rounding in ["floor", "round_prefer_floor"]
      - mode != "cubic" or mapping == "align_corners"

  - match: |
      y?, h?, c? = Recurrent(x, w, r, b?, none, _?, _?, direction=direction, activations=names,
                             hidden_size=_, linear_before_reset=resets_after)
    source: optimizer/onnxextra/OnnxLSTMMerge.cpp and OnnxSequenceGRUMerge.cpp; tried
    where:
      - direction != "reverse" and has_usual_activations(names, w, r)
      - resets_after != 0
      - {limit: "w.shape[1] > r.shape[2]", why: An RNN gives wrong values at some sizes.}
      - limit: w.shape[1] != 4 * r.shape[2] or none not in [y, h, c]
        why: An LSTM must list all three outputs.
