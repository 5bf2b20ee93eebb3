// Why a match failed, in words.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "matcher/syntax/source.h"

namespace regraft::matcher {

struct Finding {
  /// What findings at one part have in common if they are alike. It is never shown.
  std::string topic;
  std::string reason;
  std::string advice;
  std::vector<std::string> details;
  /// The named patterns, functions and `let` names that lead to the part at fault, then that part.
  std::vector<Span> path;
  /// Of a guard: the values that it met, which the reason and the details also give.
  std::optional<std::string> evidence;
};

}  // namespace regraft::matcher
