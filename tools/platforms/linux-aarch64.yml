# The cross compiler for Linux on Arm, and an emulator that also runs child processes.
name: regraft-linux-aarch64
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx_impl_linux-aarch64=14
  - sysroot_linux-aarch64=2.28
  - qemu-execve-aarch64
  - libprotobuf=3.21.12  # For protoc, of the same version as in sources.txt.
