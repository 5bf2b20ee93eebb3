// Questions to an audit.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "regraft/options.h"

namespace [[gnu::visibility("default")]] regraft {

class Audit;

/// Each is an RE2 pattern that matches whole names, or a name as it is.
struct AuditQuery {
  std::optional<std::string> rule{};
  /// A node goes by its name, by the names of its outputs, and by `OP#ID`.
  std::optional<std::string> node{};
};

/// The part of an audit that answers a query. The fields are those of `schemas/audit.json`.
struct AuditExcerpt {
  struct Node {
    std::size_t id = 0;
    std::string op, name;
    std::vector<std::string> outputs;
  };

  struct Replacement {
    std::string old_value, new_value;
  };

  /// What firings and refusals share.
  struct Attempt {
    std::string rule, source, scope;
    std::string json;  ///< The whole entry, with the fields that are not here.
  };

  struct Firing : Attempt {
    std::size_t step = 0;
    std::vector<Node> removed, added;
    std::vector<Replacement> replaced;
    std::vector<std::string> removed_initializers, added_initializers;
  };

  struct Refusal : Attempt {
    std::optional<Node> node;
    std::string reason;
  };

  struct Tally {
    std::string rule, source;
    std::size_t fired = 0, refused = 0;
    std::size_t removed = 0, added = 0;  ///< Nodes.
  };

  /// Where a node came from, and what became of it. All that a firing adds descends from all that
  /// it removes.
  struct History {
    Node node;
    bool in_input = false, in_output = false;
    std::vector<std::size_t> steps;  ///< Of the firings that led to it or from it, in order.
    std::vector<Node> origins;       ///< The input's nodes that it descends from.
    std::vector<Node> heirs;         ///< The output's nodes that descend from it.
    std::vector<std::string> heir_initializers;  ///< Those that it was folded into.
  };

  std::string target;
  std::size_t nodes_before = 0, nodes_after = 0;
  std::vector<Firing> firings;  ///< By step.
  std::vector<Refusal> refusals;
  std::vector<Tally> summary;      ///< Of those firings and refusals, the busiest rule first.
  std::vector<History> histories;  ///< Of the nodes that were asked for.
  /// If nothing matches the query, a sentence that says why.
  std::optional<std::string> miss;
  /// In JSON: the audit's fields about the whole run, such as `input`, `options` and
  /// `verification`.
  std::string run;
  AuditQuery query;

  /// As the command prints it with `--json`.
  std::string to_json() const;
};

/// Throws `Error` if a pattern is bad, or the file is no audit that this version can read.
AuditExcerpt query_audit(const Source& audit, const AuditQuery& query = {});
/// The same for a run of this program, which needs `RewriteOptions::detailed_audit`.
AuditExcerpt query_audit(const Audit& audit, const AuditQuery& query = {});

}  // namespace regraft
