// Checks an edit as a whole, and decides how to carry it out. The graph is not touched.
#pragma once

#include <vector>

#include "engine/edit/edit.h"

namespace regraft::engine {

struct Plan {
  struct Replacement {
    const ir::Value* old;
    const ir::Value* replacement;  ///< Never a value that is itself replaced.
    bool takes_name = false;
  };
  std::vector<Replacement> replacements;

  /// The drafts that are needed, and the graph's own nodes that must move up to stay before their
  /// readers. They go after `anchor`, in this order.
  std::vector<const ir::Node*> nodes;
  const ir::Node* anchor = nullptr;
};

/// Throws `Refusal` if the edit would change a value's type or shape, make a cycle, or leave the
/// graph as it is. It may add drafts, where an output needs a node to carry its name.
Plan plan_edit(Edit& edit);

}  // namespace regraft::engine
