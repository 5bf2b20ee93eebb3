// From the text of a rule to a program, with every mistake reported.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "matcher/builtins.h"
#include "matcher/program.h"
#include "matcher/source.h"

namespace regraft::matcher {

/// A pattern with its guards: a rule's, or a named one.
struct PatternText {
  Span match;
  std::vector<std::pair<Span, Span>> lets;  ///< Each a name and an expression.
  std::vector<Span> where;
};

struct RuleText {
  PatternText pattern;
  /// Without one, the program only finds.
  std::optional<Span> rewrite;
  bool shares_all = false;
  std::vector<Span> shared;
};

/// What the rules of one file can use besides their own names.
class Definitions {
 public:
  struct NamedPattern {
    Expr head;  ///< A call whose arguments are the parameters.
    PatternText body;
  };

  Definitions(const Builtins& builtins, Diagnostics& diagnostics)
      : builtins_(builtins), diagnostics_(diagnostics) {}

  /// `Name: [Op, ...]`. A member may be an earlier class.
  void add_class(const Span& name, const std::vector<Span>& members);
  /// `name(parameters): body`
  void add_pattern(const Span& head, PatternText body);
  /// Reports the mistakes in named patterns, whether rules use them or not.
  void check_patterns() const;

  const Builtins& builtins() const { return builtins_; }
  Diagnostics& diagnostics() const { return diagnostics_; }
  const std::map<std::string, std::vector<OpName>>& classes() const { return classes_; }
  const std::map<std::string, NamedPattern>& patterns() const { return patterns_; }

 private:
  const Builtins& builtins_;
  Diagnostics& diagnostics_;
  std::map<std::string, std::vector<OpName>> classes_;
  std::map<std::string, NamedPattern> patterns_;
};

/// Nothing if the rule has errors.
std::optional<Program> compile(const RuleText& rule, const Definitions& definitions);

}  // namespace regraft::matcher
