# Nothing here was tried on a DLA. The limits come from these, and `confirmed: false` marks one that
# none of the first three states:
#
#   TensorRT guide   "DLA Supported Layers and Restrictions", in TensorRT's documentation
#   NvInfer.h        its comments on the DLA, in TensorRT 10.7, or in 11.1 where that is said
#   DLA operators    operators/README.md in NVIDIA/Deep-Learning-Accelerator-SW at ea61780e
#   8.x guide        a translation of the DLA chapter of an older TensorRT guide
version: 1
target: dla
why: Lowers a model to what the DLA of a Jetson Orin runs through TensorRT.
extends: default
# The DLA has no way to pick elements but a product with 0 and 1.
fidelity: finite
set: {fuse_ops: true, keep_idioms: false}
enable: [explicit-pads, rotation-.*]
disable:
  # These make ops that the DLA lacks,
  - log-softmax|mish|layer-norm|rms-norm|lp-norm.*|attention|rotary-embedding
  - swiglu|geglu|log1p|expm1
  # and this more channels than it has.
  - sibling-matmuls

stages:
  - name: opset
    # What is supported below does not allow for the later forms of Gemm and other ops.
    passes: [{limit-opset: {newest: 27}}]
  # Whatever changes ranks comes before the lift.
  - name: decompose
    rules:
      - builtin:lowering/recurrent.yaml
      - builtin:lowering/attention.yaml
      - builtin:lowering/einsum.yaml
      - builtin:lowering/logic.yaml
      - builtin:lowering/where.yaml
      - builtin:lowering/padding.yaml
      - builtin:dla/gemm.yaml
      - builtin:common/noop.yaml
      - builtin:common/cast.yaml
      - builtin:common/respell.yaml
      - builtin:common/reshape.yaml
      - builtin:common/transpose.yaml
    except: [nan-guard-from-mask]
    passes: [fold-constants, cse, prune]
  - name: reduce-rank
    rules: ["builtin:dla/shuffles.yaml", "builtin:lowering/rank-reduction.yaml"]
    passes: [fold-constants, prune]
  - name: lift
    rules: ["builtin:dla/matmul.yaml", "builtin:dla/gather.yaml", "builtin:dla/rank.yaml"]
  - name: reconstruct
    rules:
      - builtin:lowering/activations.yaml
      - builtin:lowering/arithmetic.yaml
      - builtin:lowering/clamp.yaml
      - builtin:lowering/convolution.yaml
      - builtin:lowering/indexing.yaml
      - builtin:lowering/layout.yaml
      - builtin:lowering/operators.yaml
      - builtin:lowering/pools.yaml
      - builtin:dla/pools.yaml
      - builtin:dla/resize.yaml
      - builtin:dla/strides.yaml
    # What these make is no more likely to run than what they replace.
    except:
      - reciprocal-as-div|sqrt-as-pow|pow-as-sqrt|sub-as-add|extreme-by-pairs
      - mod-.*|floor-and-ceil-mirrored|round-as-floor|sign-as-clips
  # Adapters and Transposes cancel, and Convs take in the scales and biases around them.
  - name: settle
    rules:
      - builtin:common/noop.yaml
      - builtin:common/reshape.yaml
      - builtin:common/transpose.yaml
      - builtin:common/transpose-regions.yaml
      - builtin:common/transpose-sinking.yaml
      - builtin:common/conv.yaml
      - builtin:common/algebra.yaml
      - builtin:dla/adapters.yaml
    # These would leave rank 4 again, or undo a lowering.
    except: &undoing
      - reshape-across-elementwise|reduce-keepdims|pad-between-squeezes
      - (split-axis|squeeze)-before-transpose|depth-to-space|conv-chain
    passes: [fold-constants, cse, prune]
  # Only now is it known along which axes things lie.
  - name: channels
    rules:
      - builtin:dla/channels.yaml
      - builtin:dla/adapters.yaml
      - builtin:common/noop.yaml
      - builtin:common/reshape.yaml
      - builtin:common/transpose.yaml
    except: *undoing
    passes: [fold-constants, cse, prune]
  - include: dla-cleanup

use: builtin:dla/channels.yaml

parameters:
  tensorrt:
    type: version
    default: "10.7"
    why: The release of TensorRT that is to build the model.

ops:
  Activation: [Relu, Sigmoid, Tanh, LeakyRelu]
  Comparison: [Equal, Greater, Less]
  Pool: [AveragePool, MaxPool]

functions:
  fits(v): v.shape[0] <= 4096 and max(v.shape[1:]) <= max_size and min(v.shape) >= 1
  # All the axes before the last three. A matrix has one row for each item.
  batch_of(v): prod(v.shape[:max(v.rank - 3, 1)]) if v.rank > 1 else 1
  ceiling(a, b): (a + b - 1) // b
  # Of 32 KiB each, at 2 bytes an element.
  buffer_banks(x, kernel, gaps): |
    weights = ceiling(x.shape[1] * prod(kernel) * 2, 32768)
    row = ceiling(ceiling(x.shape[1] * 2, 32) * x.shape[3], 4)
    weights + ceiling(row * ((kernel[0] - 1) * gaps[0] + 1), 256)
  # The most that `auto_pad` adds on one side.
  widest_pads(kernel, gaps): "[ceiling((k - 1) * gap, 2) for k, gap in zip(kernel, gaps)] * 2"
  suits_conv_transpose(sizes): max(sizes) <= 32 or (min(sizes) == 1 and max(sizes) in [64, 96, 128])
  are_whole(scales, most): >
    scales[:2] == [1, 1] and all(scale in range(1, most + 1) for scale in scales)

supports:
  # Ops with at most one limit of their own.
  - for:
      - {op: "Activation(x, **_)", limit: true, source: TensorRT guide}
      - {op: Abs(x), limit: true, source: DLA operators}
      - {op: GlobalMaxPool(x), limit: tensorrt >= "8.6.12", source: DLA operators}
      - {op: "PRelu(x, slope)", limit: const(slope), source: TensorRT guide; NvInfer.h 11.1}
      - {op: "LRN(x, size=size, **_)", limit: "size in [3, 5, 7, 9]", source: TensorRT guide}
      - {op: 'Upsample(x, scales=s, mode="nearest")', limit: "are_whole(s, 32)", source: NvInfer.h}
      - op: BatchNormalization(x, *parameters, epsilon=_, momentum=_)
        limit: const(*parameters)
        source: DLA operators
    match: y = $op
    source: $source
    where:
      # These hold for every layer.
      - &types
        limit: x.dtype in [float16, float32]
        why: The DLA computes in float16, for which a float32 model can be built.
        source: TensorRT guide, general restrictions
      - &rank
        limit: x.rank == 4
        why: Layers need two spatial axes. Some may take more than one axis of batch.
        source: TensorRT guide, summary of the layers
        confirmed: false
      - $limit
      - &static
        limit: static(x.shape, y.shape)
        source: TensorRT guide, general restrictions
      - &sizes
        limit: fits(x) and fits(y)
        source: TensorRT guide, general restrictions

  - match: |
      y = Conv(x, w, b?, kernel_shape=kernel, strides=strides, dilations=gaps, pads=given,
               auto_pad=mode, group=_)
    source: TensorRT guide; NvInfer.h
    let:
      pads: given if mode in ["NOTSET", "VALID"] else widest_pads(kernel, gaps)
    where:
      - *types
      - x.rank == 4
      - const(w, b)
      - max(kernel) <= 32
      - max(strides) <= 8
      - max(gaps) <= 32
      - limit: are_below(pads, kernel + kernel)
        why: Padding must be smaller than the kernel.
      - *static
      - *sizes
      - limit: buffer_banks(x, kernel, gaps) <= 16
        why: A kernel and the rows that it reads must fit the convolution buffer.
        source: 8.x guide
        confirmed: false

  - match: y = MatMul(x, w) | Gemm(x, w, _?, **_)
    why: It runs as a 1x1 Conv.
    source: DLA operators
    where:
      - *types
      - const(w)
      - *static
      - limit: max(x.shape + y.shape) <= max_size
        source: TensorRT guide, general restrictions
      - limit: batch_of(y) <= 4096
        source: TensorRT guide, general restrictions
      - limit: batch_of(x) == batch_of(y)
        why: &one_batch The layers of one partition must have the same batch.
        source: TensorRT guide, general restrictions

  - match: |
      y = ConvTranspose(x, w, b?, kernel_shape=kernel, strides=strides, dilations=gaps, pads=pads,
                        group=groups, output_padding=extra, auto_pad=_)
    source: TensorRT guide; NvInfer.h
    where:
      - *types
      - x.rank == 4
      - max(pads) == 0
      - groups == 1
      - max(gaps) == 1
      - suits_conv_transpose(kernel) and suits_conv_transpose(strides)
      - const(w, b)
      - limit: max(extra) == 0
        confirmed: false
      - limit: not any(rows == columns and 23 <= rows <= 32 for rows, columns in [kernel, strides])
        source: 8.x guide
        confirmed: false
      - *static
      - *sizes

  # An average may count its padding or not. That the DLA can do both is unconfirmed.
  - match: |
      y = Pool(x, kernel_shape=kernel, strides=strides, pads=pads, dilations=gaps, auto_pad=mode,
               ceil_mode=rounds_up, **_)
    source: NvInfer.h
    where:
      - *types
      - x.rank == 4
      - max(kernel) <= 8
      - max(strides) <= 16
      - mode != "NOTSET" or max(pads) <= 7
      - limit: max(gaps) == 1
        confirmed: false
      - limit: rounds_up == 0
        confirmed: false
      - *static
      - *sizes

  - match: y = Clip(x, min=low, max=high)
    why: It runs as a clipped Relu.
    source: TensorRT guide
    where:
      - *types
      - limit: low == 0
        confirmed: false
      - limit: 1 <= high <= 127
        source: 8.x guide
        confirmed: false
      - *rank
      - *static
      - *sizes

  - match: Div(_, _) | Pow(_, _) | Sin(_) | Cos(_)
    why: >
      The sources disagree. The guide's summary lists Div and Pow, and DLA operators lists Div, Sin
      and Cos, but NvInfer.h, in 10.7 and 11.1, rules out all four.
    source: NvInfer.h
    confirmed: false
    where: "false"

  # DLA operators lacks Min, which the other two have.
  - match: y = Elementwise(x, *others)
    source: TensorRT guide; NvInfer.h; DLA operators
    let:
      computed: "[v for v in [x] + others if not const(v)]"
    where:
      - *types
      - limit: y.rank == 4 and all(v.rank == 4 for v in computed)
        why: Layers need two spatial axes. Some may take more than one axis of batch.
        source: TensorRT guide, summary of the layers
        confirmed: false
      - *static
      - limit: fits(y)
        source: TensorRT guide, general restrictions
      - limit: all(v.shape[0] == y.shape[0] for v in computed)
        why: *one_batch
        source: TensorRT guide, general restrictions
      - limit: all(broadcasts_natively(v, y) for v in computed)
        why: A computed operand must be NCHW, NC11 or N111.
        confirmed: false

  - match: |
      y = Comparison(x, _)
      casts = users(y, Cast(y, to=float16 | float32 | int8, **_))
      y
    source: TensorRT guide; DLA operators
    where:
      - x.dtype == int8
      - made_by(y) == "Equal" or tensorrt >= "8.6.12"
      - limit: len(casts) == use_count(y)
        why: The result must be cast at once.
      - *rank
      - *static
      - *sizes

  - match: y = Cast(Comparison(x, _), to=float16 | float32 | int8, **_)
    why: A Cast runs only as the end of a comparison.
    source: TensorRT guide
    where: [x.dtype == int8, *rank, *static, *sizes]

  - match: y = Concat(x, *others, axis=axis)
    source: TensorRT guide; NvInfer.h
    where: [*types, *rank, axis == 1, len(others) > 0, *static, *sizes]

  - match: y = Slice(x, starts=_, ends=_, axes=_, steps=steps)
    source: NvInfer.h
    where:
      - *types
      - x.rank == 4
      - all(step == 1 for step in steps)
      - *static
      - limit: x.shape[0] == y.shape[0]
        why: The batch cannot be cut.
      - *sizes

  - match: y, *_ = Split(x, axis=axis, split=_, **_)
    why: It runs as Slices.
    source: NvInfer.h
    where: [*types, x.rank == 4, axis != 0, *static, *sizes]

  - match: y = Reshape(x, _, **_)
    source: DLA operators
    where:
      - *types
      - limit: x.rank == y.rank == 4
        confirmed: false
      - *static
      - limit: x.shape[0] == y.shape[0]
        why: *one_batch
        source: TensorRT guide, general restrictions
      - *sizes

  - match: y = Transpose(x, perm=perm)
    source: DLA operators
    where:
      - *types
      - limit: x.rank == 4
        confirmed: false
      - limit: perm[0] == 0
        why: The batch must stay as it is.
        confirmed: false
      - *static
      - *sizes

  - match: |
      y = Resize(x, scales=scales, sizes=_, mode=mode, nearest_mode=rounding,
                 coordinate_transformation_mode=way, cubic_coeff_a=_)
    source: NvInfer.h
    where:
      - *types
      - x.rank == 4
      - limit: scales is not none
        source: NvInfer.h 11.1
      - mode in ["nearest", "linear"]
      - are_whole(scales, 32 if mode == "nearest" else 4)
      - limit: >
          way == "half_pixel" if mode == "linear"
          else [way, rounding] in [["asymmetric", "floor"], ["half_pixel", "round_prefer_floor"],
                                   ["half_pixel", "round_prefer_ceil"]]
        source: NvInfer.h 11.1
      - *static
      - *sizes

  - match: y = Softmax(x, axis=axis)
    opset: ">=13"
    why: Along more than 1024 elements, the other sizes but the batch must be 1.
    source: NvInfer.h
    where:
      - *types
      - *rank
      - axis > 0
      - *static
      - &length x.shape[axis] <= 1024 or prod(x.shape[1:]) == x.shape[axis]
      - *sizes

  - match: y = Softmax(x, axis=axis)
    opset: "<13"
    source: NvInfer.h
    where:
      - *types
      - *rank
      - axis > 0
      - *static
      - limit: prod(x.shape[axis:]) == x.shape[axis]
        why: It takes all the axes from `axis` on together, and the DLA only one.
      - *length
      - *sizes

  - match: Shape(x, **_)
    why: It is resolved when the engine is built.
    source: DLA operators
    where: static(x.shape)

  - match: y = ConstantOfShape(_, **_)
    why: It is resolved when the engine is built.
    source: DLA operators
    where: static(y.shape)
