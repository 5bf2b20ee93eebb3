#include "graph/platform/standard_streams.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>

#include "regraft/error.h"

namespace regraft {

std::string read_standard_input() {
  constexpr const char* kName = "standard input";
  if (::isatty(STDIN_FILENO) != 0) throw Error(kName, "this is a terminal; pipe the file in");
  std::string bytes, piece(1U << 16U, '\0');
  while (const std::size_t count = std::fread(piece.data(), 1, piece.size(), stdin))
    bytes.append(piece, 0, count);
  if (std::ferror(stdin) != 0) throw_system_error(kName, "cannot read it");
  if (bytes.empty()) throw Error(kName, "there is nothing to read, or nothing more");
  return bytes;
}

ReservedOutput::ReservedOutput() {
  if (::isatty(STDOUT_FILENO) != 0)
    throw Error("standard output", "this is a terminal; redirect it, or name a file");
  stream_.reset(::fdopen(::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), "wb"));
  if (!stream_ || ::dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
    throw_system_error("standard output", "cannot write it");
}

void ReservedOutput::write(std::string_view bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), stream_.get()) != bytes.size() ||
      std::fflush(stream_.get()) != 0) {
    throw_system_error("standard output", "cannot write it");
  }
}

}  // namespace regraft
