// Standard input and output, as files of bytes.
#pragma once

#include <string>
#include <string_view>

#include "graph/platform/handle.h"

namespace regraft {

/// All of it. Throws `Error` if it is a terminal, or has nothing left.
std::string read_standard_input();

/// Keeps standard output for one file. Whatever the process prints there from now on goes to
/// standard error, so it is for the command only.
class ReservedOutput {
 public:
  /// Throws `Error` if it is a terminal.
  ReservedOutput();
  void write(std::string_view bytes) const;

 private:
  Handle output_;
};

}  // namespace regraft
