# The operands of an attention as the nodes take them, and what a fused op needs in their place.
version: 1
use: builtin:definitions.yaml

patterns:
  # The mask is added, or it says where a number that no score can move takes the score's place.
  masked(scores, mask, hidden, shown, fill):
    match: scores + mask | Where(hidden, fill, scores) | Where(shown, scores, fill) | scores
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

functions:
  scale_from(times, over): 1.0 * number(times) if times else 1 / number(over) if over else 1.0
  # ONNX Runtime refuses any other scale.
  is_scale(value): 1e-30 < value < 1e30
  as_added(mask, hidden, shown, fill): >
    Where(hidden, fill, 0) if hidden else Where(shown, 0, fill) if shown else mask
  # A Where hides whatever an unused slot of a cache holds, and a sum would let a NaN through. So
  # the keys that no query sees become zeros, unless they have just been projected.
  is_exposed(keys, fill): fill is not none and keys is not projected()
  cleared(keys, added): |
    whole = added if added.rank == 4 else Unsqueeze(added, axes=range(4 - added.rank))
    is_unused = Less(ReduceMax(whole, axes=[1, 2]), 0)
    Where(is_unused, 0, keys) if not provable(not any(elements(is_unused))) else keys
  # Whether there are keys whenever there are queries, as when the tokens attend to themselves.
  has_keys(q, keys, v): >
    provable(v.shape[2] > 0 or v.shape[2] >= q.shape[2]
             or (keys.shape[3] >= q.shape[2] and empty_only_with_inputs([v.shape[2]])))
