# The release of ncnn and pnnx, and the words that their target and its rules share.
version: 1
use: builtin:definitions.yaml

parameters:
  ncnn:
    type: version
    default: "20261020"
    why: The oldest release of pnnx and ncnn that is to run the model.

patterns:
  # Integers that reach an embedding with the bits that they were fed with.
  fed():
    match: drawn_once(Clip?(drawn_from(x), *_, **_))
    where: is_input(x) and is_integer(x.dtype)

  # The first output of a recurrent layer, read as PyTorch's exporter does.
  recurrent_in_idiom():
    match: |
      y, *_ = Recurrent(*_, **_)
      squeezed = users(y, Squeeze(y, axes=[1]))
      turned = users(y, Transpose(y, perm=[0, 2, 1, 3]))
      y
    where: use_count(y) == 1 and len(squeezed if y.shape[1] == 1 else turned) == 1

  # A tensor whose first axis has just been put behind one of size 1.
  put_behind_one(source):
    match: y = Unary?(Reshaping(source, *_, **_) | Transpose(source, **_), *_, **_)
    where: source.rank > 1 and y.shape[0] == 1 < source.shape[0] and source.shape[0] in y.shape
  has_batch_for_sure(): Unary?(Conv(*_, **_) | LayerNormalization(*_, **_), *_, **_)

  # pnnx makes one layer of each of these, which ncnn lacks or gets wrong.
  misfused(): softsign() | norm_of_several_axes()
  softsign(): x / (Abs(x) + 1)
  norm_of_several_axes():
    match: x / Sqrt(ReduceMean(x ** 2 | x * x, axes=axes) + _)
    where: len(axes) > 1 and axes == range(axes[0], x.rank)

  # The scores of an attention, plus a mask that is broadcast along the queries or the keys.
  # pnnx drops an Expand there.
  broadcast_mask(scores, mask):
    match: |
      scores = Scale?(MatMul(_, _), _)
      y = scores + Expand?(mask, _)
      weights = users(y, Softmax(y, axis=-1))
      y
    where: len(weights) > 0 and scores.rank > 2 and padded(mask.shape, 2)[-2:] != y.shape[-2:]

  transposed(perm): Unary?(Transpose(_, perm=perm), *_, **_)

functions:
  # ncnn runs a layer once for each item of the batch. That is the first axis of whatever a Conv,
  # a product with weights or a norm reads or makes, and pnnx follows it from there.
  may_be_batch(x, axis): (axis == 0 and x.rank > 1) or (axis > 0 and first_axis_in(x) == axis)
  first_axis_in(x): >
    1 if x is transposed([_, 0, *_]) else 2 if x is transposed([_, _, 0, *_])
    else 3 if x is transposed([_, _, _, 0, *_]) else 0
  # A constant has no batch, so one that varies along that axis is misread.
  has_batch(c, y): c.rank == y.rank > 1 and c.shape[0] > 1 and from_constants(c)
  # Whether the batch of an operand may be another axis than that of the result.
  crosses_batch(x, y): >
    x.rank == y.rank
    and (x is put_behind_one(_) if y.shape[0] > 1 else x is put_behind_one(has_batch_for_sure()))
  # pnnx writes a constant of one element as a number, which ncnn cannot read if it is infinite.
  is_single(c): const(c) and prod(c.shape) == 1
  is_infinite(c): is_single(c) and abs(number(c)) == inf
  is_full(x): static(x.shape) and prod(x.shape) > 0
  # The elements before an axis, along it, and after it.
  around(shape, axis): "[prod(shape[:axis]), shape[axis], prod(shape[axis + 1:])]"
