// What is wrong with a request to change a model.
#pragma once

#include <string>
#include <vector>

#include "graph/ir/model.h"
#include "regraft/error.h"

namespace regraft::engine {

/// Gathers all that is wrong with a request, so that the user hears of it at once.
class ErrorList {
 public:
  explicit ErrorList(const ir::Model& model) : model_(model) {}

  void add(std::string message);
  /// Throws them as an `Error`, if there are any.
  void raise();

 private:
  const ir::Model& model_;
  std::vector<Diagnostic> errors_;
};

}  // namespace regraft::engine
