// What is known of every value of a model, kept current one node at a time.
#pragma once

#include <deque>
#include <string>
#include <vector>

#include "analysis/dims.h"
#include "analysis/fact.h"
#include "ir/model.h"

namespace regraft::analysis {

/// Facts come from graph inputs, initializers and inference. A file's `value_info` may be stale, so
/// it is believed only for the outputs of opaque nodes.
///
/// Edits keep what every value holds, so a fact never becomes false; it can only fall behind what
/// could be known. An edit therefore just marks nodes as stale, and whoever next walks the graph in
/// order refreshes them. That keeps the cost of a firing from growing with what lies downstream.
class Facts {
 public:
  /// Infers the whole model, which must outlive this.
  explicit Facts(const ir::Model& model);

  /// Whether the run was asked for the model's opset, which the model alone does not tell.
  bool is_opset_requested = false;

  /// Every dimension in a tensor's shape is a constant or a symbol, never unknown.
  const Fact& of(const ir::Value& value) const { return facts_[value.id]; }
  Dims& dims() { return dims_; }

  /// Infers a draft's outputs, and says why the draft is not valid; empty if it is.
  std::string infer_draft(const ir::Node& node);
  /// Why a node whose values have facts breaks its schema; empty if it does not.
  std::string check(const ir::Node& node) const;
  void set_draft_constant(const ir::Value& value);
  /// Records that `value` holds what a value with this fact held.
  void inherit(const ir::Value& value, const Fact& fact);
  /// Puts `fact` in place of all that was known: for a new input, or a value changed on purpose.
  void assume(const ir::Value& value, Fact fact);

  /// Marks a node whose inputs have changed. It may be a graph's `results`.
  void invalidate(const ir::Node& node);
  /// Infers the node again if it is stale. If that tells more, marks its users and returns true.
  bool refresh(const ir::Node& node);
  void refresh_all();

  /// How the node's inputs or attributes contradict its op; empty if they are not known to.
  std::string contradiction(const ir::Node& node) const;

  /// The type that the file declares for a value, with the file's symbols.
  ir::Type declared(const ir::Value& value);
  ir::Type declared(std::string_view declaration);
  /// `earlier`, a declaration, with `type` in it. Sizes are written in the file's own symbols.
  std::string declaration(const ir::Type& type, std::string_view earlier = {}) const;
  /// `float32[batch, 3]`.
  std::string to_string(const ir::Type& type) const;

 private:
  // control_flow.cc
  struct Carried;
  std::vector<Fact> infer_control_flow(const ir::Node& node);
  std::vector<Fact> infer_if(const ir::Node& node);
  std::vector<Fact> infer_loop(const ir::Node& node, const ir::Graph& body);
  std::vector<Fact> infer_scan(const ir::Node& node, const ir::Graph& body);
  void infer_to_fixed_point(const ir::Graph& body, std::vector<ir::Type> inputs, Carried carried);
  ir::Type seen_from_outside(const ir::Value& value) const;

  /// Forgets what was known inside `graph`, and infers it from these types of its inputs.
  void infer_graph(const ir::Graph& graph, std::span<const ir::Type> inputs);
  void infer_unvisited_subgraphs(const ir::Node& node);
  void refresh_graph(const ir::Graph& graph);
  std::vector<Fact> infer(const ir::Node& node, std::string& error);
  /// Adds `fact` to what is known of `value`; true if that tells more.
  bool learn(const ir::Value& value, Fact fact, Dims::Origin origin = Dims::Origin::Inner);
  void grow();

  const ir::Model& model_;
  Dims dims_;
  std::deque<Fact> facts_;
  std::vector<bool> is_stale_;
  absl::flat_hash_map<const ir::Graph*, bool> is_visited_;
  absl::flat_hash_map<std::uint32_t, std::string> contradictions_;  ///< By node id.
};

}  // namespace regraft::analysis
