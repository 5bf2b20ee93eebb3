// From the text of a rule to a program, with every mistake reported.
#pragma once

#include <optional>
#include <vector>

#include "matcher/compile/definitions.h"
#include "matcher/compile/program.h"
#include "matcher/syntax/source.h"

namespace regraft::matcher {

struct RuleText {
  PatternText pattern;
  /// Without one, the program only finds.
  std::optional<Span> rewrite;
  bool shares_all = false;
  std::vector<Span> shared;
  /// Values for parameters, in place of those that the definitions have.
  Settings settings;
  /// Whether it says what a target supports, and so cannot ask that.
  bool defines_support = false;
  bool is_builtin = false;
};

/// Nothing if the rule has errors.
std::optional<Program> compile(const RuleText& rule, const Definitions& definitions);

}  // namespace regraft::matcher
