# Ways around what OpenVINO gets wrong.
version: 1
use: builtin:importers.yaml

functions:
  # OpenVINO carries a new order of the channels on to the next Conv, and folds it into the weights
  # the wrong way round. That shows unless the order is its own inverse.
  is_misread(order, x): >
    x.rank == 4 and len(order) == x.shape[1] and sorted(order) == range(len(order))
    and inverse(order) != order
  order_of(before, first, after, others): >
    [index(before + [first] + after, part) for part in [first] + others]

patterns:
  gathered(x, order):
    match: Gather(x, indices=order, axis=1)
    where: is_misread(order, x)
  rejoined(x, before, first, after, others):
    match: |
      *before, first, *after = Split(x, _?, axis=1, **_)
      Concat(first, *others, axis=1)
    where: is_misread(order_of(before, first, after, others), x)

  misfolded(): carried(carried(carried(carried(gathered(_, _) | rejoined(_, _, _, _, _)))))
  carried(x): x | Unary(x, *_, **_) | Broadcasting(*_, x, *_, **_) | depthwise(x)
  depthwise(x):
    match: Conv(x, *_, group=groups, **_)
    where: groups > 1

rules:
  - id: openvino-channel-order
    why: OpenVINO does not take a Gather by a matrix for a new order of the channels.
    for:
      - {node: "gathered(x, order)", order: order}
      - node: rejoined(x, before, first, after, others)
        order: order_of(before, first, after, others)
    match: y = $node
    rewrite: Squeeze(Gather(x, tensor([$order], int64), axis=1), axes=[1])
    examples:
      - given: |
          (float[1,3,2,2] x) => (float[1,3,2,2] y) <int64[3] i = {1, 2, 0}> { y = Gather<axis=1>(x, i) }
        becomes: Squeeze(Gather(x, _, axis=1), axes=[1])
      - given: |
          (float[1,3,2,2] x) => (float[1,3,2,2] y) {
            r, g, b = Split<axis=1, num_outputs=3>(x)  y = Concat<axis=1>(g, b, r)
          }
        becomes: Squeeze(Gather(x, _, axis=1), axes=[1])
      - why: From RGB to BGR is its own inverse.
        given: |
          (float[1,3,2,2] x) => (float[1,3,2,2] y) <int64[3] i = {2, 1, 0}> { y = Gather<axis=1>(x, i) }
        unchanged: true
