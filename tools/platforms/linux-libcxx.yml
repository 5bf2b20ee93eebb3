# Clang and libc++, as on macOS.
name: regraft-linux-libcxx
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clangxx=22
  - libcxx-devel=22
  - libcxxabi
  - lld=22
  - libprotobuf=3.21.12  # For protoc, of the same version as in sources.txt.
