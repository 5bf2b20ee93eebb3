// What lies behind the classes of `regraft/extend.h`.
#pragma once

#include <optional>

#include "engine/edit/editor.h"
#include "matcher/syntax/datum.h"
#include "regraft/extend.h"

namespace regraft {

struct Edit::State {
  engine::Edit& edit;
  std::size_t first_draft;  ///< Values from this id on are the edit's own.
};

struct Graph::State {
  engine::Editor& editor;
  const engine::Author& author;
  const ir::Graph& graph;
  bool is_editing = false;
};

/// The one friend of those classes.
struct Views {
  static Tensor of(const ir::Value* value, analysis::Facts& facts);
  static Node of(const ir::Node& node, analysis::Facts& facts) { return {&node, &facts}; }
  /// Nothing for a datum that is not known in full, or that no operand can stand for.
  static std::optional<Operand> of(const matcher::Datum& datum, analysis::Facts& facts);

  /// Throws `Error` for a tensor that is left out.
  static const ir::Value& value(const Tensor& tensor);
  static const ir::Node& node(const Node& node) {
    return *static_cast<const ir::Node*>(node.node_);
  }
  static analysis::Facts& facts(const auto& view) {
    return *static_cast<analysis::Facts*>(view.facts_);
  }

  /// Lends `use` a `Graph` or an `Edit` with these fields.
  template <typename Handle>
  static void lend(const auto& use, auto&&... fields) {
    typename Handle::State state{fields...};
    Handle handle(state);
    use(handle);
  }
};

}  // namespace regraft
