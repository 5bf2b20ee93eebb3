# As near to macOS as Linux comes: its compiler, its C++ library, and no call that only Linux has.
set(CMAKE_C_COMPILER ${REGRAFT_TOOLCHAIN}/bin/clang)
set(CMAKE_CXX_COMPILER ${REGRAFT_TOOLCHAIN}/bin/clang++)
set(CMAKE_CXX_FLAGS_INIT "-stdlib=libc++")
set(CMAKE_CXX_FLAGS_RELEASE "-O1 -DNDEBUG" CACHE STRING "It is only tested")
set(CMAKE_LINKER_TYPE LLD)
set(REGRAFT_SHARED_LIBRARIES ${REGRAFT_TOOLCHAIN}/lib)
set(REGRAFT_GENERIC_POSIX ON)
