# "Tried" means that a small model in tests/runtimes/ was run in the package openvino 2026.5.1, on
# the CPU.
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

stages:
  - name: opset
    # The lowerings need 11.
    passes: [{limit-opset: {oldest: 11}}]
  - name: lower
    rules:
      - builtin:openvino/importer.yaml
      - builtin:lowering/activations.yaml
      - builtin:lowering/gathers.yaml
      - builtin:lowering/layout.yaml
      - builtin:lowering/norms.yaml
      - builtin:lowering/operands.yaml
      - builtin:lowering/padding.yaml
      - builtin:lowering/sampling.yaml
      - builtin:lowering/scatters.yaml
      - builtin:lowering/transformers.yaml
      - builtin:lowering/windows.yaml
      - builtin:lowering/written-out.yaml
    # The Conv is not what is wrong with a Conv that is unsupported.
    except: [conv-border-as-pad]
    passes: [fold-constants, cse, prune]
  - name: annotate
    passes: [infer-shapes]

ops:
  Other: [AffineGrid, BatchNormalization, BitShift, Cast, CastLike, Ceil, Celu, CenterCropPad, Clip, Col2Im,
          Compress, Concat, ConstantOfShape, ConvTranspose, CumSum, DFT, Div, Einsum, Equal, Erf, Expand,
          EyeLike, Flatten, Floor, GatherND, Gelu, GlobalLpPool, GridSample, GroupNormalization, Hardmax,
          IsInf, IsNaN, LayerNormalization, LogSoftmax, LpPool, MatMul, MeanVarianceNormalization, Mish,
          Mod, Mul, NonMaxSuppression, NonZero, Not, OneHot, Pow, PRelu, Range, Reshape, ReverseSequence,
          RoiAlign, Round, ScatterElements, ScatterND, Shape, Shrink, Size, Slice, Softmax, Softplus,
          Softsign, Split, Squeeze, STFT, Tile, TopK, Trilu, Unique, Unsqueeze, Upsample, Where, Xor, If,
          Loop, Scan, ArgExtreme, Bitwise, Ordering, Variadic, Reduce, Recurrent]
  Quantized: [ConvInteger, DequantizeLinear, DynamicQuantizeLinear, MatMulInteger, QLinearConv,
              QLinearMatMul, QuantizeLinear]
  Transformer: [Attention, RMSNormalization, RotaryEmbedding, Swish]
  Random: [RandomNormal, RandomNormalLike, RandomUniform, RandomUniformLike, Multinomial]

supports:
  - for:
      - {op: "Plain(*_, **_)", limit: true}
      - {op: "Other(*_, **_)", limit: true}
      - {op: "Quantized(*_, **_)", limit: true}
      - {op: "Random(*_, **_)", limit: true}
      - {op: "Transformer(*_, **_)", limit: openvino >= "2026.5"}
      - {op: "Resize(*_, antialias=smooths, **_)", limit: smooths == 0}
      - op: GatherElements(x, indices, axis=a)
        limit: not any(provable(indices.shape[i] != size) for i, size in enumerate(x.shape) if i != a)
    match: "*_ = $op"
    source: src/frontends/onnx/docs/supported_ops.md, in openvinotoolkit/openvino; tried
    where: $limit

  - match: Conv(x, *_, group=groups, **_)
    source: tried
    where:
      - limit: groups > 1 or x is not misfolded()
        why: OpenVINO folds a new order of the channels into the weights the wrong way round.

  - match: Dropout(x, *_, **_)
    source: tried
    where: {limit: not is_input(x), why: The input would lose its name.}

  - match: Pad(_, _?, fill?, _?, mode=mode, **_)
    source: tried
    where:
      - mode != "wrap"
      - {limit: const(fill), why: A value that is not a constant is ignored.}

  - match: |
      *_ = Pool(_, kernel_shape=kernel, strides=strides, pads=pads, ceil_mode=rounds_up,
                count_include_pad=counts, **_)
    source: tried
    where:
      - rounds_up == 0 or starts_inside(kernel, strides, pads)
      - rounds_up == 0 or counts != 1 or max(pads) == 0
