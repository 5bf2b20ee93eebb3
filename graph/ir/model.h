// A model: the owner of graphs, nodes and values, and the primitive changes to them.
//
// The primitives keep the use lists and the order labels right, and check nothing else. Only the
// reader and the engine's editor call them.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <deque>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "graph/ir/declared_op.h"
#include "graph/ir/graph.h"

namespace regraft::ir {

/// The names in use in all of a model's scopes. Only their hashes are kept: if two collide, a name
/// is taken to be in use that is not, which is safe.
class Names {
 public:
  void add(std::string_view name);
  bool is_unique(std::string_view name) const;
  /// `stem`, or `stem_2`, `stem_3`..., whichever was never in use.
  std::string fresh(std::string_view stem);

 private:
  absl::flat_hash_set<std::size_t> used_;
  absl::flat_hash_set<std::size_t> repeated_;
  absl::flat_hash_map<std::size_t, std::uint32_t> last_suffixes_;  ///< By stem.
};

/// What a model has besides its graphs.
struct ModelFields {
  std::int64_t ir_version = 0;
  std::vector<OpsetImport> imports;
  bool has_training_info = false;
  /// The user's word that open axes of the inputs are equal if their names are. No file says so.
  bool trusts_dim_names = false;
  std::string kept;  ///< Fields that regraft only carries along, in wire format.

  std::filesystem::path source;  ///< The file that it was read from; empty for bytes in memory.
  std::shared_ptr<const File> source_file;  ///< Stays as it was if another takes its name.
  /// The external data that the source refers to.
  std::vector<std::filesystem::path> source_data;
  /// The same files as they were then, by their paths from the source's folder.
  std::map<std::string, std::shared_ptr<const File>> source_data_files;
  std::uint64_t source_size = 0;  ///< In bytes, of all these files.

  Names value_names;
  Names node_names;
};

class Model : public ModelFields {
 public:
  Model() = default;
  Model(Model&&) = default;
  Model& operator=(Model&&) = default;

  const Graph& main_graph() const { return graphs_.front(); }
  /// Includes removed ones, which have no body.
  const std::deque<Function>& functions() const { return functions_; }
  /// The main graph, and the graphs that functions hold directly.
  std::vector<const Graph*> root_graphs() const;
  /// Visits every node, in subgraphs and functions too.
  void for_each_node(absl::FunctionRef<void(const Node&)> visit) const;
  /// Visits the graphs that there are when it is called, each before those inside it.
  void for_each_graph(absl::FunctionRef<void(const Graph&)> visit) const;

  /// Ids are dense and below these bounds, so they index side tables.
  std::size_t node_ids() const { return nodes_.size(); }
  std::size_t value_ids() const { return values_.size(); }

  /// The version of `domain` inside `function`, or in the main graph if that is null. 0 if none.
  std::int64_t opset(std::string_view domain, const Function* function = nullptr) const;
  const Op& intern_op(std::string_view domain, std::string_view type, std::string_view overload,
                      std::int64_t opset);

  /// Puts these in the place of any that were declared before, unless there are none. No file says
  /// so, and facts that were inferred before do not know of it.
  void declare(std::shared_ptr<const DeclaredOps> ops);
  /// Each is null if there is none.
  const std::shared_ptr<const DeclaredOps>& declared_ops() const { return declared_ops_; }
  const DeclaredOp* declared_op(std::string_view domain, std::string_view type) const;

  /// Whether nothing but its initializer can give `value` its contents.
  bool is_fixed(const Value& value) const;

  // Building. What is new is a draft, which no graph knows of until it is inserted.

  /// The first graph is the main one.
  const Graph& new_graph(const Node* owner, const Function* function);
  /// The ops of that name will call it.
  Function& new_function(std::string domain, std::string name, std::string overload);
  Node& new_node(const Op& op);
  Value& new_value();

  struct Checkpoint {
    std::size_t nodes, values;
  };
  Checkpoint checkpoint() const { return {nodes_.size(), values_.size()}; }
  /// Forgets the drafts made since. None of them may have been inserted.
  void roll_back(Checkpoint checkpoint);

  /// For the fields that have no invariant to keep.
  Node& edit(const Node& node);
  Value& edit(const Value& value) { return values_[value.id]; }
  Graph& edit(const Graph& graph) { return graphs_[graph.id]; }
  Function& edit(const Function& function);

  // Changing.

  /// Puts a node after `previous`; a graph's `results` stands before its first node too. A draft
  /// starts to use its inputs and define its outputs; any other node moves.
  void insert_after(const Node& previous, const Node& node);
  void add_input(const Node& node, const Value* input);
  void replace_uses(const Value& old, const Value& replacement);
  /// Takes out one node, and leaves what its subgraphs hold to the caller.
  void remove(const Node& node);
  /// It must have no calls left. From then on its name is an op like any other.
  void remove(const Function& function);
  /// Makes the node use nothing.
  void drop_inputs(const Node& node);

  void add_initializer(const Graph& graph, const Value& value);
  void remove_initializer(const Value& value);
  /// Of the main graph. What stays of each is its initializer, if it has one.
  void remove_inputs(std::span<const Value* const> values);
  void add_import(const Function* function, std::string_view domain, std::int64_t version);
  /// Changes the imports of ONNX's own domain, the functions' too, but no node.
  void set_opset(std::int64_t version);

  /// Gives a value a name that it may share with values of other scopes.
  void set_name(const Value& value, std::string name, const Graph& graph);
  /// Renames the values of nested scopes that bear `value`'s name, so that the name means `value`
  /// wherever that is visible.
  void unshadow(const Value& value);
  void set_value_info(const Value& value, std::string body);
  std::optional<std::string> take_value_info(const Value& value);
  void set_value_infos(const Graph& graph, std::vector<Declaration> value_infos);

 private:
  using OpKey = std::tuple<std::string, std::string, std::string, std::int64_t>;
  using FunctionKey = std::tuple<std::string, std::string, std::string>;

  /// Finds what the op's name stands for.
  void resolve(Op& op) const;
  void link_use(Node& node, std::uint32_t input);
  void unlink_use(Node& node, std::uint32_t input);
  void unlink(Node& node);
  void assign_order(Node& node);

  std::deque<Graph> graphs_;
  std::deque<Function> functions_;
  std::deque<Node> nodes_;
  std::deque<Node> stand_ins_;
  std::deque<Value> values_;
  std::deque<Op> ops_;
  std::shared_ptr<const DeclaredOps> declared_ops_;
  absl::flat_hash_map<OpKey, const Op*> ops_by_key_;
  absl::flat_hash_map<FunctionKey, Function*> functions_by_key_;
  absl::flat_hash_map<std::string, std::vector<const Value*>> nested_values_;
};

}  // namespace regraft::ir
