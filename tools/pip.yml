# What fetches the wheel of tools/runtime.txt, since a machine need not have Python.
name: regraft-pip
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
