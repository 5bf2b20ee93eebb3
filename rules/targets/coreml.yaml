# Nothing here was tried on an Apple device. The limits come from these, and `confirmed: false` marks
# one that none of them states:
#
#   op list   tools/ci_build/github/apple/coreml_supported_mlprogram_ops.md, in microsoft/onnxruntime
#             at 04f568d8
#   NAME.cc   the checks of that file in onnxruntime/core/providers/coreml/builders/, as compiled into
#             the macOS packages of 1.24.4, 1.25.1, 1.26.0, 1.27.0, 1.28.0 and 1.32.0
version: 1
target: coreml
why: Lowers a model to what ONNX Runtime's CoreML provider takes, as an ML Program.
extends: default
# The scores of an attention are taken to be finite, so that its mask can be added to them.
fidelity: finite

use: builtin:coreml/operands.yaml
set: {onnxruntime: "1.24", max_rank: 5, fuse_ops: true, keep_idioms: false}

enable: [flatten-as-reshape, (shuffle|roll|repeat)-as-gather, rotation-.*]
# The provider has none of the ops that these make.
disable: [attention, rotary-embedding, rms-norm, mish, log-softmax, lp-norm.*, .*space-to-depth,
          swiglu|geglu|log1p|expm1]

stages:
  - name: opset
    # Release 1.32 does not load opset 29, and at 28 lacks QuantizeLinear, SwiGLU and others.
    passes: [{limit-opset: {newest: 27}}]
  - name: lower
    rules:
      - builtin:lowering/activations.yaml
      - builtin:lowering/arithmetic.yaml
      - builtin:lowering/attention.yaml
      - builtin:lowering/clamp.yaml
      - builtin:lowering/convolution.yaml
      - builtin:lowering/einsum.yaml
      - builtin:lowering/layout.yaml
      - builtin:lowering/masks.yaml
      - builtin:lowering/recurrent.yaml
      - builtin:lowering/written-out.yaml
      - builtin:coreml/operands.yaml
    # What these make is no more likely to run than what they replace.
    except:
      - clip-.*|sqrt-as-pow|gelu-.*|erf-as-tanh
      - conv-transpose-(by-group|undilated)|conv-padding-apart
    passes: [fold-constants, cse, prune]
  - name: reduce-rank
    rules: ["builtin:lowering/rank-reduction.yaml"]
    passes: [fold-constants, prune]
  - name: tidy
    rules: ["builtin:common/noop.yaml", "builtin:common/reshape.yaml", "builtin:common/transpose.yaml"]
    # These would bring back the axes that have just gone.
    except: [reshape-across-elementwise, split-axis-before-transpose]
    passes: [fold-constants, share-shapes, cse, prune]
  - name: annotate
    passes: [infer-shapes]

ops:
  Activation: [Relu, LeakyRelu, Elu, Sigmoid, Tanh, Softplus, Gelu, Erf, Exp, Sqrt, Round]
  Arithmetic: [Add, Sub, Mul, Div, Max]
  Norm: [LayerNormalization, InstanceNormalization, GroupNormalization]
  Reduction: [ReduceSum, ReduceMean, ReduceMax, ReduceMin, ReduceProd]
  Squeezing: [Squeeze, Unsqueeze]

functions:
  is_empty(v): any(provable(size == 0) for size in v.shape)
  are_small(sizes): not any(provable(size > 16384) for size in sizes)
  are_multiples(sizes, of): all(size % part == 0 for size, part in zip(sizes, of))

supports:
  # Ops with at most one limit of their own.
  - for:
      - {op: "Activation(x, **_)", limit: true, source: op list}
      - {op: "Arithmetic(x, *_)", limit: true, source: op list}
      - {op: "Transpose(x, **_)", limit: true, source: op list}
      - {op: "Reduction(x, axes?, **_)", limit: const(axes), source: reduction_op_builder.cc}
      - {op: "Squeezing(x, axes?, **_)", limit: const(axes), source: squeeze_op_builder.cc}
      - {op: GlobalPool(x), limit: x.rank == 4, source: pool_op_builder.cc}
      - {op: "MatMul(x, w)", limit: (x.rank == 1) == (w.rank == 1), source: gemm_op_builder.cc}
      - {op: "HardSigmoid(x, **_)", limit: onnxruntime >= "1.26", source: activation_op_builder.cc}
      - {op: Identity(x), limit: onnxruntime >= "1.27", source: identity_op_builder.cc}
      - {op: Ceil(x) | Cos(x) | Sin(x), limit: onnxruntime >= "1.27", source: unary_op_builder.cc}
      - op: com.microsoft.QuickGelu(x, **_)
        limit: onnxruntime >= "1.26"
        source: quick_gelu_op_builder.cc
      - op: ArgMax(x, select_last_index=takes_last, **_)
        limit: takes_last == 0
        source: argmax_op_builder.cc
      - op: DepthToSpace(x, blocksize=_, mode=mode)
        limit: mode == "DCR" or static(x.shape)
        source: op list
    match: y = $op
    source: $source
    where:
      - $limit
      # These three hold for nearly every op.
      - &types
        limit: x.dtype in [float32, float16, int64]
        source: base_op_builder.cc
      - &rank
        limit: x.rank <= 5 and y.rank <= 5
        source: helper.cc
      - &filled
        limit: not is_empty(x) and not is_empty(y)
        source: helper.cc

  - match: Reciprocal(_)
    why: The provider takes it, but computes 1 / (x + 0.0001).
    source: op list
    where: "false"

  - match: y = Clip(x, *bounds, **_)
    source: op list
    where:
      - *types
      - *rank
      - *filled
      - {limit: const(*bounds), confirmed: false}

  - match: y = PRelu(x, slope)
    source: activation_op_builder.cc
    where:
      - *types
      - *filled
      - x.rank in [3, 4]
      - const(slope)
      - static(x.shape[-3]) and slope.shape == [x.shape[-3], 1, 1]

  - match: y = Pow(x, power)
    source: op list
    where:
      - x.dtype == float32 and power.dtype == float32
      - *rank
      - *filled

  - match: y = Cast(x, **_)
    source: cast_op_builder.cc
    where:
      - all(v.dtype in [float32, float16, int32, int64, bool] for v in [x, y])
      - (x.dtype != bool and y.dtype != bool) or onnxruntime >= "1.27"
      - *rank
      - *filled
      - limit: made_by(x) is not none or onnxruntime >= "1.27"
        why: A Cast must follow another node.

  - match: y = Where(_, x, _)
    source: where_op_builder.cc
    where:
      - onnxruntime >= "1.28"
      - &floats x.dtype in [float32, float16]
      - *rank
      - *filled

  - match: y = And(x, _)
    source: logical_op_builder.cc
    where: [onnxruntime >= "1.28", *rank, *filled]

  - match: y = Conv(x, w, b?, **_)
    source: op list; conv_op_builder.cc
    where:
      - *types
      - x.rank in [3, 4]
      - *filled
      - const(b)
      - &small {limit: are_small(x.shape + w.shape + y.shape), source: helper.cc}

  - match: y = com.microsoft.FusedConv(x, w, b?, **_)
    source: op list; conv_op_builder.cc
    where: [onnxruntime >= "1.27", *floats, "x.rank in [3, 4]", *filled, const(b), *small]

  - match: |
      y = ConvTranspose(x, w, b?, auto_pad=mode, pads=pads, output_padding=extra,
                        output_shape=shape, **_)
    source: op list; convtranspose_op_builder.cc
    where:
      - *types
      - *rank
      - *filled
      - const(w, b)
      - mode in ["NOTSET", "VALID"] and shape is none
      - min(pads) == max(pads)
      - max(extra) == 0
      - are_small(x.shape + w.shape)

  - match: y = Gemm(x, w, b?, alpha=alpha, beta=beta, transA=flips, transB=_)
    source: gemm_op_builder.cc
    where:
      - *types
      - *filled
      - const(w, b)
      - flips == 0 and alpha == 1 and beta == 1
      - b is none or b.rank <= 1 or b.shape == [1, y.shape[1]]

  - match: y = Pool(x, dilations=gaps, storage_order=order, **_)
    source: op list; pool_op_builder.cc
    where:
      - *types
      - x.rank == 4
      - *filled
      - max(gaps) == 1
      - order != 1

  - match: y = BatchNormalization(x, scale, shift, mean, var, epsilon=_, momentum=_)
    source: batch_norm_op_builder.cc
    where:
      - *types
      - x.rank == 4
      - *filled
      - const(scale, shift, mean, var)

  - match: y = Norm(x, scale, shift?, stash_type=stash, **_)
    source: op list; normalization_op_builder.cc
    where:
      - *floats
      - *rank
      - *filled
      - const(scale, shift)
      - stash in [none, float32]

  - match: y = Softmax(x, **_)
    opset: ">=13"
    source: op list
    where: [*types, *rank, *filled]

  - match: y = Softmax(x, **_)
    opset: "<13"
    source: softmax_op_builder.cc
    where: [*types, *rank, *filled, static(x.shape)]

  - match: y = Reshape(x, target, **_)
    source: op list; reshape_op_builder.cc
    where:
      - *types
      - const(target)
      - static(x.shape)
      - *rank
      - *filled
      - {limit: x.rank > 0 and y.rank > 0, why: It takes and gives no scalar.}

  - match: y = Shape(x, **_)
    source: op list; shape_op_builder.cc
    where:
      - x.dtype in [float32, float16, int32, int64]
      - *rank
      - *filled

  - match: y = Concat(x, *others, **_)
    source: op list; concat_op_builder.cc
    where:
      - *types
      - *rank
      - len(others) > 0
      - {limit: "not any(is_empty(v) for v in [x, *others])", source: helper.cc}

  - match: y = Slice(x, *bounds)
    opset: ">=10"
    source: op list; slice_op_builder.cc
    where:
      - *types
      - const(*bounds)
      - static(x.shape)
      - *rank
      - *filled

  - match: y, *others = Split(x, sizes?, axis=axis, **_)
    opset: ">=13"
    source: op list; split_op_builder.cc
    where:
      - *types
      - const(sizes)
      - *rank
      - &parts len(others) > 0 and not any(is_empty(v) for v in [y, *others])
      - static(x.shape[axis])

  - match: y, *others = Split(x, axis=axis, **_)
    opset: "<13"
    source: split_op_builder.cc
    where:
      - onnxruntime >= "1.27"
      - *types
      - *rank
      - *parts
      - static(x.shape[axis])

  - match: y = Gather(x, indices, **_)
    source: gather_op_builder.cc
    where:
      - *types
      - *rank
      - *filled
      - limit: indices.rank > 0 or (onnxruntime >= "1.27" and static(x.shape) and x.rank <= 4)
        why: A scalar index needs a newer runtime, and data of a fixed shape.

  - match: y = GatherND(x, indices, batch_dims=batches)
    source: op list; gather_nd_op_builder.cc
    where:
      - onnxruntime >= "1.27"
      - *types
      - *rank
      - *filled
      - const(indices) and batches == 0
      - static(x.shape[:indices.shape[-1]])

  - match: y = Tile(x, _)
    source: op list; tile_op_builder.cc
    where:
      - onnxruntime >= "1.27"
      - x.dtype in [float32, float16, int32, int64, bool]
      - *rank
      - *filled

  - match: y = Pad(x, pads=pads, constant_value=_, axes=axes, mode=mode)
    opset: ">=11"
    source: pad_op_builder.cc
    where:
      - onnxruntime >= "1.26"
      - *floats
      - *rank
      - *filled
      - mode in ["constant", "reflect"]
      - min(pads) >= 0
      - limit: >
          mode == "constant" or
          all(max(pads[i::len(axes)]) == 0 or axis >= x.rank - 2 for i, axis in enumerate(axes))
        why: Only the last two axes can be reflected.

  - match: y = GridSample(x, _, mode=mode, padding_mode=padding, align_corners=aligned)
    source: op list
    where:
      - *types
      - x.rank == 4
      - *filled
      - mode in ["linear", "bilinear"]
      - padding != "reflection" or aligned == 1

  - match: |
      y = Resize(x, *operands, mode=mode, coordinate_transformation_mode=mapping, nearest_mode=rounding,
                 antialias=smooths, exclude_outside=excludes, keep_aspect_ratio_policy=policy, **_)
    opset: ">=11"
    source: resize_op_builder.cc
    where:
      - *types
      - 3 <= x.rank <= 5
      - *filled
      - const(*operands)
      - smooths == 0 and excludes == 0 and policy == "stretch"
      - y.shape[:-2] == x.shape[:-2] and static(x.shape[-2:], y.shape[-2:])
      - are_multiples(y.shape[-2:], x.shape[-2:]) or are_multiples(x.shape[-2:], y.shape[-2:])
      - mode in ["nearest", "linear"]
      - mode != "nearest" or (mapping == "asymmetric" and rounding == "floor")
      - limit: mode != "linear" or mapping in ["half_pixel", "pytorch_half_pixel", "align_corners"]
        confirmed: false
