# The other platform's Python, in which the wheel is tried. It is the oldest that onnx 1.24 has wheels for.
name: regraft-python
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
