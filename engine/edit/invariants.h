// Checks what every edit must keep true of a graph: use lists, order, names and scopes.
#pragma once

#include <cstddef>

#include "engine/edit/listener.h"
#include "graph/ir/model.h"

namespace regraft::engine {

/// Throws `std::logic_error`, which names the firing, as soon as an invariant is broken.
///
/// After each firing it checks the nodes that changed. It checks the whole model as often as it can
/// in time that is linear in the firings: after each one if the model is small.
class InvariantChecker final : public Listener {
 public:
  /// Checks the model as it is given.
  explicit InvariantChecker(const ir::Model& model) : model_(model) { check_model(); }

  void fired(const Author& author, const Outcome& outcome, Editor& editor) override;
  void check_model();

 private:
  const ir::Model& model_;
  /// The work of the last whole check, less what the firings since have paid for.
  std::ptrdiff_t debt_ = 0;
};

}  // namespace regraft::engine
