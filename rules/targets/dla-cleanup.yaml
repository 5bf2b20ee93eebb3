version: 1
target: dla-cleanup
why: Brings elementwise work to rank 4 for NVIDIA's DLA, and keeps results and interface as they are.
fidelity: exact
disable: [castlike-as-cast, cast-of-fill, gather-narrow-indices]
stages:
  # A needless Reshape, or an unused node, would hold promotion back.
  - name: tidy
    rules: ["builtin:dla/reshape.yaml"]
    passes: [prune]
  - name: promote
    passes: [promote-rank]
  - name: reshape
    rules: ["builtin:dla/reshape.yaml", "builtin:dla/squeeze.yaml"]
  - name: restore
    passes: [restore-outputs]
  # Ranges and Slices are fixed only where folding would make ONNX's checker refuse them.
  - name: finish
    rules: ["builtin:common/cast.yaml", "builtin:common/respell.yaml"]
    passes: [fold-constants, prune]
