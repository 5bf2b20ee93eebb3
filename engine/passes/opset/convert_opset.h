// What it takes to prepare a model for an older opset.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "engine/edit/editor.h"
#include "engine/passes/option.h"

namespace regraft::engine {

/// The `RunPass` of `convert-opset` and `limit-opset`.
struct ConvertOpset {
  std::int64_t opset;
  bool is_flag = false;
  /// It does nothing if there are obstacles, since it will run again.
  bool may_wait = false;
  /// If it is set, any opset from this one to `opset` will do, and obstacles are only a warning.
  std::optional<std::int64_t> oldest;

  void operator()(Editor& editor, const Author& author) const;
};

/// The value of an option that is an opset. Rejects one that regraft does not know.
std::int64_t opset_option(const Arguments& arguments, const std::string& name,
                          std::int64_t otherwise);

/// Whether the node is of a newer opset, and cannot be converted to this one.
bool is_obstacle(const ir::Node& node, std::int64_t opset, Editor& editor);
bool has_obstacle(const ir::Graph& graph, std::int64_t opset, Editor& editor);

}  // namespace regraft::engine
