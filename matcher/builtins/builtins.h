// The functions that guards and rewrites can call.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "graph/facts/facts.h"
#include "matcher/builtins/static_type.h"
#include "matcher/builtins/view.h"

namespace regraft::matcher {

/// What built-ins ask of whoever runs a rewrite. Each method throws if it cannot do as asked, and
/// that ends the rewrite.
class RewriteEffects {
 public:
  virtual ~RewriteEffects() = default;

  /// A constant that holds what the value does.
  virtual const ir::Value& fold(const ir::Value& value) = 0;
  /// The rewrite is about to read this input or output of the model.
  virtual void check_in_scope(const ir::Value& end) = 0;
  virtual const ir::Value& add_input(std::string name, ir::Type type) = 0;
  virtual const ir::Value& add_output(std::string name, const Datum& value) = 0;
  [[noreturn]] virtual void refuse(std::string reason) = 0;
};

/// What a built-in function reads, and where it puts the lists that it returns.
struct Context {
  analysis::Facts& facts;
  Arena& arena;
  RewriteEffects* rewrite = nullptr;  ///< Null in a guard.
};

struct Builtin {
  using Arguments = std::span<const View>;

  /// What a call looks at, each with those before it.
  enum class Reads : std::uint8_t {
    Length,     ///< How long a list is.
    Arguments,  ///< Items, and a tensor's facts, maker and uses. A guard of these can run early.
    Elements,   ///< What may take long, such as all of a constant.
    Graph,      ///< Nodes at any distance, or anything else of the model.
    Target,     ///< The target's `supports`.
  };
  /// What a call does besides giving its result. Only a rewrite may do any of it.
  enum class Action : std::uint8_t { None, Folds, AddsInput, AddsOutput };

  /// As the manual shows it, and as the checker reads it: `range(start, stop?, step?)`,
  /// `const(*tensors)`.
  std::string signature;
  std::string summary;
  /// The type of each parameter in the signature.
  std::vector<StaticType> parameters;
  StaticType result;
  /// Must be pure, and take any data: static types do not rule out `none`.
  std::function<View(Arguments, Context&)> call;
  Reads reads = Reads::Graph;
  /// Otherwise an unknown argument makes the result unknown, without a call.
  bool takes_unknown = false;
  Action action = Action::None;
  /// What is wrong with a literal as this argument; empty if nothing is.
  std::function<std::string(std::size_t index, const Datum& literal)> check_literal;
  /// What a call costs, besides the items that it reads and makes.
  std::size_t steps = 0;

  std::string name() const { return signature.substr(0, signature.find('(')); }
  std::size_t fewest_arguments() const;
  std::size_t most_arguments() const;
};

using Builtins = std::map<std::string, std::shared_ptr<const Builtin>, std::less<>>;

/// Whether the target runs a node.
using Runs = std::function<bool(const ir::Node&, analysis::Facts&)>;

Builtins standard_builtins(Runs runs);

}  // namespace regraft::matcher
