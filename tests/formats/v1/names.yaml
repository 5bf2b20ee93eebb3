# The names that users may rely on. A release adds its new ones, and takes none away.
flags:
  rewrite: -h --help -o --output --target --rules --enable --disable --set --fidelity --dim --shape --const
    --inputs --outputs --dynamic --opset --retype --precision --keep-float32 --rename --ir-version --audit
    --report --stop-after --verify --input --atol --rtol --dry-run --timings --json -q --quiet --external-data
    --no-external-data --fold-all --trust-dim-names --expect --provenance --test-dim --test-shape --time-limit
    --time-budget --memory-budget --runtime --runner --custom-ops --write-anyway
  check: -h --help --target --rules --enable --disable --set --fidelity --dim --shape --const --inputs
    --outputs --dynamic --opset --retype --precision --keep-float32 --rename --ir-version --all --json
    -q --quiet --fold-all --trust-dim-names
  verify: -h --help --dim --shape --input --atol --rtol --fidelity --json -q --quiet --target --rules
    --set --test-dim --test-shape --time-limit --time-budget --memory-budget --runtime --runner --custom-ops
  test: -h --help --only --fuzz --seed --json -q --quiet --strict --target --rules --enable --disable
    --set --fidelity --runtime --runner --custom-ops --time-limit
  audit: -h --help --rule --node --json -q --quiet
  search: -h --help --where --use --dim --shape --const --inputs --outputs --dynamic --opset --retype
    --precision --keep-float32 --rename --ir-version --all --json -q --quiet --fold-all --trust-dim-names
  explain: -h --help --at --target --rules --enable --disable --set --fidelity --dim --shape --const --inputs
    --outputs --dynamic --opset --retype --precision --keep-float32 --rename --ir-version --all --json
    -q --quiet --fold-all --trust-dim-names
  info: -h --help --tensors --json -q --quiet
  list: -h --help --target --rules --enable --disable --set --fidelity --json -q --quiet
  adapt: -h --help -o --output --external-data --no-external-data --target --rules --enable --disable
    --set --fidelity --dim --shape --const --inputs --outputs --dynamic --opset --retype --rename --ir-version
    --fold-all --precision --keep-float32 --trust-dim-names --audit --report --expect --provenance --stop-after
    --verify --input --test-dim --test-shape --atol --rtol --time-limit --time-budget --memory-budget
    --runtime --runner --custom-ops --write-anyway --dry-run --timings --save-target --answers --max-calls
    --json -q --quiet
  replay: -h --help -o --output --files --dry-run --json -q --quiet
  diff: -h --help --json -q --quiet
parameters:
  coreml: max_rank onnxruntime fuse_ops keep_idioms unroll_budget
  default: fuse_ops keep_idioms unroll_budget
  dla-cleanup: ''
  dla: max_rank max_size tensorrt fuse_ops keep_idioms unroll_budget
  none: ''
  onnxruntime: onnxruntime fuse_ops keep_idioms unroll_budget
  iree: fuse_ops iree keep_idioms unroll_budget
  mnn: fuse_ops keep_idioms mnn unroll_budget
  ncnn: fuse_ops keep_idioms max_rank ncnn unroll_budget
  opencv: fuse_ops keep_idioms opencv unroll_budget
  openvino: fuse_ops keep_idioms openvino unroll_budget
  tract: fuse_ops keep_idioms tract unroll_budget
rules:
  common/activation.yaml: hard-sigmoid hard-sigmoid-gate hard-swish gelu gelu-tanh mish swiglu swiglu-at-opset-28
    geglu log1p expm1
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
    expand-after-unary expand-chain tile-as-expand expand-before-matmul
  common/gather.yaml: shuffle-as-gather roll-as-gather repeat-as-gather
  common/gemm.yaml: matmul-add-as-gemm transposed-matmul-as-gemm transpose-into-gemm gemm-transposed gemm-add
    gemm-zero-bias gemm-between-reshapes matmul-add-as-flat-gemm matmul-between-reshapes einsum-as-matmul
  common/mask.yaml: positions-are-nonnegative gather-whole-matrix gathernd-whole-matrix masks-added-once
  common/matmul.yaml: matmul-scale gemm-scale gemm-shift gemm-batchnorm matmul-batchnorm scale-into-matmul
    shift-into-matmul matmul-chain matmul-before-slice
  common/noop.yaml: identity-noop dropout-noop dropout-mask unused-output expand-noop transpose-noop pad-noop
    slice-noop gather-noop variadic-noop split-noop concat-empty reduce-noop pool-noop resize-noop scatter-everything
    zero-state
  common/norm.yaml: layer-norm rms-norm norm-without-upcast norm-scale layer-norm-shift group-norm channel-norm-scale
    channel-norm-shift lp-norm lp-norm-unclamped lp-norm-clamped
  common/pad.yaml: pad-into-conv pad-into-conv-integer pad-into-average-pool pad-into-max-pool explicit-pads
    transposed-pad-into-conv crop-into-conv
  common/reshape.yaml: reshape-noop reshape-round-trip reshape-chain reshape-chain-copying reshape-chain-known-shape
    reshape-chain-computed-shape reshape-constant-target reshape-as-unsqueeze unsqueeze-chain squeeze-chain
    reshape-across-elementwise reduce-keepdims pad-between-squeezes flatten-as-reshape reshape-allowzero
  common/respell.yaml: range-of-scalars slice-reverse-to-start stft-ranks
  common/rotary.yaml: rotary-embedding rotary-partial rotary-before-heads
  common/scale.yaml: scale-before-matmul scale-before-transpose scale-before-reshape scale-before-split
  common/sequence.yaml: sequence-at sequence-length sequence-append sequence-concat split-to-sequence
    sequence-insert sequence-erase
  common/shape.yaml: shape-of-elementwise gather-as-vector shape-range pick-from-sizes resize-sizes-as-scales
    pick-from-list reorder-sizes
  common/siblings.yaml: sibling-matmuls bias-before-split reshape-before-split transpose-before-split
    rotation-sign-into-sine rotation-before-split
  common/slice.yaml: slice-chain slices-as-split concat-chain concat-of-split split-of-concat slice-of-concat
    unbind-as-split slice-into-concat slice-of-slice
  common/transpose-sinking.yaml: transpose-after-unary transpose-after-broadcast transpose-other-operand
    transpose-after-concat transpose-after-reduce transpose-after-slice softmax-between-transposes pad-between-transposes
  common/transpose.yaml: transpose-chain transpose-of-flattened-batch split-axis-before-transpose squeeze-before-transpose
    depth-to-space
  coreml/operands.yaml: coreml-gather-of-scalar coreml-mask-reshaped-first coreml-split-as-slices coreml-matmul-of-vector
    coreml-pool-of-rows coreml-global-pool-of-rows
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
  lowering/activations.yaml: neg-as-mul hard-swish-as-product swish-as-product gated-unit-as-product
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
  lowering/rank-reduction.yaml: high-rank-reshape high-rank-transpose high-rank-transpose-in-steps high-rank-reduce
    high-rank-reduce-in-steps high-rank-pointwise high-rank-broadcast high-rank-expand high-rank-matmul
    high-rank-along-axis high-rank-arg-extreme high-rank-layer-norm high-rank-concat high-rank-split high-rank-gather
    high-rank-slice
  lowering/recurrent.yaml: lstm-unrolled gru-unrolled rnn-unrolled
  lowering/where.yaml: where-as-blend where-as-bound
  lowering/written-out.yaml: abs-as-max min-as-max sum-as-adds mish-as-product selu-as-elu prelu-as-relus
    batchnorm-as-scale rms-norm-written-out reduce-l2-written-out log-softmax-as-softplus gemm-as-matmul
    space-to-depth-as-transpose space-to-depth-in-usual-order
  onnxruntime/activation.yaml: ort-gelu ort-fast-gelu
  onnxruntime/attention.yaml: ort-attention ort-attention-of-rows ort-attention-of-heads ort-nan-guard-last
    ort-gemm-of-heads ort-attention-in-float32
  onnxruntime/matmul.yaml: ort-fused-matmul ort-fused-matmul-scale
  onnxruntime/norm.yaml: ort-skip-layer-norm ort-skip-layer-norm-with-sum ort-skip-rms-norm ort-residual-as-sum
  onnxruntime/release.yaml: ''
  onnxruntime/rotary.yaml: ort-rotary-embedding ort-rotary-partial ort-rotary-before-heads
  adapt/barriers.yaml: product-between identity-between
  common/attention-forms.yaml: attention-mask-last shape-of-scores attention-in-float32 repeat-cached-heads
  common/attention-operands.yaml: ''
  common/blocks.yaml: space-to-depth unshuffle-into-conv slices-as-space-to-depth slices-into-conv space-to-batch-as-dilation
  common/control-flow.yaml: unroll-loop unroll-scan unroll-sequence-map optional-element
  common/fill.yaml: unary-of-fill broadcast-of-fills concat-of-fills logic-as-expand
  common/grouped-heads.yaml: grouped-heads-as-rows
  common/nonzero.yaml: unary-before-masking broadcast-before-masking masked-scatter-as-where masked-rows-as-where
    nonzero-as-range
  common/quantization.yaml: requantize-noop transpose-into-quantized-weight
  common/scatter.yaml: scatter-as-concat scatter-elements-as-concat
  common/stack.yaml: stack-of-rows stack-of-parts stack-of-windows gather-in-order gathernd-in-order split-axis-between-transposes
  common/tokens.yaml: tokens-round-trip merge-axes-before-transpose
  common/transpose-regions.yaml: cumsum-between-transposes split-between-transposes gather-between-transposes
    tile-between-transposes resize-between-transposes prelu-between-transposes quantize-between-transposes
    shape-of-transpose
  domains/com.microsoft.yaml: ''
  ends/argmax.yaml: argmax-output
  ends/boxes.yaml: boxes-from-one-output boxes-from-two-outputs
  ends/channels-last.yaml: channels-last-output
  ends/image.yaml: image-from-bytes image-into-conv
  ends/lengths.yaml: mask-from-lengths
  ends/scores.yaml: ''
  ends/softmax.yaml: softmax-output softmax-output-of-old-opsets
  ends/top-k.yaml: top-k-output
  lowering/attributes.yaml: default-written-out split-written-out slice-axes-written-out resize-written-out
    layer-norm-with-bias
  lowering/bits.yaml: bit-shift-as-arithmetic pack-as-arithmetic unpack-as-arithmetic
  lowering/bools.yaml: where-of-constants where-of-infinity where-of-integers cast-before-moving logic-as-integers
    integer-mask-as-clip integer-comparison-as-clip float-mask-as-sign float-comparison-as-sign
  lowering/broadcasts.yaml: operands-of-one-rank expand-of-one-rank matmul-of-matrices matmul-of-whole-stack
    vector-as-row indices-as-row
  lowering/comparisons.yaml: is-nan-as-equal is-inf-as-greater comparison-mirrored equal-as-bounds cast-to-bool-as-equal
    logic-between-casts
  lowering/composites.yaml: activation-written-out relu-as-max sigmoid-and-tanh-exchanged softmax-written-out
    instance-norm-written-out lp-normalization-written-out lrn-as-pool
  lowering/constants.yaml: large-constant-folded
  lowering/contractions.yaml: einsum-by-pairs
  lowering/detours.yaml: equal-to-itself-as-bound softplus-below-bound conv-bias-apart stepped-slice-as-range
    resize-as-blends
  lowering/directions.yaml: last-state-from-all recurrent-forward-only recurrent-zeros-written-out
  lowering/elementwise.yaml: or-equal-written-out gelu-written-out celu-as-elu narrow-integers-as-int32
    integer-extreme-as-where integer-clip-as-min-max pow-of-one-type other-type-as-float32 bit-cast-as-cast
    bitwise-not-as-sub bitwise-as-arithmetic dropout-as-identity
  lowering/gathers.yaml: gather-elements-as-gather gather-nd-as-gather scatter-as-constant-gather scatter-as-computed-gather
    gather-from-front gather-by-vector pad-as-gather one-hot-as-gather
  lowering/images.yaml: conv-1d-as-2d pool-1d-as-2d resize-as-gathers resize-as-matmuls
  lowering/integers.yaml: cast-as-lookup small-integers-as-floats integer-arithmetic-as-floats gather-as-matmul
  lowering/layers.yaml: gemm-of-rows grouped-matmul-as-matmul causal-conv-as-conv
  lowering/logarithms.yaml: log1p-written-out expm1-written-out log-cumsum-exp-by-steps
  lowering/norms.yaml: layer-norm-written-out rms-norm-widened group-norm-as-instance-norm batchnorm-in-training-written-out
    softmax-on-last-axis cross-entropy-written-out likelihood-loss-written-out mean-variance-norm-written-out
  lowering/operands.yaml: shape-range-as-slice reshape-without-allowzero split-as-slices pad-every-axis
    pad-wrap-as-gather pad-bool-as-float32 center-crop-pad-as-pad resize-every-axis reduce-over-no-axes
    last-index-as-first
  lowering/operators.yaml: mod-written-out mod-of-floats-as-fmod mod-by-power-of-two pow-as-products pow-as-sqrt
    sub-as-add div-as-mul extreme-by-pairs floor-and-ceil-mirrored round-as-floor sign-as-clips
  lowering/quantization.yaml: quantize-by-zero-point weights-quantized-now quantize-written-out dequantize-written-out
    quantization-pair-as-floats
  lowering/reductions.yaml: reduce-written-out log-sum-exp-written-out reduce-mean-as-global-pool global-pool-as-reduce
    reduce-mean-as-sum reduce-with-keepdims reduce-axis-by-axis reduce-sum-as-matmul arg-min-as-arg-max
    cumsum-as-matmul cumsum-as-adds
  lowering/reshapes.yaml: reshaping-as-reshape squeeze-axis-by-axis reshaping-as-computed-reshape reshape-target-in-full
    depth-to-space-as-transpose expand-as-tile expand-as-computed-mul
  lowering/sampling.yaml: grid-sample-as-gathers affine-grid-written-out resize-symmetric-as-half-pixel
    antialias-as-matmuls col2im-as-gather counted-padding-as-pad average-pool-as-conv lp-pool-as-conv
  lowering/scatters.yaml: trilu-as-where gather-nd-without-batch coordinates-as-int64 scatter-mean-as-sums
    scatter-nd-as-reduction scatter-elements-as-reduction tensor-scatter-as-scatter cumprod-as-products
  lowering/signals.yaml: dft-as-matmuls stft-as-conv window-written-out
  lowering/slices.yaml: split-as-constant-slices slice-axis-by-axis slice-bounds-inside stepped-slice-as-gather
    gather-row-as-slice gather-as-many-slices
  lowering/sorting.yaml: top-k-by-steps
  lowering/steps.yaml: ''
  lowering/transformers.yaml: attention-as-defined rotary-embedding-of-halves
  lowering/windows.yaml: conv-border-as-pad pool-border-as-pad nearest-as-asymmetric resize-1d-as-2d stepped-slice-as-reshape
    instance-norm-1d-as-2d volume-pool-as-image-pool pool-3d-as-2d
  mnn/importer.yaml: mnn-defaults mnn-cast-to-bool mnn-indices-from-front mnn-remainder-of-magnitudes
    mnn-where-broadcast mnn-bools-as-bytes mnn-lstm-outputs mnn-weight-scales
  ncnn/batch.yaml: concat-behind-batch slice-behind-batch expand-behind-batch softmax-behind-batch reduce-behind-batch
    reduce-all-as-vector operands-behind-batch stacks-behind-batch matrices-behind-batch concat-as-sum-of-pads
  ncnn/embeddings.yaml: embedding-of-matrices embedding-of-eight-rows embedding-as-matmul cast-as-table
  ncnn/idioms.yaml: recurrent-idiom channel-shuffle-idiom mask-subtracted infinity-as-row misfused-div-as-mul
  ncnn/masks.yaml: mask-as-table threshold-as-table additive-mask-as-table inverted-mask-as-equal sum-of-masks-as-and
    nan-guard-of-finite-mask
  ncnn/release.yaml: ''
  onnxruntime/heads.yaml: ort-attention-scaled-key ort-attention-grouped-heads ort-attention-cache ort-attention-new-cache
  onnxruntime/operands.yaml: ort-split-without-heads ort-mask-before-slice
  onnxruntime/quantized.yaml: ort-matmul-4-bits ort-matmul-4-bits-in-int8
  opencv/constants.yaml: constant-of-its-own
  opencv/importer.yaml: kernel-shape-written-out cast-of-whole-numbers div-without-remainder concat-of-copied-input
    misfused-sum-respelled reshape-channels-written-out
  opencv/release.yaml: ''
  openvino/importer.yaml: openvino-channel-order
  tract/importer.yaml: tract-positions-compared tract-copies-before-product tract-range-upward tract-cast-to-int64
    tract-sizes-as-output tract-size-as-number tract-first-states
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
- ceil(number)
- chain_inputs(tensor)
- cumsum(list)
- floor(number)
- fold(tensor)
- from_constants(*tensors)
- from_shapes(*sizes)
- has_attribute(tensor, name)
- initializers(tensor)
- input(which)
- inputs()
- int(number)
- integer_bounds(tensor)
- is_pinned(tensor)
- is_sensitive(tensor)
- is_trained(tensor)
- is_transpose(a, b)
- keys(map)
- largest_magnitude(tensor)
- log2(number)
- new_input(name, dtype, shape)
- new_output(name, tensor)
- node_count(subgraph)
- opset_requested()
- output(which)
- outputs()
- region(tensor, *ops)
- round(number)
- smallest_magnitude(tensor)
- sqrt(number)
- trip_count(tensor)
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
- Moving
- Recurrent
- recurrent_states()
- drawn_from(x)
- drawn_once(x)
- uniform(value)
- off_centre()
- projected_by(w)
- fusion_requested()
- empty_only_with_inputs(sizes)
- may_fuse(sizes)
- may_skip_reader(x)
- is_moderate(c)
- largest_factor(scaled, c)
- can_distribute(b, c, y)
- can_add(b, c, y)
- can_pass_weights(c, w)
- can_round_anew(y, w)
- can_magnify(w, c, y)
- can_chain(w, b, next, y)
- is_centred(mean, var, eps, times)
- can_normalize(y, w, b, mean, var, eps)
- can_scale_weights(scaled, c)
- stretched(x, batch, length)
- with_sizes(shape, axis, sizes)
- is_reshaped_to(y, target, shape)
- has_zero(shape)
- last_end()
- rows_of(x, axis, start, end)
- line_along(flat, shape, axis)
- laid_along(line, shape, axis)
