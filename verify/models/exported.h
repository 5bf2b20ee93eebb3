// A model in the form in which ONNX's checker and ONNX Runtime take it.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "graph/execute/runtime.h"
#include "graph/ir/model.h"
#include "graph/platform/signals.h"

namespace regraft::verify {

/// A small model is kept in memory. A big one goes to a temporary folder, with external data.
class Exported {
 public:
  explicit Exported(const ir::Model& model);
  Exported(const Exported&) = delete;
  Exported& operator=(const Exported&) = delete;

  /// What the full checker has against it; empty if nothing.
  std::string check() const;
  /// Throws `RuntimeError`.
  analysis::Session open() const;

 private:
  std::filesystem::path file() const { return folder_ / "model.onnx"; }

  std::string encoded_;
  std::filesystem::path folder_;
  std::optional<Sweeper> sweeper_;
};

}  // namespace regraft::verify
