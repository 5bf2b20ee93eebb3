// A target with everything resolved: the stages that a run goes through. It is immutable, and
// belongs to no model.
#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "engine/edit/rule.h"
#include "engine/load/expectations.h"
#include "engine/load/library.h"
#include "engine/load/parameters.h"
#include "engine/load/supports.h"
#include "engine/passes/pass.h"
#include "matcher/compile/definitions.h"
#include "regraft/error.h"
#include "regraft/options.h"

namespace regraft::engine {

/// The second stage of the rules of `TargetOptions::rules`. The first comes before the target's.
constexpr std::string_view kUserLastStage = "user-last";

struct Stage {
  std::string name;
  /// In the order in which they are tried: by priority, and then as they were written.
  std::vector<std::shared_ptr<const Rule>> rules;
  std::vector<ConfiguredPass> passes;
  /// If it is set, the rules are tried only at the nodes that it accepts.
  std::function<bool(const ir::Node&, Editor&)> is_for;

  bool has(const Rule& rule) const {
    return std::ranges::any_of(rules, [&](const auto& each) { return each.get() == &rule; });
  }
};

/// What a program brings for its own files to name. It hides what is built in.
struct Additions {
  std::vector<Pass> passes;
  matcher::Builtins functions;
};

/// A file that a target is made of.
struct LoadedFile {
  enum class Kind { Target, Rules, Data };

  Kind kind;
  Location location;                                  ///< With an absolute path, if it is on disk.
  std::shared_ptr<const matcher::SourceFile> source;  ///< Null for data, and if it is precompiled.
  std::string release;                                ///< Of a target file.
  // Of data: the parameter whose value it is, and its bytes, which stay on disk.
  std::string parameter;
  Bytes data;

  Bytes contents() const {
    return kind == Kind::Data ? data : Bytes((source ? source : location.read())->text);
  }
};

struct Target {
  std::string name;
  std::string why;
  std::string release;
  std::vector<Stage> stages;  ///< Only what is switched on.
  /// Every rule that the stages name, switched on or not.
  std::vector<std::shared_ptr<const Rule>> rules;
  /// Each once, and the target's own file first.
  std::vector<LoadedFile> loaded;
  /// The places in `loaded` of the files that `TargetOptions::rules` names, in its order.
  std::vector<std::size_t> given_rules;
  bool is_found_by_name = false;
  /// The rule, target and JSON files that were read from disk.
  std::vector<std::filesystem::path> files;
  bool names_float16 = false;  ///< In a file that is not built in.
  std::vector<Diagnostic> warnings;
  Fidelity limit = Fidelity::Rounding;
  std::shared_ptr<const Supports> supports;  ///< Null if it does not say what it runs.
  std::map<std::string, Parameter> parameters;
  std::shared_ptr<const ir::DeclaredOps> declared_ops;  ///< Null if there are none.
  Expectations expectations;
  /// What it was loaded from, so that it can be loaded otherwise.
  std::string reference;
  TargetOptions options;
  Additions additions;
  std::string_view precompiled;

  /// Switched on or not. Null if it has no such rule.
  std::shared_ptr<const Rule> find_rule(std::string_view id) const {
    const auto found =
        std::ranges::find_if(rules, [&](const auto& each) { return each->author.id == id; });
    return found == rules.end() ? nullptr : *found;
  }

  /// Those that its files could name, the additions first.
  std::vector<Pass> known_passes() const {
    std::vector<Pass> passes = additions.passes;
    std::ranges::copy(builtin_passes(), std::back_inserter(passes));
    return passes;
  }
};

}  // namespace regraft::engine
