// The one gate for every change to a model, a rule's or a pass's. It has the edit built aside,
// checks it, commits it whole or not at all, and tells its listeners.
#pragma once

#include <absl/functional/function_ref.h>

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <typeindex>
#include <utility>
#include <vector>

#include "engine/edit/edit.h"
#include "engine/edit/listener.h"
#include "graph/execute/evaluator.h"
#include "graph/facts/facts.h"

namespace regraft::engine {

/// Thrown in place of the firing that would pass `stop_after`.
struct Stopped {};

/// True if the edit was made.
struct EditResult {
  std::optional<std::string> refusal;

  explicit operator bool() const { return !refusal; }
};

class Editor {
 public:
  explicit Editor(ir::Model& model, std::optional<std::size_t> stop_after = std::nullopt)
      : model_(model), stop_after_(stop_after) {}

  bool is_opset_requested = false;      ///< For the facts.
  bool records_provenance = false;      ///< In the metadata of each new node.
  RangeSource* range_source = nullptr;  ///< Null in a run that has no samples.
  /// Folding has one budget for all stages.
  struct {
    bool is_lifted = false;
    std::uint64_t spent = 0;
    /// What its latest round has left for want of budget, and the bytes that those nodes would add.
    std::uint64_t held_back_nodes = 0, held_back_bytes = 0;
  } folding;
  /// The pass that last wrote `value_info`, and the count of firings when it had done so.
  std::pair<const Author*, std::size_t> annotated;

  const ir::Model& model() const { return model_; }
  analysis::Evaluator& evaluator() { return evaluator_; }
  std::size_t firing_count() const { return firing_count_; }

  /// Listeners are called in the order in which they were added.
  void add_listener(Listener& listener) { listeners_.push_back(&listener); }
  /// The listener of this kind that lasts as long as the editor. The first call adds it.
  template <typename Kind>
  Kind& own_listener() {
    std::unique_ptr<Listener>& owned = own_listeners_[typeid(Kind)];
    if (!owned) add_listener(*(owned = std::make_unique<Kind>()));
    return static_cast<Kind&>(*owned);
  }
  void notify(auto event, auto&&... arguments) {
    for (Listener* listener : listeners_) (listener->*event)(arguments...);
  }

  void warn(const Diagnostic& warning) { notify(&Listener::warned, warning); }
  void warn(std::string message) {
    warn(Diagnostic{Severity::Warning, std::move(message), model_.source.string()});
  }
  /// A sentence about a change that callers of the model will notice.
  void note_interface_change(const std::string& sentence) {
    notify(&Listener::interface_changed, sentence);
  }
  /// Tells the verifier what the latest firing has changed on purpose.
  void record_requested_change(RequestedChange::Change change) {
    notify(&Listener::change_requested, RequestedChange{firing_count_, std::move(change)});
  }

  /// Inferred when they are first asked for. The reference lasts until the interface changes.
  analysis::Facts& facts();
  /// Rises when the facts are dropped, and their revisions with them.
  std::size_t facts_generation() const { return facts_generation_; }
  std::size_t inference_count() const {
    return earlier_inferences_ + (facts_ ? facts_->inference_count() : 0);
  }
  /// Has the facts renewed when they are next asked for, if the model has been rewritten.
  void renew_facts() { are_facts_due_ = !are_facts_fresh_; }

  /// Visits in order the nodes that the graph has now, as long as they last, with their facts
  /// refreshed. `visit` may edit.
  void walk(const ir::Graph& graph, absl::FunctionRef<void(const ir::Node&)> visit);
  /// Visits the graphs that there are now, as long as they last, each before those inside it.
  void walk_graphs(absl::FunctionRef<void(const ir::Graph&)> visit);

  using Build = absl::FunctionRef<void(Edit&)>;
  using BuildInterface = absl::FunctionRef<void(InterfaceEdit&)>;

  /// Has `build` describe a local rewrite of the node's graph, and makes it. Every value keeps what
  /// it holds, so the facts stay true. If `build` or a check refuses it, the model is as it was.
  EditResult apply(const Author& author, const ir::Node& node, Build build) {
    return make(author, *node.graph, &node, build, /*keeps_facts=*/true);
  }
  /// The same for an edit that is not about one node.
  EditResult apply(const Author& author, const ir::Graph& graph, Build build) {
    return make(author, graph, nullptr, build, /*keeps_facts=*/true);
  }
  /// Changes the interface, or what values hold. All facts and constraints are dropped, and are
  /// inferred anew. The edit must have passed a dry run, or be one that nothing could refuse.
  void change_interface(const Author& author, const ir::Graph& graph, BuildInterface build);
  /// The same for an edit that may be refused. `node` is null if it is not about one node.
  EditResult try_change_interface(const Author& author, const ir::Graph& graph,
                                  const ir::Node* node, BuildInterface build) {
    return make(author, graph, node, build, /*keeps_facts=*/false);
  }

  /// Of the model. It is no firing, since nothing that runs changes.
  void set_metadata(std::string_view key, std::string_view value);

  /// Why the edit would be refused; empty if it would not. Nothing is changed or recorded.
  std::string dry_run(const ir::Graph& graph, BuildInterface build);

  /// Records what `edits` applies as one firing: for edits that leave a valid model only together.
  /// Each should have passed a dry run.
  void apply_as_one(absl::FunctionRef<void()> edits);
  /// Keeps the present facts until `edits` returns, so that many changes of the interface cost one
  /// inference.
  void defer_inference(absl::FunctionRef<void()> edits);

 private:
  struct Firing {
    const Author& author;
    Outcome outcome;
  };

  EditResult make(const Author& author, const ir::Graph& graph, const ir::Node* node,
                  BuildInterface build, bool keeps_facts);
  void end_firing();
  void drop_outdated_facts();

  ir::Model& model_;
  std::optional<std::size_t> stop_after_;
  std::vector<Listener*> listeners_;
  std::map<std::type_index, std::unique_ptr<Listener>> own_listeners_;
  analysis::Evaluator evaluator_;

  std::optional<analysis::Facts> facts_;
  analysis::Basis basis_ = analysis::Basis::Constraints;
  bool are_facts_fresh_ = true, are_facts_due_ = false, are_facts_outdated_ = false;
  bool is_deferring_ = false;
  std::size_t facts_generation_ = 0, earlier_inferences_ = 0;

  std::size_t firing_count_ = 0;
  std::optional<Firing> firing_;  ///< The one that is under way.
  bool is_joining_ = false;
};

}  // namespace regraft::engine
