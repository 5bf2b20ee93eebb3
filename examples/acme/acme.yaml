# yaml-language-server: $schema=../../schemas/target.json
target: acme
why: Lowers a model to what the Acme NPU runs. The chip and its manual are made up.
extends: default
fidelity: finite
use: chip.yaml

stages:
  - name: lower
    rules: [rules]
    passes: [fold-constants, prune]

ops:
  Activation: [Relu, Sigmoid, Tanh, Clip]
  Arithmetic: [Add, Mul]

supports:
  - match: Conv(x, w, b?, strides=strides, **_)
    source: Acme manual, section 3
    where:
      - &image
        limit: is_image(x)
        why: Buffers are laid out when the model is compiled.
        source: Acme manual, section 2
      - const(w, b)
      - max(strides) <= 2
  - match: MaxPool(x, kernel_shape=kernel, **_)
    source: Acme manual, section 4
    where: [*image, max(kernel) <= 3]
  - match: Activation(x, *bounds, **_)
    source: Acme manual, section 5
    where: [*image, const(*bounds)]
  - match: HardSigmoid(x, **_)
    where:
      - *image
      - limit: firmware >= "2.0"
        source: a post on Acme's forum
        confirmed: false
  - match: x = Arithmetic(_, _)    # The limit is on the result.
    source: Acme manual, section 6
    where: *image
