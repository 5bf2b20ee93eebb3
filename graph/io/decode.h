// From ONNX's binary format to a model.
#pragma once

#include <filesystem>
#include <memory>
#include <string_view>

#include "graph/ir/model.h"

namespace regraft::ir {

/// Whatever walks a model recurses on its subgraphs.
constexpr int kDeepestSubgraph = 100;

/// Accepts what runtimes accept, and sorts the nodes if it must. Throws `Error` for bytes that are
/// no model, and for a graph with a cycle, an undefined value or a value that is defined twice.
///
/// `path` names the model in messages and locates its external data. With a `file`, `bytes` must be
/// what its `map` shows, and big tensors stay there.
Model decode_model(std::string_view bytes, const std::filesystem::path& path,
                   std::shared_ptr<const File> file = nullptr);

}  // namespace regraft::ir
