# Each limit was found by converting small models with pnnx 20261020, and running them in that
# release of ncnn, on x86-64 and in float32. A source also names the file that has the cause, in
# tools/pnnx/src/ or src/layer/ of Tencent/ncnn at a4d2ea1d.
version: 1
target: ncnn
why: Lowers a model of fixed shapes to what pnnx converts, and ncnn then runs correctly.
extends: default
adapters: false

use: ["builtin:ncnn/release.yaml", "builtin:lowering/quantization.yaml"]

enable: [explicit-pads, large-constant-folded]
disable:
  # pnnx takes SpaceToDepth for PyTorch's op, which has another order of channels.
  - .*space-to-depth
  # These would have to be written out again.
  - swiglu|geglu|log1p|expm1

stages:
  - name: opset
    # From 18, pnnx misreads the axes of a reduction.
    passes: [{limit-opset: {oldest: 13, newest: 17}}]
  # These need the steps of a mask, of positions and of quantization as the exporter wrote them.
  - name: integers
    rules:
      - builtin:ncnn/masks.yaml
      - builtin:ncnn/embeddings.yaml
      - builtin:lowering/constants.yaml
      - builtin:lowering/integers.yaml
      - builtin:lowering/quantization.yaml
    except: [cast-as-(table|lookup)|integer-arithmetic-as-floats|gather-as-matmul|.*-written-out]
    passes: [fold-constants, prune]
  - name: lower
    rules:
      - builtin:ncnn/*.yaml
      - builtin:lowering/activations.yaml
      - builtin:lowering/arithmetic.yaml
      - builtin:lowering/attention.yaml
      - builtin:lowering/attributes.yaml
      - builtin:lowering/bools.yaml
      - builtin:lowering/broadcasts.yaml
      - builtin:lowering/clamp.yaml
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
      - builtin:lowering/integers.yaml
      - builtin:lowering/layout.yaml
      - builtin:lowering/logic.yaml
      - builtin:lowering/masks.yaml
      - builtin:lowering/norms.yaml
      - builtin:lowering/operands.yaml
      - builtin:lowering/operators.yaml
      - builtin:lowering/padding.yaml
      - builtin:lowering/quantization.yaml
      - builtin:lowering/rank-reduction.yaml
      - builtin:lowering/recurrent.yaml
      - builtin:lowering/reductions.yaml
      - builtin:lowering/reshapes.yaml
      - builtin:lowering/sampling.yaml
      - builtin:lowering/scatters.yaml
      - builtin:lowering/signals.yaml
      - builtin:lowering/slices.yaml
      - builtin:lowering/transformers.yaml
      - builtin:lowering/where.yaml
      - builtin:lowering/windows.yaml
      - builtin:lowering/written-out.yaml
    # What these make is no more likely to run than what they replace, or is slower.
    except:
      - (abs|min|relu)-as-max|sqrt-as-pow|gelu-as-tanh|erf-as-tanh|sigmoid-and-tanh-exchanged
      - sub-as-add|div-as-mul|neg-as-mul|floor-and-ceil-mirrored|round-as-floor|sign-as-clips
      - log-softmax-as-softplus|ceil-mode-as-pads|(vector|indices)-as-row|matmul-of-whole-stack
      - expand-as-.*|gather-by-vector|(conv|pool|resize)-1d-as-2d|reduce-(sum|mean)-as-.*
      - integer-(extreme-as-where|clip-as-min-max)|cast-as-lookup|channel-shuffle-idiom
    passes: [fold-constants, cse, prune]
  - name: tidy
    rules: ["builtin:ncnn/idioms.yaml", "builtin:common/reshape.yaml"]
    except: [reshape-(as-unsqueeze|across-elementwise)|reduce-keepdims|pad-between-squeezes|.*-chain-.*|recurrent-idiom]
    passes: [fold-constants, cse, prune]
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
    - Reciprocal
    - Relu
    - Round
    - Sigmoid
    - Sign
    - Sin
    - Sinh
    - Sqrt
    - Tan
    - Tanh
  Arithmetic: [Add, Sub, Mul, Div, Max, Min, Sum, Pow, Mod]
  Reduction: [ReduceSum, ReduceMean, ReduceProd, ReduceL1, ReduceL2, ReduceLogSumExp]
  Extreme: [ReduceMax, ReduceMin]
  Pool: [MaxPool, AveragePool]
  GlobalPool: [GlobalAveragePool, GlobalMaxPool]
  # pnnx computes these as it converts a model, where no input's values matter to them.
  Foldable: [Moving, Unary, Broadcasting, CastLike, Concat, ConstantOfShape, Identity, MatMul, Range,
             Shape, Size]

functions:
  are_all(items, value): all(item == value for item in items)
  is_symmetric(pads): pads[:len(pads) // 2] == pads[len(pads) // 2:]

supports:
  - match: y = Foldable(*_, **_)
    source: pass_onnx/fold_constants.cpp
    why: Otherwise ncnn has no layer for it. It has no Cast, no comparison and no Where.
    where: from_constants(y)

  - {match: quantized_matrix(), source: pass_onnx/fold_constants.cpp}

  - match: y = Cast(x, **_)
    source: pass_onnx/eliminate_noop.cpp
    where: x.dtype == y.dtype == float32

  - match: CastLike(x, _, **_) | Expand(CastLike(x, _, **_), shape)
    source: tried
    why: pnnx takes only the type from the second operand.
    where: from_constants(x, shape)

  - for:
      - {op: "Activation(x, **_)", limit: true, source: pass_ncnn/expand_expression.cpp}
      - {op: Softplus(x), limit: "x is Min(_, 80)", source: softplus.cpp}
      - {op: Selu(x), limit: true, source: pass_level2/F_selu.cpp}
      - op: Identity(x) | Dropout(x, *_, **_)
        limit: not is_input(x)
        source: pass_onnx/eliminate_noop.cpp
      - op: Clip(x, min=low, max=high)
        limit: -inf < low and high < inf
        source: pass_ncnn/torch_clamp.cpp
      - op: PRelu(x, slope)
        limit: >
          from_constants(slope)
          and (prod(slope.shape) == 1 or prod(slope.shape) == padded(slope.shape, x.rank)[1])
        source: prelu.cpp
      - op: Transpose(x, **_)
        limit: has_attribute(y, "perm")
        source: pass_level2/Tensor_permute.cpp
      - op: DepthToSpace(x, blocksize=_, mode=mode)
        limit: mode == "CRD"
        source: pass_level2/F_pixel_shuffle.cpp
      - {op: GlobalPool(x), limit: x.rank > 2, source: pass_level2/F_adaptive_avg_pool1d.cpp}
      - {op: "LRN(x, **_)", limit: x.rank == 4, source: pass_level2/F_local_response_norm.cpp}
      - op: GridSample(x, grid, mode=mode, padding_mode=padding, **_)
        limit: >
          not has_batch(grid, x) and not from_constants(x) and mode != "nearest"
          and padding != "reflection"
        source: pass_level2/F_grid_sample.cpp
      - op: BatchNormalization(x, *weights, **_) | GroupNormalization(x, *weights, **_)
        limit: from_constants(*weights) and (x.rank > 2 or x.shape[0] == 1)
        source: pass_level5/fuse_static_batchnorm.cpp
      - op: InstanceNormalization(x, *weights, **_)
        limit: from_constants(*weights) and x.rank == 4
        source: pass_ncnn/nn_InstanceNorm2d.cpp
      - op: LayerNormalization(x, scale, bias, axis=-1, **_)
        limit: from_constants(scale, bias) and scale.shape == bias.shape == x.shape[-1:]
        source: pass_level2/F_layer_norm.cpp
      - op: RMSNormalization(x, scale, axis=-1, **_)
        limit: from_constants(scale) and scale.shape == x.shape[-1:]
        source: pass_level2/F_rms_norm.cpp
      - op: Gemm(x, w, bias?, transB=_)
        limit: from_constants(w, bias) and prod(w.shape) > 1 and (bias is none or bias.shape == y.shape[1:])
        source: pass_level2/F_linear.cpp
    match: y = $op
    source: $source
    where:
      # These four hold for nearly every op.
      - &release
        limit: ncnn >= "20261020"
        why: No older release was tried.
        confirmed: false
      - &pinned
        limit: is_full(y)
        why: pnnx converts a model for one shape of each input. Fix those with --shape.
      - &floats
        limit: y.dtype == float32
        why: ncnn has no tensor of integers or bools.
      - &rank
        limit: x.rank <= 4 and y.rank <= 4
        source: pass_ncnn/Tensor_reshape.cpp
      - $limit

  - match: |
      y = Softplus(x)
      saturated = Tanh(y)
      y
    source: softplus.cpp
    why: It overflows from 89 on, which does no harm only before a Tanh.
    where: [*release, *pinned, *floats, *rank, use_count(y) == 1]

  - match: LogSoftmax(_, **_)
    source: pass_ncnn/F_log_softmax.cpp
    why: It takes the logarithm of a Softmax, which underflows.
    where: "false"

  - match: y = Arithmetic(x, other, **_)
    source: pass_ncnn/expand_expression.cpp
    where:
      - *release
      - *pinned
      - *floats
      - *rank
      - not is_infinite(x) and not is_infinite(other)
      - limit: y is not misfused()
        why: pnnx makes one layer of it and the nodes before it, which ncnn lacks or gets wrong.
        source: pass_level2/F_softsign.cpp, F_layer_norm.cpp
      - limit: y is not broadcast_mask(_, _)
        why: pnnx makes one layer of an attention, which needs a row of the mask for each query.
        source: pass_level5/fuse_scaled_dot_product_attention.cpp; sdpa.cpp
      - limit: is_single(x) or is_single(other) or not any(crosses_batch(v, y) for v in [x, other])
        why: The operands may have their batch on different axes.
      - &same-rank
        limit: all(from_constants(v) or v.rank == y.rank for v in [x, other])
        why: pnnx takes the same axis of each computed operand for the batch.
        source: pass_ncnn/solve_batch_index.cpp
      - limit: not has_batch(x, y) and not has_batch(other, y)
        why: A constant has no batch in ncnn.
        source: pass_ncnn/convert_attribute.cpp
      - limit: >
          made_by(y) != "Pow" or (const(x) and min(elements(x)) > 0)
          or (is_single(other) and (number(other) == 2 or number(other) % 1 != 0))
        why: Any power but the square is computed by a logarithm, which a negative number lacks.

  - match: y = MatMul(x, other)
    source: pass_ncnn/solve_batch_index.cpp
    where:
      - *release
      - *pinned
      - *floats
      - *rank
      - min(x.rank, other.rank) > 1 and not is_single(x) and not is_single(other)
      - *same-rank
      - y.shape[0] == 1 or not any(crosses_batch(v, y) for v in [x, other])
      - limit: y.rank == 2 or not (has_batch(x, y) or has_batch(other, y))
        why: A constant has no batch in ncnn.
      - limit: y.rank > 2 or from_constants(other)
        why: The rows of either matrix may be taken for a batch.

  - match: y = Softmax(x, axis=-1)
    opset: "<13"
    source: pass_level2/F_softmax.cpp
    where: [*release, *pinned, *floats, *rank]

  - match: y = Softmax(x, axis=a)
    opset: ">=13"
    source: pass_ncnn/F_softmax.cpp
    where:
      - *release
      - *pinned
      - *floats
      - *rank
      - limit: a > 0 or x.rank == 1
        why: ncnn cannot work along the batch.

  - match: y = Reduction(x, axes=axes, keepdims=_) | Extreme(x, axes=axes, keepdims=_)
    source: pass_level2/torch_mean.cpp, torch_max.cpp
    where:
      - *release
      - *pinned
      - *floats
      - *rank
      - limit: 0 not in axes or x.shape[0] == 1 or x.rank == 1
        why: ncnn cannot work along the batch.
      - limit: has_attribute(y, "axes") or len(axes) > 1 or x.rank == 1
        why: pnnx drops a single axis that is given as an input.
      - y is not Extreme(*_, **_) or (has_attribute(y, "axes") and len(axes) == 1)

  - match: y = Reshape(x, *given, **_) | Flatten(x, **_) | Squeeze(x, *given, **_) | Unsqueeze(x, *given, **_)
    source: pass_ncnn/Tensor_reshape.cpp
    where:
      - *release
      - *pinned
      - &movable
        limit: y.dtype == float32 or y is fed()
        why: ncnn has no tensor of integers or bools, but for the indices of an embedding.
      - *rank
      - y.rank > 0
      - made_by(y) != "Unsqueeze" or y.rank == x.rank + 1

  - match: y = Clip(x, min=low, max=high)
    source: embed.cpp
    why: Small integers pass as they are, and an embedding then clamps them.
    where: [*release, *pinned, y is fed(), low <= 0 < high, not is_output(y)]

  - match: y = Gather(x, ids)
    source: pass_level2/F_embedding.cpp; embed.cpp
    where:
      - *release
      - *pinned
      - *floats
      - from_constants(x) and ids is fed()
      - x.rank == 2 and ids.rank == 2
      - not has_attribute(y, "axis")
      - limit: x.shape[0] > 7
        why: pnnx tries the model with integers that are all 7.
        source: pass_onnx/shape_inference.cpp

  - match: y = Gather(x, row, axis=a)
    source: pass_level2/Tensor_select.cpp
    where:
      - *release
      - *pinned
      - *movable
      - *rank
      - limit: from_constants(row) and row.rank == 0
        why: pnnx takes any constant indices for one.
      - &behind-batch
        limit: not may_be_batch(x, a)
        why: ncnn cannot work along the batch.
        source: pass_ncnn/convert_batch_layout.cpp
      - has_attribute(y, "axis")

  - match: y = Slice(x, starts, ends, axes, steps?)
    source: pass_ncnn/convert_Tensor_slice.cpp
    where:
      - *release
      - *pinned
      - *movable
      - *rank
      - from_constants(starts, ends, axes, steps)
      - limit: not any(may_be_batch(x, a % x.rank) for a in axes.value)
        why: ncnn cannot work along the batch.
      - all(start >= -x.shape[a] for start, a in zip(starts.value, axes.value))
      - >
        steps is none or are_all(steps.value, 1)
        or (steps.value == starts.value == [-1] and ends.value[0] < -2 ** 62)

  - match: y, *others = Split(x, sizes?, axis=a, **_)
    source: pass_ncnn/convert_torch_split.cpp
    where:
      - *release
      - *pinned
      - *floats
      - *rank
      - *behind-batch
      - has_attribute(y, "axis") and all(is_full(part) for part in others)
      - has_attribute(y, "split") or (sizes is not none and from_constants(sizes))

  - match: y = Concat(*xs, axis=a)
    source: pass_ncnn/convert_torch_cat.cpp
    where:
      - *release
      - *pinned
      - *floats
      - y.rank <= 4 and all(is_full(x) for x in xs)
      - limit: not any(may_be_batch(x, a) for x in xs)
        why: ncnn cannot work along the batch.
      - limit: not any(has_batch(x, y) or is_single(x) for x in xs)
        why: A constant has no batch in ncnn, and one of one element is no tensor.

  - match: y = Expand(x, shape)
    source: pass_ncnn/Tensor_expand.cpp
    where:
      - *release
      - *pinned
      - *movable
      - *rank
      - from_constants(shape) and x.rank == y.rank == shape.shape[0]
      - limit: x.shape[0] == y.shape[0] or y.rank == 1
        why: ncnn cannot work along the batch.

  - match: y = Pad(x, pads, fill?, mode=mode, **_) | Pad(x, mode=mode, **_)
    source: pass_level2/F_pad.cpp
    let:
      sides: "[m - n for m, n in zip(y.shape, x.shape)]"
    where:
      - *release
      - *pinned
      - *floats
      - *rank
      - has_attribute(y, "mode") and mode != "wrap"
      - from_constants(fill) and not provable(is_infinite(fill))
      - min(sides) >= 0 and (pads is none or min(pads.value) >= 0)
      - limit: sides[0] == 0 or x.rank == 1
        why: ncnn cannot work along the batch.

  - match: y = Conv(x, w, b?, auto_pad=mode, **_)
    source: pass_level2/F_conv2d.cpp
    where: [*release, *pinned, *floats, mode != "SAME_LOWER", not from_constants(x), "from_constants(w, b) or x.rank == 4"]

  - match: y = ConvTranspose(x, w, b?, pads=p, auto_pad=mode, output_shape=shape, **_)
    source: pass_level2/F_conv_transpose2d.cpp
    where:
      - *release
      - *pinned
      - *floats
      - from_constants(w, b)
      - mode == "NOTSET" and shape is none
      - is_symmetric(p)

  - match: |
      y = Pool(x, kernel_shape=kernel, strides=strides, pads=p, dilations=gaps, auto_pad=mode,
               ceil_mode=rounds_up, count_include_pad=counts, **_)
    source: pass_level2/F_max_pool2d.cpp, F_avg_pool2d.cpp
    where:
      - *release
      - *pinned
      - *floats
      - mode in ["NOTSET", "VALID"] and max(gaps) == 1
      - is_symmetric(p)
      - limit: >
          rounds_up == 0 or (counts != 1 and all(
            (size + 2 * pad - k + stride - 1) // stride + 1 == count
            for size, pad, k, stride, count in zip(x.shape[2:], p[:len(kernel)], kernel, strides, y.shape[2:])))
        why: ncnn keeps a last window that starts in the padding, and counts all of the one before.

  - match: |
      y = Resize(x, _?, scales?, sizes?, mode=mode, coordinate_transformation_mode=mapping,
                 nearest_mode=rounding, cubic_coeff_a=a)
    opset: ">=11"
    source: pass_level2/F_interpolate.cpp
    where:
      - *release
      - *pinned
      - *floats
      - x.rank in [3, 4] and x.shape[:2] == y.shape[:2]
      - has_attribute(y, "mode") and has_attribute(y, "coordinate_transformation_mode")
      - >
        (mapping == "asymmetric" and rounding == "floor") if mode == "nearest"
        else (mapping in ["half_pixel", "align_corners"]
              or (mapping == "pytorch_half_pixel" and min(y.shape[2:]) > 1))
      - mode != "cubic" or (a == -0.75 and x.rank == 4)

  - match: y = Upsample(x, _?, mode="nearest", **_)
    source: pass_level2/F_interpolate.cpp
    where: [*release, *pinned, *floats, x.rank == 4]

  - match: |
      y, *states = Recurrent(x, w, r, b?, none, h?, c?, direction=direction, activations=names,
                             linear_before_reset=resets_after, hidden_size=_)
    source: pass_level2/nn_LSTM.cpp, nn_GRU.cpp, nn_RNN.cpp
    let:
      given: "[v for v in [h, c] if v is not none]"
    where:
      - *release
      - *pinned
      - *floats
      - from_constants(w, r, b) and direction != "reverse" and resets_after != 0
      - names is none or names == ["Tanh"] * len(names)
      - limit: y is recurrent_in_idiom()
        why: pnnx knows the layer by the Squeeze, or the Transpose and Reshape, after it.
      - len(given) in [0, 2 if made_by(y) == "LSTM" else 1] and len(states) in [0, len(given)]
      - not any((from_constants(v) or v.shape[0] > 1) and v.shape[1] > 1 for v in given)
      - limit: not any(from_constants(v) and v.shape[0] > 1 and v.shape[2] % 4 != 0 for v in given)
        why: Each direction of a constant state is padded to 16 bytes, and the layer reads the padding.

  # pnnx makes one layer of each of these two idioms.
  - match: |
      groups = Reshape(x, shape=[0, count, -1])
      y = InstanceNormalization(groups, 1, 0, **_)
      whole = Reshape(y, target, **_)
      y
    source: pass_level2/F_group_norm.cpp
    where:
      - *release
      - *pinned
      - *floats
      - target.value == x.shape != groups.shape and has_attribute(y, "epsilon")
      - use_count(groups) == use_count(y) == 1

  - for: [{root: groups}, {root: turned}, {root: y}]
    match: |
      groups = Reshape(x, _, **_)
      turned = Transpose(groups, perm=[0, 2, 1, 3, 4])
      y = Reshape(turned, _, **_)
      $root
    source: pass_level5/fuse_channel_shuffle.cpp
    where: [*release, *pinned, *floats, x.rank == 4 and x.shape == y.shape, "groups.shape[3:] == x.shape[2:]"]
