# What only the tests and the linters need. It stays out of a user's first run.
name: regraft-tools
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  # What tools/onnx.txt and tools/runtime.txt need. `./dev` installs those two with pip.
  - ml_dtypes
  - numpy
  - protobuf
  - python-flatbuffers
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
