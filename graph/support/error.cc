#include "regraft/error.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "graph/support/text.h"

namespace regraft {
namespace {

/// The line, and a marker under the characters at fault.
std::string excerpt(const Diagnostic& diagnostic) {
  std::string line = diagnostic.source_line;
  std::ranges::replace(line, '\t', ' ');
  const std::string number = fmt::format("{:5}", diagnostic.line);
  return fmt::format("\n{} | {}\n{} | {}^{}", number, printable(line),
                     std::string(number.size(), ' '),
                     std::string(std::max(diagnostic.column - 1, 0), ' '),
                     std::string(std::max(diagnostic.length - 1, 0), '~'));
}

std::string join(const std::vector<Diagnostic>& diagnostics) {
  std::string text;
  for (const Diagnostic& diagnostic : diagnostics) {
    text += (text.empty() ? "" : "\n") + to_string(diagnostic);
  }
  return text;
}

}  // namespace

std::string to_string(const Diagnostic& diagnostic) {
  std::string place = printable(diagnostic.file);
  if (diagnostic.line > 0) place += fmt::format(":{}:{}", diagnostic.line, diagnostic.column);
  return fmt::format("{}{}{}: {}{}", place, place.empty() ? "" : ": ",
                     diagnostic.severity == Severity::Error ? "error" : "warning",
                     printable(diagnostic.message),
                     diagnostic.source_line.empty() ? "" : excerpt(diagnostic));
}

Error::Error(std::vector<Diagnostic> diagnostics)
    : std::runtime_error(join(diagnostics)), diagnostics_(std::move(diagnostics)) {}

Error::Error(const std::filesystem::path& file, std::string message)
    : Error({Diagnostic{.message = std::move(message), .file = file.string()}}) {}

}  // namespace regraft
