// From text to tokens.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "matcher/syntax/datum.h"
#include "matcher/syntax/source.h"

namespace regraft::matcher {

struct SyntaxError {
  Span span;
  std::string message;
};

struct Token {
  enum class Kind : std::uint8_t { Word, Literal, Symbol, LineBreak, End };
  Kind kind;
  Span span;
  Datum literal;
};

/// Ends with an `End`. A line break counts only outside brackets, and `;` is one too; `#` starts a
/// comment. Throws `SyntaxError`.
std::vector<Token> tokenize(const Span& source);

}  // namespace regraft::matcher
