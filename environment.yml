# What building regraft needs. `./dev` installs it by itself.
name: regraft
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx=14
  - cmake
  - ninja
  - ccache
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
