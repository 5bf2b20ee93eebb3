// How regraft reports bad input.
#pragma once

#include <cstdint>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <vector>

namespace [[gnu::visibility("default")]] regraft {

enum class Severity : std::uint8_t { Warning, Error };

/// One problem, and where it is.
struct Diagnostic {
  Severity severity = Severity::Error;
  std::string message;
  std::string file;         ///< Empty if no file is at fault.
  int line = 0;             ///< From 1; 0 if the file has no lines, or none is at fault.
  int column = 0;           ///< From 1, in characters.
  int length = 0;           ///< How many characters are at fault.
  std::string source_line;  ///< The text of that line.

  bool operator==(const Diagnostic&) const = default;
};

/// `file:line:column: error: message`, then the line and a marker under it. Control characters are
/// escaped, so the result is safe to show in a terminal.
std::string to_string(const Diagnostic& diagnostic);

/// The input or the usage is bad. Any other exception that leaves regraft is a fault in regraft.
class Error : public std::runtime_error {
 public:
  explicit Error(std::vector<Diagnostic> diagnostics);
  Error(const std::filesystem::path& file, std::string message);

  /// Every problem found; at least one is an error.
  const std::vector<Diagnostic>& diagnostics() const { return diagnostics_; }

 private:
  std::vector<Diagnostic> diagnostics_;
};

/// A model cannot be read.
class ModelError : public Error {
  using Error::Error;
};

/// A rule file, a target file or a pattern has mistakes, or is not there.
class RuleError : public Error {
  using Error::Error;
};

/// A request does not fit the model, or the rules never come to an end on it.
class RewriteError : public Error {
  using Error::Error;
};

/// A rule or a pass has fired another number of times than the target or its options expect.
class ExpectationError : public RewriteError {
  using RewriteError::RewriteError;
};

/// A file cannot be written.
class OutputError : public Error {
  using Error::Error;
};

}  // namespace regraft
