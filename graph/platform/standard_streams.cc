#include "graph/platform/standard_streams.h"

#include "graph/platform/file_system.h"
#include "regraft/error.h"

namespace regraft {

std::string read_standard_input() {
  constexpr const char* kName = "standard input";
  const Handle input = Handle::standard_input();
  if (input.is_terminal()) throw Error(kName, "this is a terminal; pipe the file in");
  std::string bytes, piece(1U << 16U, '\0');
  while (true) {
    const std::optional<std::size_t> count = input.read(piece, std::nullopt);
    if (!count) throw_system_error(kName, "cannot read it");
    if (*count == 0) break;
    bytes.append(piece, 0, *count);
  }
  if (bytes.empty()) throw Error(kName, "there is nothing to read, or nothing more");
  return bytes;
}

ReservedOutput::ReservedOutput() : output_(Handle::take_standard_output()) {
  if (!output_) throw_system_error("standard output", "cannot write it");
  if (output_.is_terminal())
    throw Error("standard output", "this is a terminal; redirect it, or name a file");
}

void ReservedOutput::write(std::string_view bytes) const {
  if (!output_.write(bytes, std::nullopt)) throw_system_error("standard output", "cannot write it");
}

}  // namespace regraft
