# The operands of an attention as the nodes take them, and what a fused op needs in their place.
version: 1
use: builtin:definitions.yaml

patterns:
  # The mask is added, or it says where a number that no score can move takes the score's place.
  # GPT-2 does both.
  masked(scores, mask, hidden, shown, fill):
    match: Add?(Where(hidden, fill, scores) | Where(shown, scores, fill) | scores, mask)
    where: fill is none or (is_scalar(fill, scores) and number(fill) <= -1e38)
  scaled(x, times, over):
    match: x * times | x / over | x
    where: all(c is none or is_scalar(c, x) for c in [times, over])
  # The scores of q and keys, on [batch, heads, sequence, size]. A rule must not name them or what
  # follows: it might read a size off them, and they would stay.
  logits(q, keys, times, over, mask, hidden, shown, fill):
    match: masked(scaled(MatMul(q, keys), times, over), mask, hidden, shown, fill)
    where:
      - q.rank == keys.rank == 4 and is_scale(scale_from(times, over))
      - static(q.shape[1], q.shape[3]) and min(q.shape[1], q.shape[3]) > 0
  softmax(x): Softmax(x, axis=3) | Cast(Softmax(Cast(x, to=float32), axis=3), to=float16)
  # PyTorch's exporters give a row that is fully masked zeros for weights.
  nan_as_zero(x): Where(IsNaN(x), 0, x)
  guarded(weights, zero):
    match: Where(IsNaN(weights), zero, weights) | weights
    where: zero is none or (is_scalar(zero, weights) and number(zero) == 0)
  heads_first(x): Transpose(x, perm=[0, 2, 1, 3])
  # Each head of x, several times in its place. x may have a 1 after the heads.
  grouped(x):
    match: y = repeated(x, _) | Gather(x, indices=i, axis=1) | Expand(x, _)
    where:
      - x.shape[0] == y.shape[0] and x.shape[-2:] == y.shape[2:] and y.shape[1] > x.shape[1] > 0
      - y.shape[1] % x.shape[1] == 0 and (x.rank == 4 or (x.rank == 5 and x.shape[2] == 1))
      - i is none or i == [head * x.shape[1] // len(i) for head in range(len(i))]
  # An attention that goes over to float32 for its mask.
  mixed(q, keys, v, times, over, mask, zero):
    match: |
      scores = (Cast(scaled(MatMul(q, keys), times, over), to=float32)
                | scaled(Cast(MatMul(q, keys), to=float32), times, over))
      MatMul(Cast?(guarded(Softmax(scores + mask, axis=3), zero), to=float16), v)
    where: q.dtype == float16 and q.rank == keys.rank == 4 and is_scale(scale_from(times, over))
  # x, with the Expand and the Pad that fit it to a fused op.
  fitted(x, target, pads):
    match: Pad?(Expand?(x, target), pads, axes=[2])
    where: target is none or (x.rank == 4 and target.value[1::2] == [1, 1] and target.shape == [4])

  # The keys or the values of the past, and then those of the new tokens.
  appended(past, new):
    match: Concat(past, new, axis=2)
    where: past.rank == new.rank == 4 and static(new.shape[1], new.shape[3])
  # A cache that the model extends for its next run, as the products of an attention read it.
  read_from_cache():
    match: |
      cache = appended(_, _)
      Scale?(Transpose?(Scale?(grouped(Unsqueeze?(cache, axes=[2])) | cache, _), **_), _)
    where: use_count(cache) > 1

functions:
  scale_from(times, over): 1.0 * number(times) if times else 1 / number(over) if over else 1.0
  # ONNX Runtime refuses any other scale.
  is_scale(value): 1e-30 < value < 1e30
  as_hiding(hidden, shown, fill): Where(hidden, fill, 0) if hidden else Where(shown, 0, fill)
  as_added(mask, hidden, shown, fill): >
    mask if fill is none else
    as_hiding(hidden, shown, fill) + mask if mask else as_hiding(hidden, shown, fill)
  # A Where hides whatever an unused slot of a cache holds, and a sum would let a NaN through. So
  # the keys that no query sees become zeros, unless the model has projected them all itself.
  is_exposed(keys, fill): fill is not none and keys is not (projected() | read_from_cache())
  cleared(keys, hidden, shown, fill): |
    added = as_hiding(hidden, shown, fill)
    whole = added if added.rank == 4 else Unsqueeze(added, axes=range(4 - added.rank))
    is_unused = Less(ReduceMax(whole, axes=[1, 2]), 0)
    Where(is_unused, 0, keys) if not provable(not any(elements(is_unused))) else keys
  # Whether there are keys whenever there are queries, as when the tokens attend to themselves.
  has_keys(q, keys, v): >
    provable(v.shape[2] > 0 or v.shape[2] >= q.shape[2]
             or ((keys.shape[3] >= q.shape[2] or v is read_from_cache())
                 and empty_only_with_inputs([v.shape[2]])))
  # [batch, heads, sequence, size], as the ops take them.
  key_heads(keys, hidden, shown, fill): >
    Transpose(cleared(keys, hidden, shown, fill) if is_exposed(keys, fill) else keys,
              perm=[0, 1, 3, 2])

  factor(scaled, c): number(c) if made_by(scaled) == "Mul" else 1 / number(c)
  ungrouped(x): Squeeze(x, axes=[2]) if x.rank == 5 else x
  joined(heads): Reshape(heads, shape=[0, 0, heads.shape[2] * heads.shape[3]])
  nan_as_zero(x): Where(IsNaN(x), 0, x)
  in_float32(q, keys, v, times, over, mask, zero): |
    product = MatMul(Cast(q, to=float32), Cast(keys, to=float32))
    scores = product * scale_from(times, over) if times or over else product
    weights = Softmax(scores + mask, axis=3)
    safe = nan_as_zero(weights) if zero else weights
    Cast(MatMul(safe, Cast(v, to=float32)), to=float16) if v.dtype == float16 else MatMul(safe, v)
  # The nodes broadcast a single head.
  all_heads(x, count): x if provable(x.shape[1] == count) else Expand(x, [1, count, 1, 1])
  # Makes them again, for x of [batch, heads, sequence, size] or [batch, sequence, hidden].
  fitted(x, target, pads): |
    sizes = target and (target if x.rank == 4 else Gather(target, [0, 2, 3]))
    whole = x if target is none else Expand(x, sizes)
    Pad(whole, pads, axes=[x.rank - 2]) if pads else whole

  # ONNX Runtime's Concat lets an empty past have any batch, and its fused ops do not. A Reshape
  # copies nothing there. Its target is no Concat, in which the runtime would put a -1 beside the 0.
  past_of(past, new): >
    past if provable(past.shape[:2] == new.shape[:2] and past.shape[3] == new.shape[3]) else
    Reshape(past, batch_of(new) * [1, 0, 0, 0] + [0, new.shape[1], 0, new.shape[3]])
  # What Shape nodes read off a cache. The mask may need that, so it cannot wait for the op.
  sizes_of(starts, ends, past, new): >
    [sizes_along(range(a, 4 if b is none else b), past, new) for a, b in zip(starts, ends)]
  sizes_along(axes, past, new): |
    more = Gather(Shape(past), axes)
    Gather(Shape(new), axes) + (more if axes == [2] else more * [1 if a == 2 else 0 for a in axes])

  swapped(x): Transpose(x, perm=[0, 2, 1, 3])
  # One item of a cache may serve a whole batch. The queries of that batch are then one long
  # sequence, so nothing of the cache is copied. `batch` is a vector of one size.
  batch_of(x): Gather(Shape(x), [0])
  as_sequence(x, batch, length, keys): |
    whole = swapped(Expand(x, Concat(batch, [1, length, 1], axis=0)))
    items = batch_of(keys)
    swapped(Reshape(whole, Concat(items, batch * [length] / items, [0, 0], axis=0)))
  # Back, from any layout that has the sequence before the heads.
  as_batch(x, batch, length, heads, size): >
    swapped(Reshape(x, Concat(batch, [length, heads, size], axis=0)))
  # How many rows y has. Where the masks of layer after layer have made that too hard to tell, the
  # queries of a decoder decide, and the op refuses a mask with more rows.
  length_of(y, q, v): >
    q.shape[2] if v is read_from_cache() and not from_inputs(y.shape[2]) else y.shape[2]
