// From tokens to expressions.
//
//   statements  = statement {line-break statement}
//   statement   = [target {"," target} "="] expression | "assert" expression | loop
//   loop        = head ":" statements, on that line or indented
//   head        = "for" name {"," name} "in" operation | "while" expression
//   target      = name | "*" name | name "?"
//   expression  = operation ["if" operation "else" expression]
//   operation   = Python's operators at Python's precedence, with "|" for alternatives
//   postfix     = atom {"." name | "[" index "]" | ["?"] "(" arguments ")" | "?"}
//   atom        = number | string | name | "(" expression ")" | "[" items "]"
//   argument    = expression [for-clauses] | name "=" expression | "*" expression | "**" expression
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "matcher/syntax/source.h"
#include "matcher/syntax/syntax.h"

namespace regraft::matcher {

enum class Loops : std::uint8_t { Refused, Allowed };

/// Each gives nothing after reporting a syntax error. There is at least one statement.
std::optional<std::vector<Statement>> parse_statements(const Span& source, Diagnostics& diagnostics,
                                                       Loops loops = Loops::Refused);
std::optional<Expr> parse_expression(const Span& source, Diagnostics& diagnostics);
/// What may stand before a statement's `=`.
std::optional<std::vector<Expr>> parse_targets(const Span& source, Diagnostics& diagnostics);

/// The datum that a reserved word stands for: `true`, `false`, `none`, `inf`, or an element type.
std::optional<Datum> constant_named(std::string_view word);

}  // namespace regraft::matcher
