# Steps that the lowerings share. They work on open sizes too.
version: 1
use: builtin:definitions.yaml

functions:
  as_type(x, dtype): x if provable(x.dtype == dtype) else Cast(x, to=dtype)
  # Where an op sums or squares, it does so in 32 bits at least.
  widened(x): x if is_wide(x) else Cast(x, to=float32)
  # Whether no integer in x is further from 0 than the limit.
  is_within(x, limit): |
    low, high = integer_bounds(x)
    -limit <= low and high <= limit
  is_nonnegative(x): integer_bounds(x)[0] >= 0
  bits_of(dtype): >
    8 if dtype in [int8, uint8] else 16 if dtype in [int16, uint16]
    else 32 if dtype in [int32, uint32] else 64
  unsqueezed(x, axes): Unsqueeze(x, axes=axes) if len(axes) > 0 else x

  size_of(x, axis): >
    tensor(x.shape[axis], int64) if static(x.shape[axis]) else Gather(Shape(x), axis)
  # 0, 1, 2... up to the count, with so many axes of size 1 after theirs.
  counting(count, trailing): unsqueezed(Range(0, count, 1), range(1, trailing + 1))
  # The same along an axis of x, so that it broadcasts to x.
  places_along(x, axis): counting(size_of(x, axis), x.rank - 1 - axis)
  # The permutation that exchanges an axis and the last.
  swapping_last(axis, rank): >
    [rank - 1 if i == axis else axis if i == rank - 1 else i for i in range(rank)]
  # A matrix of [old size, new size], applied along one axis.
  along_axis(x, axis, matrix): |
    swap = swapping_last(axis, x.rank)
    (MatMul(x, matrix) if axis == x.rank - 1
     else Transpose(MatMul(Transpose(x, perm=swap), matrix), perm=swap))
  # A vector with an item for each channel, so that it broadcasts to x.
  by_channel(v, x): Reshape(v, shape=[-1] + [1] * (x.rank - 2))
  # An item for each axis: the one that is given for it, or else `other`.
  for_all_axes(items, axes, rank, other): >
    [items[index(axes, axis)] if axis in axes else other for axis in range(rank)]
