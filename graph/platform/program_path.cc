// It has an object file to itself, which the linker leaves out of a binary that has its own.

#include "graph/platform/process.h"

std::filesystem::path regraft::program_path() {
  return this_binary().parent_path().parent_path() / "bin" / REGRAFT_PROGRAM;
}
