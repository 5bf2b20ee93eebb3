// What the rules of one file can use besides their own names.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "matcher/builtins/builtins.h"
#include "matcher/compile/program.h"
#include "matcher/compile/signatures.h"
#include "matcher/syntax/source.h"

namespace regraft::matcher {

/// A pattern with its guards: a rule's, or a named one.
struct PatternText {
  Span match;
  std::vector<std::pair<Span, Span>> lets;  ///< Each a name and an expression.
  std::vector<Span> where;
};

/// Values of parameters, by name.
using Settings = std::map<std::string, Datum, std::less<>>;

/// A file's own definitions hide those of the files that it uses, and those hide the built-in
/// functions. So a name that is added to either never changes what a file means.
class Definitions {
 public:
  template <typename Body>
  struct Named {
    Expr head;  ///< A call whose arguments are the parameters.
    Body body;
    const Definitions* home;  ///< Where the names in the body are looked up.
  };
  template <typename Body>
  using Table = std::map<std::string, std::shared_ptr<const Named<Body>>>;

  Definitions(const Builtins& builtins, Diagnostics& diagnostics)
      : builtins_(builtins), diagnostics_(diagnostics) {}
  Definitions(const Definitions&) = delete;
  Definitions& operator=(const Definitions&) = delete;

  /// Takes on all that another file can name. Comes before the file's own definitions.
  void use(std::shared_ptr<const Definitions> other);
  /// Lets the file name these ops. Unless it `is_builtin`, its calls of others are noted there.
  void use(Signatures& signatures, bool is_builtin) {
    signatures_ = &signatures;
    notes_calls_ = !is_builtin;
  }
  /// `Name: [Op, ...]`. A member may be an earlier class.
  void add_class(const Span& name, const std::vector<Span>& members);
  /// `Name: {trait: unary, except: [Op, ...]}`
  void add_class(const Span& name, const Span& trait, const std::vector<Span>& exceptions);
  /// `name(parameters): body`
  void add_pattern(const Span& head, PatternText body);
  void add_function(const Span& head, const Span& body);
  void add_parameter(std::string name, Datum value) {
    parameters_[std::move(name)] = std::move(value);
  }
  /// Reports the mistakes in the file's own patterns and functions, whether rules use them or not.
  void check() const;

  /// Notes parts that were written out. Throws an `Error` at `place` if there are too many.
  void count_parts(std::size_t count, const Span& place) const;

  /// Notes a call of an op that has no schema so far.
  void postpone(OpCall call) const {
    if (notes_calls_) signatures_->unchecked_calls.push_back(std::move(call));
  }

  /// Null if the file can name no declared ops.
  const Signatures* signatures() const { return signatures_; }
  const Builtins& builtins() const { return builtins_; }
  Diagnostics& diagnostics() const { return diagnostics_; }
  const std::map<std::string, std::vector<OpName>>& classes() const { return classes_; }
  const Table<PatternText>& patterns() const { return patterns_; }
  const Table<std::vector<Statement>>& functions() const { return functions_; }
  const Settings& parameters() const { return parameters_; }

 private:
  /// Nothing, after an error, if a class cannot be called so.
  std::optional<std::string> class_name(const Span& name) const;
  std::vector<OpName> resolve(const std::vector<Span>& members) const;
  template <typename Body>
  void add(Table<Body>& table, std::string_view kind, const Span& head, Body body);

  const Builtins& builtins_;
  Diagnostics& diagnostics_;
  Signatures* signatures_ = nullptr;
  bool notes_calls_ = false;
  std::vector<std::shared_ptr<const Definitions>> used_;
  std::map<std::string, std::vector<OpName>> classes_;
  mutable std::size_t part_count_ = 0;
  Table<PatternText> patterns_;
  Table<std::vector<Statement>> functions_;
  Settings parameters_;
};

}  // namespace regraft::matcher
