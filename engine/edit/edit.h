// A change to one graph, built aside. The model does not know of it until the editor commits it.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/functional/function_ref.h>

#include <cstdint>
#include <map>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "graph/execute/evaluator.h"
#include "graph/facts/facts.h"
#include "graph/io/function_body.h"
#include "graph/ir/model.h"
#include "matcher/syntax/datum.h"

namespace regraft::engine {

/// Thrown while an edit is built or planned, with the reason why it must not be made.
struct Refusal : std::runtime_error {
  using runtime_error::runtime_error;
};

/// The edit would change a type or a shape, which is a bug in its rule or pass.
struct Mistake : Refusal {
  using Refusal::Refusal;
};

/// A draft provably cannot run, or an assertion is false.
struct Invalid : Refusal {
  using Refusal::Refusal;
};

/// A local rewrite: every value keeps what it holds.
class Edit {
 public:
  struct Replacement {
    const ir::Value* old;
    const ir::Value* replacement;
  };

  struct NewFunction {
    std::string domain, name;
    ir::FunctionBody body;
    /// The nodes that will call it, each with all the attributes that it will have.
    std::vector<std::pair<const ir::Node*, std::vector<ir::Attribute>>> calls;
  };

  /// What has been asked for so far.
  struct Changes {
    std::vector<Replacement> replacements;
    std::vector<const ir::Node*> removed_nodes;
    std::vector<const ir::Value*> removed_initializers;
    std::vector<const ir::Function*> removed_functions;
    std::vector<NewFunction> new_functions;
    std::map<std::string, std::int64_t, std::less<>> imports;
    /// Each copied node, and its copy.
    std::vector<std::pair<const ir::Node*, const ir::Node*>> copies;
    std::vector<const ir::Graph*> copied_graphs;
    /// The new constants that are stored in an enclosing graph.
    absl::flat_hash_map<const ir::Value*, const ir::Graph*> homes;
    std::vector<const ir::Value*> size_sources;
    std::optional<std::vector<ir::Declaration>> value_infos;
    std::vector<const ir::Value*> removed_inputs;
    std::vector<std::pair<std::size_t, std::string>> input_declarations, output_declarations;
    std::optional<std::vector<ir::Declaration>> inputs, outputs;
    std::vector<const ir::Value*> detached;
    std::vector<std::pair<const ir::Value*, std::string>> names;
    std::vector<std::string> stale_dim_names;
    std::optional<std::int64_t> opset, ir_version;
    std::vector<const ir::Node*> carried_over;
    analysis::Basis basis = analysis::Basis::Constraints;
    std::vector<std::pair<std::string_view, matcher::Datum>> bindings;
  };

  Edit(ir::Model& model, analysis::Facts& facts, analysis::Evaluator& evaluator,
       const ir::Graph& graph)
      : model_(model),
        facts_(facts),
        evaluator_(evaluator),
        graph_(graph),
        checkpoint_(model.checkpoint()) {}

  /// Forgets the drafts of an edit that is not going to be made.
  void abandon() {
    discard_copies({});
    model_.roll_back(checkpoint_);
  }

  const ir::Model& model() const { return model_; }
  const ir::Graph& graph() const { return graph_; }
  analysis::Facts& facts() const { return facts_; }
  const Changes& changes() const { return changes_; }

  // Drafts. Those that no replacement ends up depending on are dropped.

  /// Lets the edit use a domain that the model does not import yet.
  void import(std::string_view domain, std::int64_t version);
  std::int64_t opset(std::string_view domain) const;
  /// Lets drafts read symbolic sizes off this value.
  void offer_sizes_of(const ir::Value& value) { changes_.size_sources.push_back(&value); }
  /// The op at the model's opset. Refuses one that this opset lacks.
  const ir::Op& op(std::string_view domain, std::string_view type);

  /// Refuses a node that breaks its schema. `outputs` says of each output whether it is there.
  const ir::Node& add_node(const ir::Op& op, ir::Values inputs,
                           std::vector<ir::Attribute> attributes = {},
                           const std::vector<bool>& outputs = {true});
  /// The same node on other inputs. If the original goes with the edit, this keeps its names.
  const ir::Node& add_variant(const ir::Node& node, ir::Values inputs);
  /// An initializer where there can be one, and a Constant elsewhere.
  const ir::Value& add_constant(ir::TensorRef tensor);
  const ir::Value& add_constant_node(ir::TensorRef tensor);
  /// A constant for a result of the node. What is computed from a captured weight is stored beside
  /// that weight, once for all the subgraphs that compute it.
  const ir::Value& add_folded(ir::TensorRef tensor, const ir::Node& node);
  /// The node's outputs, or new constants in their place if it can be evaluated.
  ir::Values fold(const ir::Node& node, std::uint64_t growth = analysis::Evaluator::kDefaultGrowth);

  // These evaluate several nodes at once, and store nothing of the steps between. In `folding.cc`.

  /// Sees each step with its results, and may refuse the edit.
  using CheckStep = absl::FunctionRef<void(const ir::Node&, const ir::Values& results)>;
  /// A constant for a value that depends on constants alone, however large. Refuses any other.
  const ir::Value& fold_deeply(const ir::Value& value, CheckStep check_step);
  /// For a finished edit: folds the drafts that `fold` found too large one by one, as far as their
  /// last results together are at most `growth` bytes larger than the constants that they start
  /// from.
  void fold_leftovers(std::uint64_t growth, std::span<const ir::Node* const> kept,
                      CheckStep check_step);

  /// Copies a graph's nodes into this one, and returns what its outputs have become. For a
  /// function's body, `call` gives the inputs and the attributes. In `inline.cc`.
  ir::Values add_copy(const ir::Graph& graph, const ir::Node* call = nullptr);
  /// The same for a subgraph that may be copied many times, each with its own inputs. The copies
  /// share their constants, and small results and decided Ifs are folded on the way.
  ir::Values add_call(const ir::Graph& subgraph, const ir::Values& inputs);
  /// Makes the subgraphs that `add_copy` made let go of the model's values, but for those that
  /// these nodes hold.
  void discard_copies(std::span<const ir::Node* const> kept) const;

  // Changes. Whatever they leave unused is removed with them.

  /// Every reader of `old`, a value of this graph, will read `replacement`; so will drafts.
  void replace(const ir::Value& old, const ir::Value& replacement);
  /// The same, and the result of a new custom op is taken to have the type of what it replaces,
  /// as far as no declaration gives it one.
  void replace_as_declared(const ir::Value& old, const ir::Value& replacement);
  /// The same for each output of the node that is used.
  void replace_outputs(const ir::Node& node, const ir::Values& replacements);
  /// For an edit that consists of replacements: refuses it if no reader would notice them.
  void refuse_if_idle() const;
  /// Each of these must be unused.
  void remove(const ir::Node& node);
  void remove(const ir::Value& initializer);
  void remove(const ir::Function& function) { changes_.removed_functions.push_back(&function); }

  /// Gives the graph these `value_info` entries, each of one of its values, and no others.
  void annotate(std::vector<ir::Declaration> value_infos) {
    changes_.value_infos = std::move(value_infos);
  }

  void redeclare_output(std::size_t index, std::string body) {
    changes_.output_declarations.emplace_back(index, std::move(body));
  }
  /// For a subgraph that never runs, so that no value outside it changes.
  void set_dead_branch_outputs(std::vector<ir::Declaration> outputs) {
    changes_.outputs = std::move(outputs);
  }
  /// Comes after replacements have passed their names on. The name must end up free in this graph.
  void rename(const ir::Value& value, std::string name) {
    changes_.names.emplace_back(&value, std::move(name));
  }
  /// Names a draft. No other node may end up with that name.
  void name_draft(const ir::Node& draft, std::string name);
  /// Frees the value's name, by giving it one that was never in use.
  void rename_aside(const ir::Value& value) { rename(value, {}); }
  void set_ir_version(std::int64_t version) { changes_.ir_version = version; }
  /// The same, and lists the weights among the inputs only if that version needs it.
  void change_ir_version(std::int64_t version);

  /// For the audit. `name` must outlive the edit.
  void bind(std::string_view name, matcher::Datum value) {
    changes_.bindings.emplace_back(name, std::move(value));
  }

 private:
  class Copier;
  class Computation;
  friend class InterfaceEdit;
  /// Drops the absent inputs at a draft's end, as far as its op allows.
  static void trim_inputs(ir::Node& draft);
  /// Infers a draft, or refuses it.
  void check(const ir::Node& draft);

  ir::Model& model_;
  analysis::Facts& facts_;
  analysis::Evaluator& evaluator_;
  const ir::Graph& graph_;
  ir::Model::Checkpoint checkpoint_;
  Changes changes_;
  /// The drafts for the constants of the graphs that have been copied.
  absl::flat_hash_map<const ir::Value*, const ir::Value*> shared_constants_;
};

/// An edit that may also change what callers see of the model, for `Editor::change_interface`.
class InterfaceEdit : public Edit {
 public:
  using Edit::Edit;

  void remove_input(const ir::Value& input) { changes_.removed_inputs.push_back(&input); }
  void redeclare_input(std::size_t index, std::string body) {
    changes_.input_declarations.emplace_back(index, std::move(body));
  }
  /// A draft for `set_inputs`.
  const ir::Value& add_input(ir::Type type);
  /// Has a draft read `value` in place of `old`, which has the same type.
  void redirect(const ir::Node& draft, const ir::Value& old, const ir::Value& value);
  /// An input that is left out must end up unused, or have a default, which becomes a constant.
  void set_inputs(std::vector<ir::Declaration> inputs) { changes_.inputs = std::move(inputs); }
  void set_outputs(std::vector<ir::Declaration> outputs) { changes_.outputs = std::move(outputs); }
  /// The value's node or initializer will no longer define it, so it must be among the inputs.
  void detach(const ir::Value& value) { changes_.detached.push_back(&value); }
  /// The size of this name has changed. Only the model's inputs will still declare it.
  void drop_dim_name(std::string name) { changes_.stale_dim_names.push_back(std::move(name)); }
  /// The model will import this opset, and drafts are of it.
  void set_opset(std::int64_t version) { changes_.opset = version; }
  /// It must compute what its calls did.
  void add_function(NewFunction function) { changes_.new_functions.push_back(std::move(function)); }
  /// The node means the same at that opset, and stays as it is.
  void carry_over(const ir::Node& node);
  /// Until the interface changes again, facts use no constraints: sizes are about to change.
  void suspend_constraints() { changes_.basis = analysis::Basis::Inference; }
};

}  // namespace regraft::engine
