# "Tried" means that a small model in tests/runtimes/ was run in the package openvino 2026.5.1, on
# the CPU. Of the older releases, only 2025.0.0 was tried.
version: 1
target: openvino
why: Lowers a model to what OpenVINO runs correctly, and keeps the forms that it has kernels for.
extends: default
adapters: false

use: builtin:openvino/importer.yaml
parameters:
  openvino:
    type: version
    default: "2026.5"
    why: The oldest release of OpenVINO that is to run the model.

enable: [grouped-heads-as-rows]
# These would have to be written out again.
disable: [swiglu|geglu|log1p|expm1]

stages:
  - name: opset
    # Older releases misread a Softmax before 13.
    # What is supported below has been tried with no later opset than 27.
    passes: [{limit-opset: {oldest: 13, newest: 27}}]
  - name: lower
    rules:
      - builtin:openvino/importer.yaml
      - builtin:lowering/activations.yaml
      - builtin:lowering/attention.yaml
      - builtin:lowering/attributes.yaml
      - builtin:lowering/contractions.yaml
      - builtin:lowering/einsum.yaml
      - builtin:lowering/gathers.yaml
      - builtin:lowering/layout.yaml
      - builtin:lowering/norms.yaml
      - builtin:lowering/operands.yaml
      - builtin:lowering/padding.yaml
      - builtin:lowering/sampling.yaml
      - builtin:lowering/scatters.yaml
      - builtin:lowering/signals.yaml
      - builtin:lowering/transformers.yaml
      - builtin:lowering/windows.yaml
      - builtin:lowering/written-out.yaml
    # The Conv is not what is wrong with a Conv that is unsupported.
    except: [conv-border-as-pad]
    passes: [fold-constants, cse, prune]
  - name: annotate
    passes: [infer-shapes]

ops:
  Other: [AffineGrid, BatchNormalization, BitShift, Cast, CastLike, Ceil, Celu, CenterCropPad, Clip,
          Compress, Concat, ConstantOfShape, ConvTranspose, CumSum, DepthToSpace, DFT, Div, Einsum, Equal, Erf, Expand,
          EyeLike, Flatten, Floor, GatherND, Gelu, Gemm, GlobalLpPool, GlobalPool, GroupNormalization, Hardmax,
          IsInf, IsNaN, LayerNormalization, LogSoftmax, LpPool, MatMul, MeanVarianceNormalization, Mish,
          Mod, Mul, NonMaxSuppression, NonZero, Not, OneHot, Pow, PRelu, Range, Reshape, ReverseSequence,
          RoiAlign, Round, ScatterElements, ScatterND, Shape, Shrink, Size, Slice, Softplus,
          Softsign, Split, Squeeze, STFT, Tile, TopK, Trilu, Unique, Unsqueeze, Upsample, Where, Xor,
          Loop, Scan, ArgExtreme, Bitwise, Ordering, Variadic, Reduce]
  Quantized: [ConvInteger, DynamicQuantizeLinear, MatMulInteger, QLinearConv, QLinearMatMul]
  Converting: [QuantizeLinear, DequantizeLinear]
  Transformer: [Attention, RMSNormalization, RotaryEmbedding, Swish]
  New: [AffineGrid, Col2Im, Einsum, GridSample, GroupNormalization, LpPool, PRelu, STFT, Transformer]
  Random: [RandomNormal, RandomNormalLike, RandomUniform, RandomUniformLike, Multinomial]

patterns:
  wrong_before(): >
    New(*_, **_) | Pad(_, _, _?, _, **_) | padded_by_itself() | reducing_scatter() | with_axes()
    | dilated_pool() | with_statistics() | uneven_part()
  padded_by_itself():
    match: ConvTranspose(*_, auto_pad=padding, output_shape=shape, **_)
    where: padding not in ["NOTSET", "VALID"] or shape is not none
  reducing_scatter(): {match: "ScatterND(*_, reduction=how)", where: how != "none"}
  with_axes(): {match: "y = Resize(*_, **_)", where: 'has_attribute(y, "axes")'}
  dilated_pool(): {match: "AveragePool(_, dilations=gaps, **_)", where: max(gaps) > 1}
  with_statistics(): y, mean, _? = LayerNormalization(*_, **_); y
  uneven_part():
    match: y, *others = Split(x, axis=a, **_); y
    where: has_attribute(y, "num_outputs") and not provable(x.shape[a] % (len(others) + 1) == 0)

supports:
  - for:
      - {op: "Plain(*_, **_)", limit: true}
      - {op: "Other(*_, **_)", limit: true}
      - {op: "Quantized(*_, **_)", limit: true}
      - {op: "Converting(*_, block_size=block, **_)", limit: block == 0}
      - {op: "Random(*_, **_)", limit: true}
      - {op: "Transformer(*_, **_)", limit: true}
      - {op: "Col2Im(_, image, _, **_)", limit: "image.shape == [2]"}
      - {op: "GridSample(x, _, **_)", limit: x.rank == 4}
      - {op: "Recurrent(_, _, _, _?, _?, _?, _?, **_)", limit: true}
      - op: >
          Resize(*_, antialias=smooths, exclude_outside=excludes, keep_aspect_ratio_policy=policy,
                 coordinate_transformation_mode=mapping, **_)
        limit: smooths == excludes == 0 and policy == "stretch" and is_usual_mapping(mapping)
      - op: GatherElements(x, indices, axis=a)
        limit: not any(provable(indices.shape[i] != size) for i, size in enumerate(x.shape) if i != a)
    match: "y?, *_ = $op"
    source: src/frontends/onnx/docs/supported_ops.md, in openvinotoolkit/openvino; tried
    where:
      - $limit
      - &release openvino >= "2026.5" or y is not wrong_before()

  - match: Conv(x, *_, group=groups, **_)
    source: tried
    where:
      - limit: groups > 1 or x is not misfolded()
        why: OpenVINO folds a new order of the channels into the weights the wrong way round.

  - match: "*outputs = If(_, **_)"
    source: tried
    where:
      - limit: all(y is none or static(y.rank) for y in outputs)
        why: Both branches must give the same rank.

  - {match: "Softmax(_, **_)", opset: ">=13", source: tried}
  - {match: "Softmax(_, **_)", opset: "<13", source: tried, where: openvino >= "2026.5"}

  - match: Dropout(x, *_, **_)
    source: tried
    where: {limit: not is_input(x), why: The input would lose its name.}

  - match: y = Pad(_, _?, fill?, _?, mode=mode, **_)
    source: tried
    where:
      - *release
      - mode != "wrap"
      - {limit: const(fill), why: A value that is not a constant is ignored.}

  - match: |
      y, *_ = Pool(_, kernel_shape=kernel, strides=strides, pads=pads, ceil_mode=rounds_up,
                count_include_pad=counts, **_)
    source: tried
    where:
      - *release
      - rounds_up == 0 or starts_inside(kernel, strides, pads)
      - rounds_up == 0 or counts != 1 or max(pads) == 0
