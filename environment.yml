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
  - python=3.11  # ONNX's build needs one, and its pip fetches tools/onnx.txt and tools/runtime.txt.
  - pip
  - libprotobuf
  - onnxruntime-cpp=*=*cpu  # Only for its headers.
  - yaml-cpp
  - re2
  - nlohmann_json
  - cli11
  - fmt
  - mbedtls=3.6
  - zlib
  - gtest
