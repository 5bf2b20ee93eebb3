target: slim
why: Folds constants of any size, as onnxslim does, unless that stores a weight twice.
extends: default
stages:
  - name: fold-the-rest
    passes:
      - fold-constants: {all: true, copy_weights: false}
  - include: default
