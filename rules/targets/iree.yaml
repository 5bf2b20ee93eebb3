# IREE imports ONNX with torch-mlir. "Importer" is lib/Conversion/TorchOnnxToTorch/ in llvm/torch-mlir
# at 0029fc2e. "Tried" means that a small model in tests/runtimes/ was compiled for the CPU and run,
# with the packages iree-base-compiler and iree-base-runtime 3.14.0. Of the older releases, 3.5.0 was
# tried on a few of them.
version: 1
target: iree
why: Lowers a model of fixed sizes to what IREE compiles and runs correctly.
extends: default
adapters: false

use: builtin:importers.yaml
parameters:
  iree: {type: version, default: "3.14", why: The oldest release of IREE that is to compile the model.}

enable: [explicit-pads, grouped-heads-as-rows]
# These would have to be written out again.
disable: [swiglu|geglu|log1p|expm1]

stages:
  - name: opset
    # The importer has many ops only from a recent opset on, the last of them GridSample from 17.
    # What is supported below has been tried with no later opset than 27.
    passes: [{limit-opset: {oldest: 17, newest: 27}}]
  - name: lower
    rules:
      - builtin:lowering/activations.yaml
      - builtin:lowering/attention.yaml
      - builtin:lowering/attributes.yaml
      - builtin:lowering/broadcasts.yaml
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
      - builtin:lowering/padding.yaml
      - builtin:lowering/quantization.yaml
      - builtin:lowering/recurrent.yaml
      - builtin:lowering/reshapes.yaml
      - builtin:lowering/sampling.yaml
      - builtin:lowering/scatters.yaml
      - builtin:lowering/signals.yaml
      - builtin:lowering/transformers.yaml
      - builtin:lowering/windows.yaml
      - builtin:lowering/written-out.yaml
    # What these make is no more likely to compile than what they replace.
    except:
      - expand-.*|tile-as-concat|reshape-without-allowzero|stepped-slice-as-range|pad-as-(copies|concat)
      - recurrent-zeros-written-out|conv-transpose-by-group|.*-1d-as-2d|ceil-mode-as-pads
      - (split|slice-axes|resize|default)-written-out|reshape-target-in-full
    passes: [fold-constants, cse, prune]
  - name: annotate
    passes: [infer-shapes]

ops:
  Other: [Cast, CastLike, Celu, CenterCropPad, Clip, Concat, Conv, CumSum, Det, Div, Dropout, EyeLike, Flatten,
          Gelu, Gemm, GlobalLpPool, GlobalPool, Greater, GroupNormalization, Hardmax, If, IsInf, IsNaN,
          LessOrEqual, LogSoftmax, Mish, Mul, NonMaxSuppression, Not, OneHot, PRelu, Round, ScatterND,
          Shape, Shrink, Size, Softplus, Split, Squeeze, STFT, TopK, Trilu, Upsample, Where, Xor,
          BitShift, ArgExtreme, Bitwise, Variadic]
  Quantized: [ConvInteger, DequantizeLinear, DynamicQuantizeLinear, MatMulInteger, QuantizeLinear]
  From13: [Ceil, Erf, Floor, GatherElements, GatherND, Less, Mod, NonZero, Softmax, Unsqueeze, ReduceMax,
           ReduceMin, ReduceProd]
  Summing: {trait: reduce, except: [ReduceMax, ReduceMin, ReduceProd]}
  Sizing: [ConstantOfShape, Expand, Range, Tile]

supports:
  - for:
      - {op: "Plain(*_, **_)", limit: true}
      - {op: "Other(*_, **_)", limit: true}
      - {op: "Quantized(*_, **_)", limit: true}
      - {op: "Summing(_, axes?, **_)", limit: is_known(axes)}
      - {op: "DepthToSpace(_, blocksize=_, mode=mode)", limit: mode == "DCR"}
      - {op: "LayerNormalization(_, _, bias?, **_)", limit: bias is not none or iree >= "3.14"}
      - {op: "Scan(*_, **_)", limit: iree >= "3.14"}
      - {op: "Pow(x, _)", limit: not provable(is_integer(x.dtype))}
      - {op: "Equal(a, b)", limit: a != b}
      - {op: "MatMul(a, b)", limit: "min(a.rank, b.rank) > 1"}
      - {op: "Einsum(*_, equation=equation)", limit: '"->" in equation'}
      - {op: "ScatterElements(*_, reduction=how, **_)", limit: 'how not in ["max", "min"]'}
    match: "*_ = $op"
    source: importer; tried
    where: $limit

  - {match: "*_ = From13(*_, **_)", opset: ">=13", source: importer}
  - {match: "BatchNormalization(*_, **_)", opset: ">=15", source: importer}
  - {match: "GreaterOrEqual(_, _)", opset: ">=16", source: importer}
  - {match: "LpPool(_, kernel_shape=_, strides=_, p=_)", opset: ">=18", source: importer}
  - match: y = MeanVarianceNormalization(_, **_)
    source: tried
    where: has_attribute(y, "axes")
  - {match: Softsign(_), opset: ">=22", source: importer}

  - match: y = Sizing(*_, **_)
    source: tried
    where: &fixed
      limit: static(y.shape) or is_pinned(y)
      why: Only fixed sizes were tried.
      confirmed: false

  - match: y = Reshape(x, _, **_)
    source: tried
    where:
      - *fixed
      - limit: static(y.shape) or x is not Pad(*_, **_)
        why: The importer cannot infer the sizes behind pads that are computed.

  - match: y = Slice(*_)
    opset: ">=13"
    source: importer
    where: *fixed

  - match: Pad(_, pads?, *_, mode=mode, **_)
    source: tried
    where:
      - not provable(min(pads.value) < 0)
      - {limit: mode == "constant", why: "The other modes fail at some ranks, or never finish compiling."}

  - match: ConvTranspose(*_, pads=pads, output_shape=shape, auto_pad=padding, **_)
    source: importer
    where:
      - shape is none and padding in ["NOTSET", "VALID"]
      - is_symmetric(pads)

  - match: MaxPool(_, pads=pads, storage_order=0, **_)
    opset: ">=12"
    source: importer; tried
    where: is_symmetric(pads)

  - match: AveragePool(_, ceil_mode=rounds_up, count_include_pad=counts, **_)
    source: tried
    where: rounds_up == 0 or (counts == 0 and iree >= "3.14")

  - match: |
      y = Resize(x, *_, mode=mode, coordinate_transformation_mode=mapping, nearest_mode=_,
                 cubic_coeff_a=a)
    opset: ">=11"
    source: importer; tried
    where:
      - x.rank == 4 and keeps_channels(x, y) and not has_attribute(y, "axes")
      - is_usual_mapping(mapping) and a == -0.75
      - mode != "nearest" or mapping in ["asymmetric", "half_pixel"]

  - match: GridSample(*_, **_)
    why: It gives wrong values near the border, and has no padding but zeros.
    source: importer; tried
    where: "false"

  - match: |
      *_ = Recurrent(_, w, r, _?, none, _?, _?, direction=direction, activations=names,
                     hidden_size=_, linear_before_reset=_)
    source: tried
    where:
      - has_usual_activations(names, w, r) or w.shape[1] == r.shape[2]
      - direction == "forward" or (direction == "bidirectional" and w.shape[1] == 4 * r.shape[2])
