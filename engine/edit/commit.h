// Carries a planned edit out. Nothing in it can be refused any more.
#pragma once

#include <string>
#include <vector>

#include "engine/edit/edit.h"
#include "engine/edit/plan.h"

namespace regraft::engine {

/// What one firing did. A removed node keeps its id, its op and its name.
struct Outcome {
  /// With the names that the two values had before it. A draft had none.
  struct Replaced {
    const ir::Value *old, *replacement;
    std::string old_name, replacement_name;
  };

  std::vector<const ir::Node*> removed, added;  ///< With what their subgraphs hold, by id.
  std::vector<std::string> removed_initializers, added_initializers, removed_functions;
  std::vector<Replaced> replaced;

  /// The nodes whose outputs were replaced, removed or not.
  std::vector<const ir::Node*> superseded;
  /// The nodes at which, or soon after which, a pattern may now match. Some may have been removed.
  std::vector<const ir::Node*> touched;
  /// The inputs that now read a replacement.
  std::vector<ir::Use> rewired;
  /// By how much the count of nodes and their inputs has changed.
  std::int64_t growth = 0;

  void append(const Outcome& later);
  /// Forgets the nodes that were added and then removed, since no one has seen them.
  void drop_transient_nodes();
};

Outcome commit(ir::Model& model, const Edit& edit, const Plan& plan);

}  // namespace regraft::engine
