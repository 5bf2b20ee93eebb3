# yaml-language-server: $schema=../../schemas/target.json
target: acme
why: Takes an image model from a camera's bytes to labels on the Acme NPU. The chip is made up.
release: "1.0"
requires: "0.1"
extends: default
fidelity: finite
use: chip.yaml

stages:
  # These rules change the results on purpose, so they make only ONNX's own ops. What the later
  # stages make of those is then verified like the rest.
  - name: ends
    rules: [rules/ends.yaml]
  - name: lower
    rules: [rules/lower.yaml]
  # Each op of the chip comes between two Transposes, which the built-in rules move and cancel.
  - name: channels-last
    rules: [rules/select.yaml, rules/fuse.yaml, "builtin:common/transpose*.yaml", "builtin:common/noop.yaml"]
    passes: [fold-constants, cse, prune]
  - name: annotate
    passes: [infer-shapes]

expect:
  acme.camera: 1

ops:
  Activation: [Relu, Sigmoid, Tanh, Clip]
  Arithmetic: [Add, Mul]

supports:
  - match: com.acme.Normalize(_, **_) | com.acme.Mean(_)
    source: Acme manual, section 2
  - match: com.acme.Conv(_, w, b?, _?, strides=strides, **_)
    source: Acme manual, section 3
    where:
      - &weights
        limit: const(w, b)
        why: Weights are laid out when the model is compiled.
      - max(strides) <= 2
  - match: com.acme.Dense(_, w, b?)
    source: Acme manual, section 3
    where: *weights
  - match: com.acme.MaxPool(_, kernel_shape=kernel, **_)
    source: Acme manual, section 4
    where: max(kernel) <= 3
  - match: Activation(x, *bounds, **_)
    source: Acme manual, section 5
    where: [is_image(x), const(*bounds)]
  - match: HardSigmoid(x, **_)
    where:
      - is_image(x)
      - limit: firmware >= "2.0"
        source: a post on Acme's forum
        confirmed: false
  - match: y = Arithmetic(_, _)
    source: Acme manual, section 6
    where: is_image(y)
  - match: labels, _ = com.acme.Classify(_, count=count)
    source: Acme manual, section 7
    where: count <= 16
