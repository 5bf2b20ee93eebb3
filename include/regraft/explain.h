// Where a pattern occurs in a model, and why a rule did not fire.
//
// The sentences here are for people: their wording may change. They hold names from the model as
// they are, control characters included.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

#include "regraft/error.h"
#include "regraft/options.h"

namespace [[gnu::visibility("default")]] regraft {

class Model;
class Target;

/// The node at which a pattern is tried, or the input or output.
struct Root {
  std::string op;      ///< Or `input` or `output`, whose name is then in `output`.
  std::string name;    ///< It may be empty.
  std::string output;  ///< The name of its first output.
  std::string scope;   ///< As in the audit: `main`, `main/loop1.body`, `local.Gelu`.
};

/// Why a pattern did not match at one node, or its rule did not fire there.
struct Miss {
  struct Part {
    std::string source;  ///< `file:line`
    std::string text;
  };

  Root root;
  /// The named patterns, functions and `let` names that lead to the part that failed, and then that
  /// part. Empty if no part of the rule is at fault.
  std::vector<Part> path;
  std::string reason;
  std::vector<std::string> details;
  std::string advice;  ///< It may be empty.
};

/// Groups of misses that failed at the same part in the same way, the nearest first.
using Misses = std::vector<std::vector<Miss>>;

struct Query {
  std::string pattern{};
  std::vector<std::string> where{};
  /// Rule files whose definitions may be named, besides those of `builtin:definitions.yaml`.
  std::vector<std::filesystem::path> use{};
};

struct Match {
  struct Binding {
    std::string name;
    std::string value;  ///< A tensor's name, or an operand as a rule would write it.
    std::string type;   ///< Of a tensor or a list of them: `float32[batch, 3]`. Otherwise empty.
    bool constant = false;
  };

  Root root;
  std::vector<Binding> bindings;
  /// Why a rule would need `shared` to fire here; empty if it would not.
  std::string outside_use;
};

struct SearchResult {
  std::vector<Match> matches;  ///< One for each root, in the model's order.
  Misses misses;               ///< Only if there are no matches.
  std::vector<std::string> root_ops;
  std::vector<Diagnostic> warnings;
};

/// Looks in subgraphs and local functions too. A match's inner nodes may have other users.
/// Throws `RuleError`.
SearchResult search(const Model& model, const Query& query);

struct Question {
  std::string rule{};
  std::string at{};  ///< The name of a node or of one of its outputs; empty for every node.
};

struct Explanation {
  std::string source;     ///< The rule's `file:line`.
  bool enabled = true;    ///< Whether the target runs it.
  std::size_t fired = 0;  ///< In the whole model.
  std::string summary;
  std::string advice;  ///< It may be empty.
  Misses misses;
  std::vector<Diagnostic> warnings;
};

/// Rewrites the model as `rewrite` does, and watches one rule.
Explanation explain(Model model, const Target& target, const Question& question,
                    const RewriteOptions& options = {});

}  // namespace regraft
