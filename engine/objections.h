// What is wrong with a request to change a model.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ir/model.h"
#include "regraft/error.h"

namespace regraft::engine {

/// Gathers all that is wrong with a request, so that the user hears of it at once.
class Objections {
 public:
  explicit Objections(const ir::Model& model) : model_(model) {}

  void add(std::string message);
  /// Throws them as an `Error`, if there are any.
  void raise();

 private:
  const ir::Model& model_;
  std::vector<Diagnostic> errors_;
};

/// "; did you mean 'x'?", or failing that "; the `kind` are x, y".
std::string suggest(std::string_view word, std::string_view kind,
                    std::span<const std::string> candidates);

}  // namespace regraft::engine
