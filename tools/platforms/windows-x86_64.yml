# MinGW's cross compiler. The emulator is the machine's own Wine.
name: regraft-windows-x86_64
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx_impl_win-64=14
  - libprotobuf=3.21.12  # For protoc, of the same version as in sources.txt.
