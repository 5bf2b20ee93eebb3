version: 1
target: default
why: Makes a model smaller for any runtime, and changes its results by no more than rounding.
fidelity: rounding
stages:
  - name: simplify
    rules: ["builtin:common/*.yaml"]
    passes: [prune]
