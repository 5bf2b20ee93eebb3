# The names that users may rely on. A release adds its new ones, and takes none away.
flags:
  rewrite: -h --help -o --output --target --rules --enable --disable --set --fidelity --dim --shape
    --const --inputs --outputs --dynamic --opset --retype --precision --keep-float32 --rename --ir-version
    --audit --report --stop-after --verify --input --atol --rtol --dry-run --timings --json -q --quiet
  check: -h --help --target --rules --enable --disable --set --fidelity --dim --shape --const --inputs
    --outputs --dynamic --opset --retype --precision --keep-float32 --rename --ir-version --all --json
    -q --quiet
  verify: -h --help --dim --shape --input --atol --rtol --fidelity --json -q --quiet
  test: -h --help --only --fuzz --seed --json -q --quiet
  audit: -h --help --rule --node --json -q --quiet
  search: -h --help --where --use --dim --shape --const --inputs --outputs --dynamic --opset --retype
    --precision --keep-float32 --rename --ir-version --all --json -q --quiet
  explain: -h --help --at --target --rules --enable --disable --set --fidelity --dim --shape --const
    --inputs --outputs --dynamic --opset --retype --precision --keep-float32 --rename --ir-version
    --all --json -q --quiet
  info: -h --help --tensors --json -q --quiet
  list: -h --help --target --rules --enable --disable --set --fidelity --json -q --quiet
parameters:
  coreml: max_rank onnxruntime
  default: ''
  dla-cleanup: ''
  dla: max_rank max_size tensorrt
  none: ''
  onnxruntime: onnxruntime
rules:
  common/activation.yaml: hard-sigmoid hard-sigmoid-gate hard-swish gelu gelu-tanh mish
  common/algebra.yaml: add-zero mul-one pow-one logic-noop idempotent involution add-negation mul-reciprocal
    scale-chain shift-chain constant-on-the-right where-not where-decided log-softmax argmax-of-softmax
    argmax-of-increasing
  common/attention.yaml: attention attention-scaled-query attention-scaled-key attention-grouped-heads
    attention-cache attention-joined-heads attention-packed-heads attention-nan-guard-last
  common/cast.yaml: cast-noop cast-chain castlike-as-cast gather-narrow-indices cast-of-fill softmax-without-upcast
  common/clamp.yaml: clip-chain clip-of-relu relu-of-clip relu-noop extreme-chain min-max-as-clip
  common/conv.yaml: conv-zero-bias conv-batchnorm conv-batchnorm-float16 conv-scale conv-shift scale-into-conv
    shift-into-conv batchnorm-into-conv conv-chain
  common/expand.yaml: expand-before-broadcast expand-before-prelu-slope fill-before-broadcast expand-after-broadcast
    expand-after-unary expand-chain
  common/gather.yaml: shuffle-as-gather roll-as-gather repeat-as-gather
  common/gemm.yaml: matmul-add-as-gemm transposed-matmul-as-gemm transpose-into-gemm gemm-transposed
    gemm-add gemm-zero-bias gemm-between-reshapes matmul-add-as-flat-gemm matmul-between-reshapes
    einsum-as-matmul
  common/mask.yaml: positions-are-nonnegative gather-whole-matrix gathernd-whole-matrix masks-added-once
  common/matmul.yaml: matmul-scale gemm-scale gemm-shift gemm-batchnorm matmul-batchnorm scale-into-matmul
    shift-into-matmul matmul-chain matmul-before-slice
  common/noop.yaml: identity-noop dropout-noop dropout-mask unused-output expand-noop transpose-noop
    pad-noop slice-noop gather-noop variadic-noop split-noop concat-empty reduce-noop pool-noop resize-noop
    scatter-everything zero-state
  common/norm.yaml: layer-norm rms-norm norm-without-upcast norm-scale layer-norm-shift group-norm
    channel-norm-scale channel-norm-shift
  common/pad.yaml: pad-into-conv pad-into-conv-integer pad-into-average-pool pad-into-max-pool explicit-pads
  common/reshape.yaml: reshape-noop reshape-round-trip reshape-chain reshape-chain-copying reshape-chain-known-shape
    reshape-chain-computed-shape reshape-constant-target reshape-as-unsqueeze unsqueeze-chain squeeze-chain
    reshape-across-elementwise reduce-keepdims pad-between-squeezes flatten-as-reshape
  common/respell.yaml: range-of-scalars slice-reverse-to-start
  common/rotary.yaml: rotary-embedding rotary-partial rotary-before-heads
  common/scale.yaml: scale-before-matmul scale-before-transpose scale-before-reshape scale-before-split
  common/sequence.yaml: sequence-at sequence-length sequence-append sequence-concat split-to-sequence
  common/shape.yaml: shape-of-elementwise gather-as-vector shape-range pick-from-sizes
  common/siblings.yaml: sibling-matmuls bias-before-split reshape-before-split transpose-before-split
    rotation-sign-into-sine rotation-before-split
  common/slice.yaml: slice-chain slices-as-split concat-chain concat-of-split split-of-concat slice-of-concat
    unbind-as-split
  common/transpose-sinking.yaml: transpose-after-unary transpose-after-broadcast transpose-other-operand
    transpose-after-concat transpose-after-reduce transpose-after-slice softmax-between-transposes
    pad-between-transposes
  common/transpose.yaml: transpose-chain transpose-of-flattened-batch split-axis-before-transpose
    squeeze-before-transpose depth-to-space
  coreml/operands.yaml: coreml-gather-of-scalar coreml-mask-reshaped-first coreml-split-as-slices
    coreml-matmul-of-vector coreml-pool-of-rows coreml-global-pool-of-rows
  dla/adapters.yaml: dla-reshape-into-transpose
  dla/channels.yaml: dla-concat-on-channels dla-broadcast-as-conv
  dla/gather.yaml: dla-lift-gather dla-lift-lookup
  dla/gemm.yaml: dla-gemm-as-matmul
  dla/matmul.yaml: dla-matmul-as-conv dla-flattened-matmul-as-conv dla-left-matmul-as-conv dla-lift-matmul
  dla/pools.yaml: dla-pool-in-tiles dla-pool-in-padded-tiles dla-max-pool-overlapping dla-average-pool-as-conv
    dla-average-pool-as-matrix
  dla/rank.yaml: dla-lift dla-lift-split dla-lift-topk dla-lift-conv
  dla/reshape.yaml: dla-reshape-noop dla-reshape-chain
  dla/resize.yaml: dla-resize-by-scales
  dla/shuffles.yaml: dla-transpose-behind-batch dla-large-shuffle-as-gather
  dla/squeeze.yaml: dla-squeeze-as-reshape dla-unsqueeze-as-reshape
  dla/strides.yaml: dla-wide-stride
  lowering/activations.yaml: neg-as-mul hard-swish-as-product swish-as-product
  lowering/arithmetic.yaml: reciprocal-as-div sqrt-as-pow mean-as-sum gelu-tanh-written-out gelu-as-tanh
    erf-as-tanh
  lowering/attention.yaml: attention-written-out rotary-embedding-written-out nan-guard-from-mask
  lowering/clamp.yaml: hard-sigmoid-as-clip clip-one-sided clip-as-min-max
  lowering/convolution.yaml: conv-transpose-unpadded conv-transpose-longer-kernel conv-transpose-undilated
    conv-transpose-by-group conv-padding-apart
  lowering/einsum.yaml: einsum-as-transpose einsum-as-batched-matmul
  lowering/indexing.yaml: gather-as-slices gather-as-conv strided-slice-as-pool strided-slice-as-gather
    depth-to-space-as-conv space-to-depth-as-conv
  lowering/layout.yaml: pad-as-slice pad-as-concat pad-as-copies expand-as-mul tile-as-concat
  lowering/logic.yaml: logic-as-arithmetic logic-output-as-arithmetic
  lowering/masks.yaml: where-as-bias where-as-gather
  lowering/padding.yaml: ceil-mode-as-pads valid-as-no-pads average-pool-explicit-pads conv-transpose-explicit-pads
  lowering/pools.yaml: global-pool-as-pool reduce-as-average-pool reduce-as-conv reduce-as-max-pool
  lowering/rank-reduction.yaml: high-rank-reshape high-rank-transpose high-rank-transpose-in-steps
    high-rank-reduce high-rank-reduce-in-steps high-rank-pointwise high-rank-broadcast high-rank-expand
    high-rank-matmul high-rank-along-axis high-rank-arg-extreme high-rank-layer-norm high-rank-concat
    high-rank-split high-rank-gather high-rank-slice
  lowering/recurrent.yaml: lstm-unrolled gru-unrolled
  lowering/where.yaml: where-as-blend where-as-bound
  lowering/written-out.yaml: abs-as-max min-as-max sum-as-adds mish-as-product selu-as-elu prelu-as-relus
    batchnorm-as-scale rms-norm-written-out reduce-l2-written-out log-softmax-as-softplus gemm-as-matmul
    space-to-depth-as-transpose
  onnxruntime/activation.yaml: ort-gelu ort-fast-gelu
  onnxruntime/attention.yaml: ort-attention ort-attention-of-rows ort-attention-of-heads ort-nan-guard-last
    ort-gemm-of-heads
  onnxruntime/matmul.yaml: ort-fused-matmul ort-fused-matmul-scale
  onnxruntime/norm.yaml: ort-skip-layer-norm ort-skip-layer-norm-with-sum ort-skip-rms-norm ort-residual-as-sum
  onnxruntime/release.yaml: ''
  onnxruntime/rotary.yaml: ort-rotary-embedding
builtins:
- abs(number)
- all(list)
- any(list)
- broadcast(*tensors)
- const(*tensors)
- elements(tensor)
- enumerate(list)
- from_inputs(*sizes)
- index(list, item)
- is_float(dtype)
- is_input(tensor)
- is_integer(dtype)
- is_output(tensor)
- is_thresholded(tensor)
- len(list)
- lossless(from, to)
- made_by(tensor)
- matches(text, regex)
- max(first, *others)
- min(first, *others)
- prod(list)
- provable(condition)
- range(start, stop?, step?)
- reshape_target(tensor, shape)
- reversed(list)
- sorted(list)
- split(text, separator)
- static(*sizes)
- sum(list)
- supported(*tensors)
- tensor(values, dtype)
- use_count(tensor)
- zip(*lists)
definitions:
- Unary
- Broadcasting
- Reshaping
- Reduce
- Scale
- Shift
- reshaped(x)
- batchnorm(x, scale, shift, mean, var, eps)
- zeros()
- filled_with_zeros()
- repeated(single, wide)
- nonnegative()
- fused_by_runtimes()
- projected()
- heads_of(x)
- part_of(x)
- is_wide(x)
- is_usual_float(x)
- foldable(w)
- scalable(w)
- is_quantized(x)
- within(c, x)
- is_scalar(c, x)
- number(c)
- is_modest(c)
- padded(shape, rank)
- along(c, rank, axis, size)
- spread(c, size)
- gain(scale, var, eps)
- normalized(b, factors, shift, mean)
- are_few(items)
- inverse(perm)
- swapping(axis, rank)
- first_difference(a, b)
