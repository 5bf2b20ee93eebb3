// The one gate for every change to a model, a rule's or a pass's. It has the edit built aside,
// checks it, commits it whole or not at all, and records it.
#pragma once

#include <absl/functional/function_ref.h>

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "engine/edit/audit.h"
#include "engine/edit/edit.h"
#include "engine/edit/observer.h"
#include "engine/edit/once.h"
#include "engine/edit/termination.h"
#include "graph/execute/evaluator.h"
#include "graph/facts/facts.h"

namespace regraft::engine {

/// Thrown in place of the firing that would pass `stop_after`.
struct Stopped {};

class Editor {
 public:
  Editor(ir::Model& model, Audit& audit, std::optional<std::size_t> stop_after = std::nullopt)
      : model_(model), audit_(audit), stop_after_(stop_after), termination_(model) {}

  Observer* observer = nullptr;
  bool is_opset_requested = false;  ///< For the facts.
  /// The bytes that folding has taken of its budget for the whole model, in any stage.
  std::uint64_t folded_growth = 0;

  const ir::Model& model() const { return model_; }
  Audit& audit() { return audit_; }
  const OnceTracker& once_tracker() const { return once_tracker_; }
  const TerminationCheck& lineage() const { return termination_; }
  analysis::Evaluator& evaluator() { return evaluator_; }
  void warn(std::string message) {
    audit_.warn({Severity::Warning, std::move(message), model_.source});
  }

  /// Tells verifying what the latest firing has changed on purpose.
  void record_requested_change(RequestedChange::Change change);

  /// Inferred when they are first asked for. The reference lasts until `forget_facts`.
  analysis::Facts& facts();
  /// For a change to what values hold. The next facts will rest on `basis`.
  void forget_facts(analysis::Basis basis = analysis::Basis::Constraints) {
    facts_.reset();
    basis_ = basis;
  }
  /// Has the whole model inferred again when facts are next asked for, if it has been edited.
  void renew_facts() { are_facts_due_ = !are_facts_fresh_; }

  /// Visits in order the nodes that the graph has now, as long as they last, with their facts
  /// refreshed. `visit` may edit.
  void walk(const ir::Graph& graph, absl::FunctionRef<void(const ir::Node&)> visit);
  /// Visits the graphs that there are now, as long as they last, each before those inside it.
  void walk_graphs(absl::FunctionRef<void(const ir::Graph&)> visit);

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

  /// Why the edit would be refused; empty if it would not. Nothing is changed or recorded.
  std::string dry_run(const ir::Graph& graph, Build build);
  /// Records what `edits` applies as one firing: for edits that leave a valid model only together.
  /// Each should have passed a dry run.
  void apply_as_one(absl::FunctionRef<void()> edits);

  /// `Outcome::touched` of the last firing.
  const std::vector<const ir::Node*>& touched() const { return touched_; }

 private:
  struct Firing {
    Audit::Attempt attempt;
    Outcome outcome;
  };

  bool apply(const Author& author, const ir::Graph& graph, const ir::Node* node, Build build);
  void record(Firing firing);

  ir::Model& model_;
  Audit& audit_;
  std::optional<std::size_t> stop_after_;
  std::optional<analysis::Facts> facts_;
  analysis::Basis basis_ = analysis::Basis::Constraints;
  bool are_facts_fresh_ = true;
  bool are_facts_due_ = false;
  analysis::Evaluator evaluator_;
  TerminationCheck termination_;
  OnceTracker once_tracker_;
  std::vector<const ir::Node*> touched_;
  bool is_joining_ = false;
  std::optional<Firing> joined_;
};

}  // namespace regraft::engine
