# The release of OpenCV, and the words that its target and its rules share.
version: 1
use: builtin:definitions.yaml

parameters:
  opencv:
    type: version
    default: "0"
    why: >
      The oldest release of OpenCV that is to run the model. 0 means 4.10 if the shapes of the inputs
      are fixed, and else 5.

patterns:
  # OpenCV 4 keeps every tensor in floats, and a Cast to integers leaves their fractions there.
  whole(): Floor(_) | Ceil(_) | Round(_) | Sign(_) * Floor(_)
  # A multiple of the divisor, so that it does not matter how a quotient is rounded.
  multiple_of(divisor): a - Mod(a, divisor, fmod=1)

  # OpenCV 5 keeps the channels of these in blocks.
  convolved(): activated(activated(activated(Conv(*_, **_) | MaxPool(_, **_) | AveragePool(_, **_))))
  convolved_line():
    match: Reshape?(x, _, **_)
    where: x.rank != 4 and x is convolved()
  activated(x): x | Unary(x, *_, **_) | Broadcasting(*_, x, *_, **_) | BatchNormalization(x, *_, **_)

  # The importer makes one layer of each of these and the nodes before it, and gets it wrong.
  misfused(): odd_bias() | broadcast_residual() | odd_layer_norm() | log_softmax()
  odd_bias():
    match: |
      product = MatMul(_, _)
      y = product + bias
    where:
      - const(bias) and bias.rank > 1 and bias.shape != product.shape
      - product.rank == 2 or prod(bias.shape) in bias.shape or y.shape != product.shape
  broadcast_residual():
    match: |
      a = Conv(*_, **_)
      a + b
    where: b is convolved() and differ(a.shape, b.shape)
  odd_layer_norm():
    match: |
      x = _ / Sqrt(ReduceMean(_ ** 2, axes=axes) + _)
      x * scale + bias
    where:
      - axes[-1] == x.rank - 1
      - not provable(scale.shape == bias.shape == x.shape[axes[0]:])
  log_softmax(): shifted - Log(ReduceSum(Exp(shifted), *_, **_))

functions:
  # Whether the model of y is for OpenCV 5 alone, which has a new engine.
  only_5(y): opencv >= "5" or (opencv == "0" and not provable(is_pinned(y)))
  differ(a, b): any(provable(m != n) for m, n in zip(a, b))
  # OpenCV 4 makes a layer of such an operand, with the constant's name, for each node that reads it.
  is_shared(c): const(c) and use_count(c) > 1
