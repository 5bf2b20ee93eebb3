# The words that the built-in rules share. A file gets them with `use: builtin:definitions.yaml`.
version: 1

parameters:
  fuse_ops:
    type: bool
    default: false
    why: Whether to make fused ops that may refuse an empty batch, as --opset does.
  keep_idioms:
    type: bool
    default: true
    why: Whether to keep the forms that converters need, where another would be a node shorter.

ops:
  # Each element of the result comes from the same element of the first input. Only Clip has more
  # inputs, and those are scalars.
  Unary: {trait: unary}
  # Never PRelu, whose data does not broadcast to its slope.
  Broadcasting: {trait: broadcasting, except: StringConcat}
  # They keep the elements and their order, and change only the shape.
  Reshaping: {trait: reshaping, except: Identity}
  # Each element of the result is an element of the first input.
  Moving: [Reshaping, Transpose, Slice, Gather, Tile, Expand]
  Reduce: {trait: reduce}
  # `Scale(x, c)` finds x * c, c * x and x / c, but never c / x. Shift is the same.
  Scale: [Mul, Div]
  Shift: [Add, Sub]
  Recurrent: {trait: recurrent}

patterns:
  # A Transpose that moves only axes of size 1 is a change of shape too.
  reshaped(x):
    match: Reshaping(x, *_, **_) | Transpose(x, perm=p)
    let:
      moved: "[axis for axis in p if not provable(x.shape[axis] == 1)]"
    where: (p is none or moved == sorted(moved)) and may_skip_reader(x)

  recurrent_states(): y, *_ = Recurrent(*_, **_); y

  # A BatchNormalization at inference, with one constant of each kind for each channel.
  batchnorm(x, scale, shift, mean, var, eps):
    match: y = BatchNormalization(x, scale, shift, mean, var, epsilon=eps, momentum=_)
    where: const(scale, shift, mean, var) and scale.dtype == mean.dtype == x.dtype

  # A tensor whose elements all come from x, by up to two steps.
  drawn_from(x): drawn_once(drawn_once(x))
  drawn_once(x): part_of(x) | Moving?(x, *_, **_)
  # A computed tensor that holds the one element of a constant throughout.
  uniform(value):
    match: |
      drawn_from(Expand(Constant(value=value), _) | Tile(Constant(value=value), _)
                 | ConstantOfShape(_, value=value))
    where: prod(value.shape) == 1

  zeros(): drawn_from(drawn_from(filled_with_zeros()))
  filled_with_zeros():
    match: Expand(zero, _) | ConstantOfShape(_, value=0) | zero
    where: zero is none or (const(zero) and all(e == 0 for e in elements(zero)))

  # Each row along one axis, several times in its place. `single` has a 1 after that axis, and
  # `wide` has the number of times there.
  repeated(single, wide):
    match: |
      wide = Expand(single, _)
      y = Reshaping(wide, *_, **_)
    let:
      axis: first_difference(single.shape, wide.shape) - 1
      times: wide.shape[axis + 1]
      front: single.shape[:axis + 1]
      back: single.shape[axis + 2:]
    where:
      - axis >= 0 and static(times, front[-1]) and times > 1
      - single.shape == front + [1] + back and wide.shape == front + [times] + back
      - y.shape == front[:-1] + [front[-1] * times] + back

  nonnegative():
    match: y = Relu(_) | Abs(_) | HardSigmoid(_, **_) | Clip(_, min=low, max=high)
    where: is_float(y.dtype) and (low is none or 0 <= low <= high)

  # The last steps of a written-out Gelu or normalization. A runtime that has one kernel for the
  # whole would no longer find it if a rule took these away.
  fused_by_runtimes():
    match: Add?(Cast?(_ * (1 + (Erf(_) | Tanh(_))) | _ / Sqrt(_) | _ * Reciprocal(_), **_) * _, _)

  # (x - mean) / deviation, where the mean is many times the deviation.
  off_centre():
    match: y = Scale(Shift(_, mean), c)
    where: const(mean, c) and largest_magnitude(mean) * largest_factor(y, c) > 16

  # The result of a product with weights, which can take in a scale. It may have been cut into
  # heads since, as long as nothing else reads it on the way.
  projected(): projected_by(_)
  projected_by(w):
    match: |
      product = MatMul(_, w) | Gemm(_, w, b?, **_)
      biased = Add?(product, bias)
      moved = Transpose?(heads_of(biased), **_)
      part = part_of(moved) | moved
      y = Transpose?(heads_of(part), **_)
    where:
      - scalable(w) and w.rank == 2 and const(b, bias)
      - all(use_count(v) == 1 for v in [product, biased, moved, part, y])
  heads_of(x):
    match: y = Reshape?(x, _, **_)
    where: use_count(y) == 1
  part_of(x): "*_, part, *_ = Split(x, _?, **_); part"

functions:
  # With 16 bits, a new order of operations may overflow where the old one did not.
  is_wide(x): x.dtype in [float32, float64]
  # ONNX Runtime has most activations and fused ops for these two alone.
  is_usual_float(x): x.dtype in [float16, float32]

  # A model that merely has an opset has not asked for that opset's ops.
  fusion_requested(): fuse_ops or opset_requested()
  # For an op that refuses an empty tensor. Callers can avoid an empty input, but not a size that
  # depends on data.
  empty_only_with_inputs(sizes): >
    all(size > 0 or (from_shapes(size) and not provable(size == 0)) for size in sizes)
  may_fuse(sizes): >
    all(size > 0 for size in sizes) or (fusion_requested() and empty_only_with_inputs(sizes))

  # A float constant that a rule may replace. A weight that others read would be stored twice.
  foldable(w): >
    const(w) and (is_wide(w) or w.dtype == float16)
    and (use_count(w) == 1 or w.rank <= 1 or prod(w.shape) <= 256)
  # Float16 weights would be rounded anew, which adds up over the layers of a model.
  scalable(w): foldable(w) and is_wide(w)
  # A runtime needs to see these products and their weights as the quantizer left them.
  is_quantized(x): made_by(x) == "DequantizeLinear"

  # Whether a rule may merge the change of shape that reads x into the next one. pnnx knows a
  # recurrent layer only with its Squeeze, or with its Transpose and Reshape.
  may_skip_reader(x): >
    not keep_idioms
    or x is not (recurrent_states() | Transpose(recurrent_states(), perm=[0, 2, 1, 3]))

  # Whether c broadcasts to x, and leaves its shape as it is.
  within(c, x): c.rank == 0 or broadcast(c, x) == x.shape
  is_scalar(c, x): const(c) and prod(c.shape) == 1 and (c.rank == 0 or c.rank <= x.rank)
  number(c): elements(c)[0]

  # Regrouping may magnify a rounding error 256 times, which leaves 16 of float32's 24 bits.
  # Adding a large constant costs digits, and some models do it for just that.
  is_modest(c): >
    const(c) and (largest_magnitude(c) <= 256 if is_float(c.dtype)
                  else all(abs(e) <= 256 for e in elements(c)))
  # Factors that can be joined to others with no overflow or underflow, in any element.
  is_moderate(c): largest_magnitude(c) <= 2.0 ** 32 and smallest_magnitude(c) >= 2.0 ** -32
  # The most that `scaled`, a Scale by c, multiplies an element by.
  largest_factor(scaled, c): >
    largest_magnitude(c) if made_by(scaled) == "Mul" else 1 / smallest_magnitude(c)
  # Whether y, which is (v + b) * c, can be v * c + b * c. Where v is about -b, those two cancel.
  can_distribute(b, c, y): is_moderate(c) and largest_magnitude(b) * largest_factor(y, c) <= 256
  # Whether y, which is (v + b) + c, can be v + (b + c). An epsilon in c would be lost beside b, and
  # two large terms may be there to round v.
  can_add(b, c, y): |
    first = largest_magnitude(b)
    second = largest_magnitude(c)
    (is_modest(c)
     and (first == 0 or second == 0
          or (is_wide(c) and first <= 256 * min(second, 1) and min(first, second) <= 16
              and (is_trained(c) or first <= 2 ** 16 * smallest_magnitude(c))
              and not is_sensitive(y))))
  # Whether (v + c) times w can be v times w, plus c times w. Each input of the layer brings two
  # terms that may cancel, so the bound is tighter.
  can_pass_weights(c, w): largest_magnitude(c) * largest_magnitude(w) <= 16
  # Whether y, which comes from a product with w, may change in its last digit. Trained weights
  # leave no value exactly on a step.
  can_round_anew(y, w): is_trained(w) or not is_thresholded(y)
  # Whether y, a Scale by c, can go into the weights w before it. Those may take a difference.
  can_magnify(w, c, y): is_trained(w) or largest_factor(y, c) <= 256
  # Whether y, from a layer with weights w and bias b and then one with weights `next`, can be one.
  can_chain(w, b, next, y): >
    largest_magnitude(w) * largest_magnitude(next) <= 256 and can_pass_weights(b, next)
    and not is_sensitive(y)
  # Whether no channel's mean is more than so many times its deviation. A channel that never varies
  # would be the difference of two large terms.
  is_centred(mean, var, eps, times): |
    means = elements(mean) * (var.shape[0] // prod(mean.shape))
    (mean is none
     or (var.shape[0] <= 65536
         and all(m * m <= times * times * (v + eps) for m, v in zip(means, elements(var)))))
  # Whether y, a BatchNormalization of a layer with weights w and bias b, can go into those.
  can_normalize(y, w, b, mean, var, eps): >
    is_centred(mean, var, eps, 256) and is_centred(b, var, eps, 256) and can_round_anew(y, w)
  # Whether `scaled`, a Scale by c, can go into the next weights. A mean would follow it there,
  # and the new weights would no longer show how small the deviation was.
  can_scale_weights(scaled, c): >
    is_moderate(c) and scaled is not fused_by_runtimes() and scaled is not off_centre()

  padded(shape, rank): "[1] * (rank - len(shape)) + shape"
  # Whether c is a constant that varies along one axis at most, of this size, in this rank.
  along(c, rank, axis, size): >
    const(c) and c.rank <= rank and
    all(n == 1 or (i == axis and n == size) for i, n in enumerate(padded(c.shape, rank)))
  # Such a constant as a vector of that size.
  spread(c, size): Reshape(c, shape=[-1]) * ([1] * size)

  # The nodes broadcast the batch and the sequence of x, which is [batch, heads, sequence, size] or
  # [batch, sequence, hidden]. A fused op needs them whole.
  stretched(x, batch, length): >
    x if provable(x.shape[0] == batch and x.shape[-2] == length)
    else Expand(x, [batch] + [1] * (x.rank - 3) + [length, 1])

  # What a BatchNormalization multiplies each channel by, and what it makes of a bias.
  gain(scale, var, eps): scale / Sqrt(var + eps)
  normalized(b, factors, shift, mean): ((b or 0) - mean) * factors + shift

  # For guards whose work grows with the square of a list.
  are_few(items): len(items) <= 1024
  # The shape with these sizes in place of one axis.
  with_sizes(shape, axis, sizes): shape[:axis] + sizes + shape[axis + 1:]
  # Whether y has this shape, or its Reshape asks for it. A computed size of 0 would copy another.
  is_reshaped_to(y, target, shape): >
    y.rank == len(shape)
    and all(provable(y.shape[i] == size) or (target.shape == [y.rank] and target.value[i] == size)
            for i, size in enumerate(shape))
  # In a Reshape's target, such a 0 would copy another size.
  has_zero(shape): any(provable(size == 0) for size in shape)
  last_end(): "9223372036854775807"
  rows_of(x, axis, start, end): >
    x if provable(start == 0 and end >= x.shape[axis])
    else Slice(x, starts=[start], ends=[end], axes=[axis])
  # Of the elements of a tensor in one list, those along one axis; and the elements of a tensor that
  # varies only along that axis.
  line_along(flat, shape, axis): flat[:prod(shape[axis:]):prod(shape[axis + 1:])]
  laid_along(line, shape, axis): |
    inner = range(prod(shape[axis + 1:]))
    [item for item in line for _ in inner] * prod(shape[:axis])
  inverse(perm): "[index(perm, axis) for axis in range(len(perm))]"
  # The permutation that exchanges an axis and the next.
  swapping(axis, rank): range(axis) + [axis + 1, axis] + range(axis + 2, rank)
  first_difference(a, b): >
    [i for i in range(min(len(a), len(b))) if not provable(a[i] == b[i])][0]
