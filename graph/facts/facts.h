// What is known of every value of a model, kept current one node at a time.
#pragma once

#include <absl/container/flat_hash_set.h>
#include <absl/container/node_hash_map.h>

#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "graph/facts/revisions.h"
#include "graph/ir/model.h"
#include "graph/sizes/constraints.h"
#include "graph/sizes/dims.h"
#include "graph/values/fact.h"

namespace regraft::analysis {

/// What facts may rest on, besides the inputs' types and fixed sizes, and the constants.
enum class Basis : std::uint8_t {
  /// ONNX's own inference alone, which is what its checker and a runtime see as they load a model.
  Checker,
  /// What each node makes of its inputs: all that another tool could infer too.
  Inference,
  /// Also the constraints on sizes that must hold for the model to run.
  Constraints,
  /// Inference, with the names of dimensions and the sizes declared for opaque nodes taken at their
  /// word. It serves to describe or feed a model, never to change what it computes.
  Declarations,
};

/// Each open axis of each input is a size of its own, unless the model `trusts_dim_names`. Of what
/// a file declares for inner values, only the element type and rank of an opaque node's are used,
/// where no declared op, vendor's record or function's body gives them.
///
/// Edits keep what every value holds, so a fact never becomes false; it can only fall behind what
/// could be known. An edit therefore just marks nodes as stale, and whoever next walks the graph in
/// order refreshes them. That keeps the cost of a firing from growing with what lies downstream.
class Facts : public FactTable {
 public:
  /// Infers the whole model, which must outlive this.
  explicit Facts(const ir::Model& model, Basis basis = Basis::Constraints);
  /// For a model in which the meaning of one of `outer`'s nodes is drafted. It shares the symbols,
  /// knows nothing until it is told, and leaves the meanings of its own drafts to the caller.
  Facts(const ir::Model& model, Facts& outer);
  Facts(const Facts&) = delete;
  Facts& operator=(const Facts&) = delete;

  const ir::Model& model() const { return model_; }

  /// Infers anew what edits have touched, with no regard to what was known of it. What the graph no
  /// longer shows stays known: the constraints of nodes that are gone, and the sizes of what an
  /// opaque node has replaced.
  void renew();
  /// The facts by `Basis::Inference`, but with the plain sizes that these have for opaque nodes.
  std::unique_ptr<Facts> without_constraints() const;

  /// Whether the run was asked for the model's opset, which the model alone does not tell.
  bool is_opset_requested = false;
  /// Changes of facts are noted here by this class, and those of the graph by whoever edits it.
  Revisions revisions;

  /// How many times a node has been inferred.
  std::size_t inference_count() const { return inference_count_; }

  /// The simplest form of a size, by the constraints that hold wherever `graph` runs. The facts of
  /// the graph's own values have that form.
  Dim simplify(Dim dim, const ir::Graph& graph);

  /// Infers the outputs of a draft for `graph`, and says why it is not valid; empty if it is.
  std::string infer_draft(const ir::Node& node, const ir::Graph& graph);
  /// Why a node whose values have facts breaks its schema; empty if it does not.
  std::string check(const ir::Node& node) const;
  void set_draft_constant(const ir::Value& value);
  /// Records that `value` holds what a value with this fact held.
  void inherit(const ir::Value& value, const Fact& fact);
  /// Puts `fact` in place of all that was known: for a new input, or a value changed on purpose.
  void assume(const ir::Value& value, Fact fact);
  /// Lets `renew` free the value's fact, which may hold a tensor.
  void note_removed(const ir::Value& value) { removed_.push_back(value.id); }

  /// Marks a node whose inputs have changed. It may be a graph's `results`.
  void invalidate(const ir::Node& node);
  /// Infers the node again if it is stale. If that tells more, marks its users and returns true.
  bool refresh(const ir::Node& node);
  void refresh_all();

  /// The branch that an If takes in every run without an error; null if that is not known, or the
  /// node is no If.
  const ir::Graph* taken_branch(const ir::Node& node);

  /// How the node's inputs or attributes contradict its op; empty if they are not known to.
  std::string contradiction(const ir::Node& node) const;
  /// Whether it is a call that can run, but gives its function inputs on which a node there, as in
  /// a branch, cannot.
  bool hides_contradiction(const ir::Node& node) const {
    return node.op->function && faulty_calls_.contains(node.id);
  }

  /// The type that the file declares for a value, with the file's symbols.
  ir::Type declared(const ir::Value& value);
  ir::Type declared(std::string_view declaration);
  /// `earlier`, a declaration, with `type` in it. Sizes are written in the file's own symbols,
  /// where they are arithmetic on those.
  std::string declaration(const ir::Type& type, std::string_view earlier = {}) const;
  /// `float32[batch, 3]`.
  std::string to_string(const ir::Type& type) const;

 private:
  using Shapes = absl::flat_hash_map<const ir::Value*, ir::Shape>;
  Facts(const ir::Model& model, Basis basis, const Facts* earlier);
  const ir::Type& input_type(const ir::Declaration& input);
  void infer_model();
  ir::Type opaque_result(const ir::Value& value);

  // opaque_nodes.cc
  struct Callee {};
  Facts(Facts& caller, Callee tag);
  std::vector<Fact> infer_opaque(const ir::Node& node, std::string& error);
  std::vector<Fact> infer_call(const ir::Node& call, std::string& error);
  std::vector<Fact> infer_declared(const ir::Node& node, std::string& error);
  /// A size that was made up inside the node would be another at each inference of it.
  void forget_inner_sizes(const ir::Node& node, std::span<Fact> outputs);
  /// Whether the call is no recursion, and there is time left for it. Counts its nodes if so.
  bool may_follow(const ir::Node& call);
  /// A node of the function, with the attributes and the inputs that `call_` gives it.
  std::optional<ir::Node> bind_to_call(const ir::Node& node) const;

  // renew.cc
  bool may_be_outdated(const ir::Node& node) const;
  void renew(const ir::Node& node);
  /// For a size that inference cannot find. If `is_kept`, the one that it was last given.
  Dim own_symbol(const ir::Value& value, std::size_t axis, bool is_kept);

  // solve.cc
  /// Ends the inference of a model.
  void solve_model();
  /// The nodes that no output of the graph depends on. A runtime need not run them.
  static absl::flat_hash_set<const ir::Node*> dead_nodes(const ir::Graph& graph);
  /// Finds the constraints of the graph and of those inside it, and applies them to the facts.
  void solve(const ir::Graph& graph);
  /// Simplifies the facts of the node's results, and infers them again if they are still vague.
  void sharpen(const ir::Node& node);
  void add_constraints(const ir::Node& node, Constraints& constraints);
  /// Null if there are none.
  Constraints* constraints_at(const ir::Graph* graph);
  /// Two types of one value. The constraints may be in terms of a symbol that only the older has.
  void equate(const ir::Type& older, const ir::Type& newer, const ir::Graph* graph);
  void simplify(Fact& fact, const ir::Graph* graph);
  /// Whether the inputs' shapes do not settle all that is tracked of it.
  bool is_vague(const ir::Value& value) const;

  // control_flow.cc
  struct Carried;
  std::vector<Fact> infer_control_flow(const ir::Node& node);
  std::vector<Fact> infer_if(const ir::Node& node);
  std::vector<Fact> infer_loop(const ir::Node& node, const ir::Graph& body);
  std::vector<Fact> infer_scan(const ir::Node& node, const ir::Graph& body);
  void infer_to_fixed_point(const ir::Graph& body, std::vector<ir::Type> inputs, Carried carried);
  ir::Type seen_from_outside(const ir::Value& value) const;

  // branch_trial.cc
  class BranchTrial;
  /// Decides an If if one of its branches, and only one, would make a later node fail.
  void decide_by_failure(const ir::Node& node);

  /// Forgets what was known inside `graph`, and infers it from these types of its inputs.
  void infer_graph(const ir::Graph& graph, std::span<const ir::Type> inputs);
  /// The same, where the facts of its inputs are set.
  void infer_nodes(const ir::Graph& graph);
  void infer_unvisited_subgraphs(const ir::Node& node);
  void refresh_graph(const ir::Graph& graph);
  std::vector<Fact> infer(const ir::Node& node, std::string& error);
  /// The same for a node of the graph, which is then no longer stale, and has its error noted.
  std::vector<Fact> infer_in_place(const ir::Node& node);
  /// Adds `fact` to what is known of `value`; true if that tells more.
  bool learn(const ir::Value& value, Fact fact, bool keeps_symbols = false);
  void grow();

  const ir::Model& model_;
  Basis basis_;
  bool is_of_meaning_ = false;
  /// Of the main graph's inputs, before any constraint.
  absl::flat_hash_map<const ir::Value*, ir::Type> input_types_;
  absl::node_hash_map<const ir::Graph*, Constraints> constraints_;
  /// Those of subgraphs, while their owners are inferred again from what holds outside.
  absl::node_hash_map<const ir::Graph*, Constraints> set_aside_;
  Shapes earlier_shapes_;  ///< While inferring again: for the sizes that inference cannot find.
  /// By value id, axis and origin.
  absl::flat_hash_map<std::tuple<std::uint32_t, std::size_t, Dims::Origin>, Dim> own_symbols_;
  Revisions::Time inferred_at_ = 0;  ///< When every fact was last just what inference gives.
  std::vector<std::uint32_t> removed_;
  std::size_t inference_count_ = 0;
  absl::flat_hash_map<const ir::Node*, bool> decided_by_failure_;  ///< The conditions of Ifs.
  std::vector<bool> is_stale_;
  absl::flat_hash_map<const ir::Graph*, bool> is_visited_;
  absl::flat_hash_map<std::uint32_t, std::string> contradictions_;  ///< By node id.
  absl::flat_hash_set<std::uint32_t> faulty_calls_;  ///< The same, for `hides_contradiction`.

  std::unique_ptr<Facts> callee_;  ///< Serves one call after another.
  std::size_t nodes_in_calls_ = 0;
  // Of a callee.
  Facts* caller_ = nullptr;
  const ir::Node* call_ = nullptr;
  int call_depth_ = 0;  ///< How many calls and subgraphs are around `call_`'s function.
};

}  // namespace regraft::analysis
