version: 1
target: default
why: Makes a model smaller for any runtime, and changes its results by no more than rounding.
fidelity: rounding
# These change what callers or other tools see of the model, so they wait for --enable.
disable: [freeze-initializers, inline-functions]
stages:
  - name: prepare
    passes: [freeze-initializers, inline-functions]
  - name: simplify
    rules: ["builtin:common/*.yaml"]
    passes: [fold-constants, share-shapes, cse, prune]
  - name: annotate
    passes: [infer-shapes]
