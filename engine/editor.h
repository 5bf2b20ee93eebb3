// The one gate for every change to a model, a rule's or a pass's. It has the edit built aside,
// checks it, commits it whole or not at all, and records it.
#pragma once

#include <absl/functional/function_ref.h>

#include <optional>
#include <utility>
#include <vector>

#include "analysis/evaluator.h"
#include "analysis/facts.h"
#include "engine/audit.h"
#include "engine/edit.h"
#include "engine/lineage.h"

namespace regraft::engine {

/// Thrown in place of the firing that would pass `stop_after`.
struct Stopped {};

class Editor {
 public:
  Editor(ir::Model& model, Audit& audit, std::optional<std::size_t> stop_after = std::nullopt)
      : model_(model), audit_(audit), stop_after_(stop_after), facts_(model), lineage_(model) {}

  const ir::Model& model() const { return model_; }
  analysis::Facts& facts() { return facts_; }
  analysis::Evaluator& evaluator() { return evaluator_; }
  std::size_t firing_count() const { return audit_.firing_count(); }

  using Build = absl::FunctionRef<void(Edit&)>;
  /// Has `build` describe an edit of the node's graph, and makes it. False if it is refused, by
  /// `build` or by the checks; the model is then as it was, and the audit says why.
  bool apply(const Author& author, const ir::Node& node, Build build) {
    return apply(author, *node.graph, &node, build);
  }
  /// The same for an edit that is not about one node.
  bool apply(const Author& author, const ir::Graph& graph, Build build) {
    return apply(author, graph, nullptr, build);
  }

  /// `Outcome::touched` of the last firing.
  const std::vector<const ir::Node*>& touched() const { return touched_; }

 private:
  bool apply(const Author& author, const ir::Graph& graph, const ir::Node* node, Build build);

  ir::Model& model_;
  Audit& audit_;
  std::optional<std::size_t> stop_after_;
  analysis::Facts facts_;
  analysis::Evaluator evaluator_;
  Lineage lineage_;
  std::vector<const ir::Node*> touched_;
};

}  // namespace regraft::engine
