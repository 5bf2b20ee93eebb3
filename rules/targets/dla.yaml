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
enable: [explicit-pads]
disable:
  - (shuffle|roll|repeat)-as-gather    # The DLA has no Gather,
  - log-softmax                        # no LogSoftmax,
  - sibling-matmuls                    # and no more than 8192 channels.

stages:
  # Whatever changes ranks comes before the lift.
  - name: decompose
    rules:
      - builtin:lowering/recurrent.yaml
      - builtin:lowering/einsum.yaml
      - builtin:lowering/logic.yaml
      - builtin:lowering/masks.yaml
      - builtin:lowering/ceil-mode.yaml
      - builtin:dla/gemm.yaml
      - builtin:common/noop.yaml
      - builtin:common/cast.yaml
      - builtin:common/respell.yaml
      - builtin:common/reshape.yaml
      - builtin:common/transpose.yaml
    except: [where-as-bias]
    passes: [fold-constants, cse, prune]
  - name: reduce-rank
    rules: ["builtin:lowering/rank-reduction.yaml"]
    passes: [fold-constants, prune]
  - name: lift
    rules: ["builtin:dla/matmul.yaml", "builtin:dla/rank.yaml"]
  - name: reconstruct
    rules:
      - builtin:lowering/activations.yaml
      - builtin:lowering/arithmetic.yaml
      - builtin:lowering/clamp.yaml
      - builtin:lowering/convolution.yaml
      - builtin:lowering/indexing.yaml
      - builtin:lowering/layout.yaml
      - builtin:lowering/pools.yaml
      - builtin:dla/pools.yaml
      - builtin:dla/resize.yaml
  # Adapters and Transposes cancel, and Convs take in the scales and biases around them.
  - name: settle
    rules:
      - builtin:common/noop.yaml
      - builtin:common/reshape.yaml
      - builtin:common/transpose.yaml
      - builtin:common/transpose-sinking.yaml
      - builtin:common/conv.yaml
      - builtin:common/algebra.yaml
      - builtin:dla/adapters.yaml
    except:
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
    except:
      - reshape-across-elementwise|reduce-keepdims|pad-between-squeezes
      - (split-axis|squeeze)-before-transpose|depth-to-space
    passes: [fold-constants, cse, prune]
  - include: dla-cleanup

use: ["builtin:dla/channels.yaml"]

ops:
  Activation: [Relu, Sigmoid, Tanh, LeakyRelu]
  Unary: [Abs, Sin, Cos]
  Comparison: [Equal, Greater, Less]
  Pool: [AveragePool, MaxPool]

functions:
  between(low, values, high): low <= min(values) and max(values) <= high
  ceiling(a, b): (a + b - 1) // b
  # Of 32 KiB each, at 2 bytes an element.
  buffer_banks(x, kernel, gaps): |
    weights = ceiling(x.shape[1] * prod(kernel) * 2, 32768)
    row = ceiling(ceiling(x.shape[1] * 2, 32) * x.shape[3], 4)
    weights + ceiling(row * ((kernel[0] - 1) * gaps[0] + 1), 256)
  suits_conv_transpose(sizes): >
    between(1, sizes, 32) or (min(sizes) == 1 and max(sizes) in [64, 96, 128])
  are_whole(scales, most): scales[:2] == [1, 1] and all(scale in range(1, most + 1) for scale in scales)

supports:
  - match: y = Conv(x, w, b?, kernel_shape=kernel, strides=strides, dilations=gaps, pads=pads, auto_pad=mode, group=_)
    source: TensorRT guide; NvInfer.h
    where:
      # These four hold for every layer. A float32 model is built for the DLA in float16.
      - &types
        limit: x.dtype in [float16, float32]
        source: TensorRT guide, general restrictions
      - &rank
        limit: x.rank == 4
        why: Layers need two spatial axes.
        source: TensorRT guide, summary of the layers
      - &static
        limit: static(x.shape, y.shape)
        source: TensorRT guide, general restrictions
      - &sizes
        limit: all(1 <= v.shape[0] <= 4096 and between(1, v.shape[1:], 8192) for v in [x, y])
        source: TensorRT guide, general restrictions
      - const(w, b)
      - max(kernel) <= 32
      - max(strides) <= 8
      - max(gaps) <= 32
      - limit: mode != "NOTSET" or are_below(pads, kernel + kernel)
        why: Padding must be smaller than the kernel.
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
      - limit: max(x.shape + y.shape) <= 8192
        source: TensorRT guide, general restrictions

  - match: |
      y = ConvTranspose(x, w, b?, kernel_shape=kernel, strides=strides, dilations=gaps, pads=pads,
                        group=groups, output_padding=extra, auto_pad=_)
    source: TensorRT guide; NvInfer.h
    where:
      - *types
      - *rank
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

  - match: y = Pool(x, kernel_shape=kernel, strides=strides, pads=pads, dilations=gaps, auto_pad=mode, **_)
    source: NvInfer.h
    where:
      - *types
      - *rank
      - max(kernel) <= 8
      - max(strides) <= 16
      - mode != "NOTSET" or max(pads) <= 7
      - limit: max(gaps) == 1
        confirmed: false
      - *static
      - *sizes

  - match: y = GlobalMaxPool(x)
    why: From TensorRT 8.6.12. It may have limits of its own.
    source: DLA operators
    where: &general [*types, *rank, *static, *sizes]

  - match: y = Activation(x, **_)
    source: TensorRT guide
    where: *general

  - match: y = Unary(x)
    why: Sin and Cos from TensorRT 8.6.12.
    source: DLA operators
    where: *general

  - match: y = Clip(x, min=low, max=high)
    why: It runs as a clipped Relu.
    source: TensorRT guide
    where:
      - limit: low == 0
        confirmed: false
      - limit: 1 <= high <= 127
        source: 8.x guide
        confirmed: false
      - *types
      - *rank
      - *static
      - *sizes

  - match: y = PRelu(x, slope)
    source: TensorRT guide; NvInfer.h 11.1
    where: [*types, *rank, const(slope), *static, *sizes]

  - match: y = Elementwise(x, *others)
    why: Div from TensorRT 8.6.12. With a constant it runs as a Scale layer.
    source: TensorRT guide; NvInfer.h; DLA operators
    where:
      - *types
      - all(const(v) or v.rank == 4 for v in [x] + others)
      - *static
      - limit: 1 <= y.shape[0] <= 4096 and between(1, y.shape[1:], 8192)
        source: TensorRT guide, general restrictions
      - limit: all(const(v) or (v.shape[0] == y.shape[0] and broadcasts_natively(v, y)) for v in [x] + others)
        why: A computed operand must be NCHW, NC11 or N111.
        confirmed: false

  - match: y = BatchNormalization(x, *parameters, epsilon=_, momentum=_)
    why: It runs as a Scale layer.
    source: DLA operators
    where: [*types, *rank, const(*parameters), *static, *sizes]

  - match: |
      y = Comparison(x, _)
      casts = users(y, Cast(y, to=float16 | float32 | int8, **_))
      y
    source: TensorRT guide; DLA operators
    where:
      - x.dtype == int8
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
      - *rank
      - all(step == 1 for step in steps)
      - *static
      - limit: x.shape[0] == y.shape[0]
        why: The batch cannot be cut.
      - *sizes

  - match: y, *_ = Split(x, axis=axis, split=_, **_)
    why: It runs as Slices.
    source: NvInfer.h
    where: [*types, *rank, axis != 0, *static, *sizes]

  - match: y = Reshape(x, _, **_)
    source: DLA operators
    where:
      - *types
      - limit: x.rank == y.rank == 4
        confirmed: false
      - *static
      - limit: x.shape[0] == y.shape[0]
        why: The batch must stay as it is.
        confirmed: false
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
      - *rank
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

  - match: y = Upsample(x, scales=scales, mode="nearest")
    source: NvInfer.h
    where: [*types, *rank, "are_whole(scales, 32)", *static, *sizes]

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

  - match: y = LRN(x, size=size, **_)
    source: TensorRT guide; NvInfer.h 11.1
    where: [*types, *rank, "size in [3, 5, 7, 9]", *static, *sizes]

  - match: Shape(x, **_)
    why: It is resolved when the engine is built.
    source: DLA operators
    where: static(x.shape)

  - match: y = ConstantOfShape(_, **_)
    why: It is resolved when the engine is built.
    source: DLA operators
    where: static(y.shape)
