# A source is a file of sonos/tract at 38b383fb, or "tried", for a small model in tests/runtimes/
# that was run in the package tract 0.23.9. Of the older releases, only 0.22.4 was tried.
version: 1
target: tract
why: Lowers a model to what tract runs correctly, with its sizes open or fixed.
extends: default
adapters: false

use: builtin:tract/importer.yaml
parameters:
  tract: {type: version, default: "0.23", why: The oldest release of tract that is to run the model.}

enable: [grouped-heads-as-rows]
disable:
  # tract refuses a declared size that it would have written in another way.
  - infer-shapes
  # These would have to be written out again.
  - swiglu|geglu|log1p|expm1

stages:
  - name: opset
    # CastLike came with 15.
    # What is supported below has been tried with no later opset than 27.
    passes: [{limit-opset: {oldest: 15, newest: 27}}]
  - name: lower
    rules:
      - builtin:tract/importer.yaml
      - builtin:lowering/activations.yaml
      - builtin:lowering/arithmetic.yaml
      - builtin:lowering/attention.yaml
      - builtin:lowering/broadcasts.yaml
      - builtin:lowering/comparisons.yaml
      - builtin:lowering/composites.yaml
      - builtin:lowering/contractions.yaml
      - builtin:lowering/detours.yaml
      - builtin:lowering/directions.yaml
      - builtin:lowering/einsum.yaml
      - builtin:lowering/elementwise.yaml
      - builtin:lowering/gathers.yaml
      - builtin:lowering/images.yaml
      - builtin:lowering/layout.yaml
      - builtin:lowering/norms.yaml
      - builtin:lowering/operands.yaml
      - builtin:lowering/padding.yaml
      - builtin:lowering/quantization.yaml
      - builtin:lowering/reshapes.yaml
      - builtin:lowering/sampling.yaml
      - builtin:lowering/slices.yaml
      - builtin:lowering/transformers.yaml
      - builtin:lowering/written-out.yaml
    # What these make is no more likely to run than what they replace.
    except:
      - activation-written-out|log-softmax-as-softplus|.*-of-one-rank|vector-as-row|matmul-of-whole-stack
      - comparison-mirrored|expand-as-.*|gather-by-vector|.*-1d-as-2d|reshape-without-allowzero
      - last-state-from-all|recurrent-zeros-written-out|softmax-on-last-axis|pad-as-(concat|copies)
    passes: [fold-constants, cse, prune]

ops:
  Other: [BatchNormalization, CastLike, Ceil, Clip, Concat, DepthToSpace, Dropout, Erf, EyeLike, Floor, GatherElements,
          Gelu, GridSample, Hardmax, IsInf, IsNaN, MeanVarianceNormalization, Mish, NonMaxSuppression,
          NonZero, Not, PRelu, Round, ScatterElements, Shrink, Softmax, Softsign, Trilu, Where, Xor,
          ArgExtreme, Bitwise, Variadic, GlobalPool]
  Quantized: [ConvInteger, DynamicQuantizeLinear, MatMulInteger, QLinearConv, QLinearMatMul, BitShift]
  Layer: [LayerNormalization, GroupNormalization, RMSNormalization, RotaryEmbedding, Swish, TopK, DFT]
  # These came with 0.23, or were wrong before.
  New: [Attention, DFT, Gelu, GridSample, GroupNormalization, InstanceNormalization, LpNormalization,
        MeanVarianceNormalization, Mish, RMSNormalization, RotaryEmbedding, Swish]
  Random: [RandomNormal, RandomNormalLike, RandomUniform, RandomUniformLike, Multinomial]

functions:
  # tract works out every size as it loads the model.
  is_sized(y): from_shapes(y.shape)

supports:
  - for:
      - {op: "Plain(*_, **_)", limit: true}
      - {op: "Other(*_, **_)", limit: true}
      - {op: "Quantized(*_, **_)", limit: true}
      - {op: "Layer(*_, **_)", limit: true}
      - {op: "Random(*_, **_)", limit: true}
      - {op: "Pool(_, **_)", limit: true}
      - {op: "Equal(x, _)", limit: "not provable(x.dtype == bool)"}
      - {op: "Pow(x, _)", limit: not provable(is_integer(x.dtype))}
      - {op: "Celu(_, alpha=alpha)", limit: alpha == 1}
      - {op: "Reduce(x, axes?, **_)", limit: is_known(axes) and not provable(x.dtype == bool)}
      - {op: "Squeeze(_, axes?, **_) | Unsqueeze(_, axes?, **_)", limit: is_known(axes)}
      - {op: "CumSum(_, axis, **_)", limit: is_known(axis)}
      - {op: "OneHot(_, depth, values, **_)", limit: is_known(depth) and const(values)}
      - {op: "Split(_, sizes?, **_)", limit: is_sized(y)}
      - {op: "Expand(_, _) | Tile(_, _) | ConstantOfShape(_, **_)", limit: is_sized(y)}
      - {op: "Range(_, _, step)", limit: static(y.shape) or not provable(number(step) < 0)}
      - {op: "GatherND(_, indices, **_) | ScatterND(_, indices, _, **_)", limit: not has_negative(indices)}
      - {op: "ConvTranspose(*_, output_shape=shape, **_)", limit: shape is none}
      - {op: "STFT(x, *_, **_)", limit: x.rank == 3}
      - {op: "QuantizeLinear(_, *steps, **_) | DequantizeLinear(_, *steps, **_)", limit: const(*steps)}
      - {op: "Attention(_, _, _, _?, softcap=cap, **_)", limit: cap == 0}
    match: y, *_ = $op
    source: onnx/src/ops/; tried
    where:
      - $limit
      - tract >= "0.23" or y is not New(*_, **_)

  - for:
      - {op: MatMul(*xs), limit: "not provable(y.dtype == int64 or xs[0].rank == xs[1].rank == 1)"}
      - {op: "Einsum(*xs, equation=equation)", limit: '"->" in equation or "." not in equation'}
      - {op: "Gemm(*xs, **_) | Conv(*xs, **_)", limit: true}
    match: y = $op
    source: core/src/ops/einsum/mod.rs; tried
    where:
      - $limit
      - limit: not any(loses_copies(x, xs, y) for x in xs[:2])
        why: tract drops an Expand before a product, and the result then lacks those copies.

  - {match: "*_ = Scan(*_, **_)", opset: ">=9", source: tried}

  - match: y = Cast(x, **_) | Shape(x, **_) | Size(x)
    source: onnx/src/ops/cast.rs
    where:
      - limit: not provable(is_output(y) and y.dtype == int64)
        why: The result is symbolic numbers, which tract does not hand out.

  - match: y = Product(x, other, **_)
    source: core/src/ops/math/mod.rs; tried
    where:
      - limit: not meets_size(x, other) and not (made_by(y) == "Mul" and meets_size(other, x))
        why: tract takes a symbolic size for a constant, and asks for its value too early.
      - x != other or not provable(x.dtype == int64)

  - match: y = Reshape(_, target, **_)
    source: hir/src/ops/array/reshape.rs
    where:
      - is_sized(y)
      - limit: >
          static(target.value)
          or target is not Concat(*_, Cast(Moving?(Cast(_, to=int32, **_), *_, **_), **_), *_, **_)
        why: A size that has been an int32 is no longer known.

  - match: Flatten(x, **_)
    source: hir/src/ops/array/flatten.rs
    where: len([size for size in x.shape if not static(size)]) <= 1

  - match: y = Slice(x, _?, ends?, axes=axes, steps=steps, **_)
    source: tried
    where:
      - is_sized(y)
      - all(step == 1 or static(x.shape[axis]) for axis, step in zip(axes, steps))
      - limit: x is not regrouped() or all(step == 1 for step in steps)
        why: tract moves the step before the Reshape, where that axis may not be.
      - limit: >
          ends is not Reshaping?(Cast(_, **_), *_, **_) or not provable(max(ends.value) >= 2 ** 62)
          or all(static(x.shape[axis]) for axis in axes)
        why: Behind a Cast, the largest end is taken for -1.

  - match: Pad(_, pads_from(given), fill?, _?, mode=mode) | Pad(_, pads=pads, constant_value=_, axes=_, mode=mode)
    source: onnx/src/ops/array/pad.rs
    where:
      - >
        not (from_inputs(given.value) and not static(given.value)) if given
        else static(pads) and min(pads) >= 0
      - mode != "wrap" and is_known(fill)

  - match: y = Resize(x, _?, scales?, sizes?, mode=mode, coordinate_transformation_mode=mapping, **_)
    source: onnx/src/ops/resize.rs; tried
    where:
      - tract >= "0.23" or (mode == "nearest" and mapping == "asymmetric")
      - >
        static(x.shape, y.shape) if sizes
        else all(static(size) or scale % 1 == 0 for size, scale in zip(x.shape, scales.value))

  - match: y = Ordering(_, _)
    source: core/src/optim/uniform_mask.rs; tried
    where:
      - limit: y is not mask_of_positions()
        why: tract folds such a mask into the wrong shape, at times silently.

  - match: Softplus(x)
    why: Its exponential overflows beyond 88.
    source: tried
    where: x is Min(_, 80)

  - match: LogSoftmax(_, **_)
    why: It is the logarithm of a Softmax, and so minus infinity where that underflows.
    source: tried
    where: "false"

  - match: |
      *_ = Recurrent(x, w, r, _?, none, h?, c?, direction=direction, activations=names,
                     hidden_size=_, linear_before_reset=_)
    source: onnx/src/ops/rec/common.rs; tried
    where:
      - direction != "reverse" and has_usual_activations(names, w, r)
      - h is not none or static(x.shape[1])
      - limit: w.shape[1] != 4 * r.shape[2] or provable(x.shape[1] == 1) or not are_one_tensor(h, c)
        why: tract makes one tensor of two equal states, and then fails on a batch of several.

  - match: "*outputs = If(_, **_)"
    source: tried
    where:
      - limit: all(y is none or static(y.rank) for y in outputs)
        why: Both branches must give the same shapes.
