set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR AMD64)
set(CMAKE_C_COMPILER ${REGRAFT_TOOLCHAIN}/bin/x86_64-w64-mingw32-gcc)
set(CMAKE_CXX_COMPILER ${REGRAFT_TOOLCHAIN}/bin/x86_64-w64-mingw32-g++)
set(CMAKE_RC_COMPILER ${REGRAFT_TOOLCHAIN}/bin/x86_64-w64-mingw32-windres)
set(CMAKE_CXX_FLAGS_INIT "-Wa,-mbig-obj -Wno-attributes -D_WIN32_WINNT=0x0A00")
# Windows keeps one DLL of a name in a process, and another package may bring MinGW's too.
set(CMAKE_SHARED_LINKER_FLAGS_INIT -static)
set(CMAKE_MODULE_LINKER_FLAGS_INIT -static)
# Our limits on nesting are made for the stack that Linux gives.
set(CMAKE_EXE_LINKER_FLAGS_INIT "-static -Wl,--stack,0x800000")

find_program(wine wine NO_CACHE)
if(NOT wine)
  message(FATAL_ERROR "A build for Windows runs one of its steps in Wine: install Debian's wine and wine64")
endif()
set(CMAKE_CROSSCOMPILING_EMULATOR
  env LC_ALL=C.UTF-8 WINEDEBUG=-all WINEPREFIX=${REGRAFT_TOOLCHAIN}/wine ${wine})
