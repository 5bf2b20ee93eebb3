// A change to one graph, built aside. The model does not know of it until the editor commits it.
#pragma once

#include <cstdint>
#include <map>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "analysis/evaluator.h"
#include "analysis/facts.h"
#include "ir/model.h"
#include "matcher/datum.h"

namespace regraft::engine {

/// Thrown while an edit is built or planned, with the reason why it must not be made.
struct Refusal : std::runtime_error {
  using runtime_error::runtime_error;
};

class Edit {
 public:
  struct Replacement {
    const ir::Value* old;
    const ir::Value* replacement;
  };

  /// What has been asked for so far.
  struct Changes {
    std::vector<Replacement> replacements;
    std::vector<const ir::Node*> removed_nodes;
    std::vector<const ir::Value*> removed_initializers;
    std::vector<const ir::Function*> removed_functions;
    std::map<std::string, std::int64_t, std::less<>> imports;
    std::vector<std::pair<std::string_view, matcher::Datum>> bindings;
  };

  Edit(ir::Model& model, analysis::Facts& facts, analysis::Evaluator& evaluator,
       const ir::Graph& graph)
      : model_(model), facts_(facts), evaluator_(evaluator), graph_(graph) {}

  const ir::Model& model() const { return model_; }
  const ir::Graph& graph() const { return graph_; }
  analysis::Facts& facts() const { return facts_; }
  const Changes& changes() const { return changes_; }

  // Drafts. Those that no replacement ends up depending on are dropped.

  /// Lets the edit use a domain that the model does not import yet.
  void import(std::string_view domain, std::int64_t version);
  /// The op at the model's opset. Refuses one that this opset lacks.
  const ir::Op& op(std::string_view domain, std::string_view type);

  /// Refuses a node that breaks its schema. `outputs` says of each output whether it is there.
  const ir::Node& add_node(const ir::Op& op, ir::Values inputs,
                           std::vector<ir::Attribute> attributes = {},
                           const std::vector<bool>& outputs = {true});
  /// An initializer where there can be one, and a Constant elsewhere.
  const ir::Value& add_constant(ir::TensorRef tensor);
  const ir::Value& add_constant_node(ir::TensorRef tensor);
  /// The node's outputs, or new constants in their place if it can be evaluated.
  ir::Values fold(const ir::Node& node);

  // Changes. Whatever they leave unused is removed with them.

  /// Every reader of `old`, a value of this graph, will read `replacement`; so will drafts.
  void replace(const ir::Value& old, const ir::Value& replacement);
  /// Each of these must be unused.
  void remove(const ir::Node& node);
  void remove(const ir::Value& initializer);
  void remove(const ir::Function& function) { changes_.removed_functions.push_back(&function); }

  /// For the audit. `name` must outlive the edit.
  void bind(std::string_view name, matcher::Datum value) {
    changes_.bindings.emplace_back(name, std::move(value));
  }

 private:
  ir::Model& model_;
  analysis::Facts& facts_;
  analysis::Evaluator& evaluator_;
  const ir::Graph& graph_;
  Changes changes_;
};

}  // namespace regraft::engine
