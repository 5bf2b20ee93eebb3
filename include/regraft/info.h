// What a model takes and gives, and what it is made of.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "regraft/regraft.h"

namespace [[gnu::visibility("default")]] regraft {

struct TensorInfo {
  /// A number, or a name or expression such as `batch*seq`, which is empty if there is none.
  using Size = std::variant<std::int64_t, std::string>;

  std::string name;
  std::string type;   ///< `float32[batch, 3]`, `seq(int64[?])`, `unknown`.
  std::string dtype;  ///< Empty if it is not known, or is no tensor.
  std::optional<std::vector<Size>> shape;
  bool has_default = false;  ///< An input that callers may leave out.
  std::string op;            ///< Of the node that makes it; empty if none does.
  std::string scope;         ///< As in the audit: `main`, `main/loop1.body`.
};

struct ModelInfo {
  std::int64_t ir_version = 0;
  /// By domain. ONNX's own is `ai.onnx`.
  std::map<std::string, std::int64_t> opsets;
  /// As the file declares them.
  std::vector<TensorInfo> inputs, outputs;
  Statistics statistics;
  /// Of initializers and the tensors in attributes, by element type.
  std::map<std::string, std::uint64_t> weight_bytes_by_type;
};

/// Reads no weights.
ModelInfo info(const Model& model);

/// The initializers and results of nodes in whose name an RE2 pattern is found, with their inferred
/// types. Those of subgraphs count, and those of functions do not.
std::vector<TensorInfo> find_tensors(const Model& model, const std::string& pattern);

}  // namespace regraft
