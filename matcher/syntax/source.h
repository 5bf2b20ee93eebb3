// Places in rule files, and the mistakes found at them.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "regraft/error.h"

namespace regraft::matcher {

struct SourceFile {
  std::string name;
  std::string text;
};

struct Piece;

/// A YAML scalar. Its text is not a plain piece of its file: quotes, indentation and line breaks
/// have been taken out.
struct Snippet {
  std::shared_ptr<const SourceFile> file;
  std::string text;
  int line = 0, column = 0;  ///< Where the scalar starts, from 0, the column in bytes.
  /// If the text was put together from other snippets, where each part of it is written, in order.
  std::vector<Piece> pieces;
};

/// A range of a snippet's text.
struct Span {
  std::shared_ptr<const Snippet> snippet;
  std::size_t begin = 0, end = 0;

  static Span whole(Snippet snippet);
  /// Text that is in no file, such as a flag's.
  static Span of_text(std::string origin, std::string text);

  std::string_view text() const {
    return std::string_view(snippet->text).substr(begin, end - begin);
  }
  Span through(const Span& last) const { return {snippet, begin, last.end}; }
};

/// A part of a snippet that was put together.
struct Piece {
  std::size_t begin = 0;  ///< In that snippet.
  Span text;              ///< What it is a copy of.
  Span place;             ///< What it stands for: the same, or a `$name`.
};

/// Finds the span in its file.
Diagnostic locate(const Span& span, std::string message, Severity severity = Severity::Error);

/// Gathers mistakes, so that all of a file's are reported at once.
class Diagnostics {
 public:
  void add(Diagnostic diagnostic);
  void error(const Span& span, std::string message) { add(locate(span, std::move(message))); }
  void warning(const Span& span, std::string message) {
    add(locate(span, std::move(message), Severity::Warning));
  }

  /// Rises with every error, be it a repeated one.
  std::size_t error_count() const { return error_count_; }

  /// Throws everything as one `Error` if there are errors; otherwise returns the warnings.
  std::vector<Diagnostic> finish() &&;

 private:
  std::vector<Diagnostic> all_;
  std::size_t error_count_ = 0;
};

}  // namespace regraft::matcher
