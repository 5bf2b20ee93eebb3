// The functions that guards and rewrites can call.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "graph/facts/facts.h"
#include "matcher/builtins/static_type.h"
#include "matcher/syntax/datum.h"

namespace regraft::matcher {

struct Builtin {
  using Arguments = std::span<const Datum>;

  /// As the manual shows it, and as the checker reads it: `range(start, stop?, step?)`,
  /// `const(*tensors)`.
  std::string signature;
  std::string summary;
  /// The type of each parameter in the signature.
  std::vector<StaticType> parameters;
  StaticType result;
  /// Must be pure, and take any data: static types do not rule out `none`.
  std::function<Datum(Arguments, analysis::Facts&)> call;
  /// Otherwise an unknown argument makes the result unknown, without a call.
  bool takes_unknown = false;
  /// What is wrong with a literal as this argument; empty if nothing is.
  std::function<std::string(std::size_t index, const Datum& literal)> check_literal;

  std::string name() const { return signature.substr(0, signature.find('(')); }
  std::size_t fewest_arguments() const;
  std::size_t most_arguments() const;
};

using Builtins = std::map<std::string, std::shared_ptr<const Builtin>, std::less<>>;

/// Whether the target runs a node.
using Runs = std::function<bool(const ir::Node&, analysis::Facts&)>;

Builtins standard_builtins(Runs runs);

}  // namespace regraft::matcher
