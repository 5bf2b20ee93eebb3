# What only the tests and the linters need. It stays out of a user's first run.
name: regraft-tools
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - onnx=1.22
  - onnxruntime=*=*cpu
  - nanobind=2
  - scikit-build-core
  - pip
  - wheel
  - pytest
  - pytest-xdist
  - jsonschema
  - pyyaml
  - ruff
  - mypy
  - clang=22
  - clang-tools=22
