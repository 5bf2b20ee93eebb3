set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(triple aarch64-conda-linux-gnu)
set(CMAKE_C_COMPILER ${REGRAFT_TOOLCHAIN}/bin/${triple}-gcc)
set(CMAKE_CXX_COMPILER ${REGRAFT_TOOLCHAIN}/bin/${triple}-g++)
# x86-64 rounds a product before it adds, and has signed bytes. A model comes out the same on both.
set(CMAKE_CXX_FLAGS_INIT "-ffp-contract=off -fsigned-char -Wno-psabi")
file(GLOB REGRAFT_SHARED_LIBRARIES ${REGRAFT_TOOLCHAIN}/lib/gcc/${triple}/*)

set(qemu ${REGRAFT_TOOLCHAIN}/bin/qemu-execve-aarch64)
set(CMAKE_CROSSCOMPILING_EMULATOR
  env QEMU_EXECVE=${qemu} QEMU_LD_PREFIX=${REGRAFT_TOOLCHAIN}/${triple}/sysroot ${qemu})
