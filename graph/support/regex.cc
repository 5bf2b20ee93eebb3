#include "graph/support/regex.h"

#include <fmt/format.h>

#include "regraft/error.h"

namespace regraft {

std::unique_ptr<RE2> compile_regex(std::string_view pattern) {
  auto regex = std::make_unique<RE2>(pattern, RE2::Quiet);
  if (regex->ok()) return regex;
  throw Error("", fmt::format("'{}' is not a regular expression: {}{}", pattern, regex->error(),
                              pattern.starts_with('*') ? "; write '.*' for any text" : ""));
}

}  // namespace regraft
