// Finds the tensors that a user names.
#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>

#include "engine/passes/error_list.h"

namespace regraft::engine {

/// The tensors that users can name: those of the main graph and its subgraphs. Where scopes share a
/// name, the outermost counts.
class NamedTensors {
 public:
  explicit NamedTensors(const ir::Model& model);

  /// Null if there is none.
  const ir::Value* find(std::string_view name) const;
  /// "; did you mean 'x'?", or what a node of that name makes.
  std::string advice(std::string_view name) const;
  /// Objects to the names that it lacks or that are repeated, and leaves them out.
  ir::Values find_all(std::span<const std::string> names, ErrorList& errors) const;

 private:
  const ir::Model& model_;
  std::map<std::string, const ir::Value*, std::less<>> values_;
};

}  // namespace regraft::engine
