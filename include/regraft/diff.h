// How two models differ in structure, or two audits by rule.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "regraft/explain.h"
#include "regraft/regraft.h"

namespace [[gnu::visibility("default")]] regraft {

struct Diff {
  struct Node {
    Root root;
    std::string text;  ///< Its op, operands and attributes. A large constant has part of its hash.
  };

  /// If the tallies are equal, it fired at other nodes.
  struct Rule {
    Audit::Tally first, second;
  };

  /// What differs of the whole, such as `IR version: 8 -> 10`.
  std::vector<std::string> differences;
  /// Of models: the nodes that only the first has, and only the second. A node that differs only by
  /// what comes before it is in neither.
  std::vector<Node> removed, added;
  /// Of audits, by id.
  std::map<std::string, Rule> rules;

  bool is_empty() const {
    return differences.empty() && removed.empty() && added.empty() && rules.empty();
  }

  /// As the command prints it, with and without `--json`.
  std::string to_json() const;
  std::string to_text() const;
};

/// Ignores the names of nodes and inner values, the order of nodes, how tensors are stored,
/// `value_info`, doc strings and metadata. It reads all weights.
Diff diff(const Model& first, const Model& second);

/// Throws `Error` if either is no audit.
Diff diff_audits(const Source& first, const Source& second);

/// Whether a file starts as an audit does, and so is no model. Throws `Error` if it cannot be read.
bool is_audit(const std::filesystem::path& path);

}  // namespace regraft
