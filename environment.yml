# What building regraft needs. `./dev` installs it by itself.
name: regraft
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx=14
  - sysroot_linux-64=2.28  # The oldest glibc on which our packages run.
  - cmake
  - ninja
  - ccache
  - patchelf
  - libonnx=1.22
  - libprotobuf
  - onnxruntime-cpp=*=*cpu
  - yaml-cpp
  - re2
  - nlohmann_json
  - cli11
  - fmt
  - openssl
  - zlib
  - gtest
