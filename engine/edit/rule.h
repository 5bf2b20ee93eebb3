// A loaded rule. It is immutable, and belongs to no model.
#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "matcher/compile/definitions.h"
#include "matcher/lower/code.h"
#include "regraft/options.h"

namespace regraft::engine {

/// Who makes a change: a rule or a pass.
struct Author {
  enum class Kind { Pass, Rule, BuiltinRule };

  std::string id;
  std::string source;  ///< `file:line`
  Fidelity fidelity = Fidelity::Exact;
  bool fires_once = false;  ///< It is kept off its own results.
  Kind kind = Kind::Pass;
};

struct OpsetRange {
  std::int64_t first = 0;
  std::int64_t last = std::numeric_limits<std::int64_t>::max();

  bool contains(std::int64_t opset) const { return first <= opset && opset <= last; }
};

struct Example {
  matcher::Span given;
  std::optional<std::int64_t> opset;
  /// What the result must match. Without it, the rule must not fire.
  std::optional<matcher::Code> becomes;
  /// Its `set`, and if it has one, the rule's programs under that.
  matcher::Settings settings;
  std::vector<matcher::Code> programs;
};

struct Rule {
  Author author;
  matcher::Span id_span;
  std::string why;
  /// Of a lossy rule that states it: the largest error allowed, as a fraction of the largest
  /// magnitude in the expected tensor, which counts as at least 1.
  std::optional<double> tolerance;
  std::int64_t priority = 0;
  bool is_enabled = true;
  OpsetRange opsets;
  std::map<std::string, std::int64_t> imports;
  /// One for each row of its table, or else one.
  std::vector<matcher::Code> programs;
  std::vector<Example> examples;
  /// Those of its target, for the graphs that test it.
  std::shared_ptr<const ir::DeclaredOps> declared_ops;

  /// Whether a pattern and its guards fit there, whatever the opset.
  bool matches(const ir::Node& root, analysis::Facts& facts) const;
  /// Whether some row matches or adds an input or an output.
  bool is_at_ends() const;
  /// The rule as an example sees it, with the parameters that the example sets.
  Rule under(const Example& example) const;
};

}  // namespace regraft::engine
