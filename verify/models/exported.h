// A model in the form in which ONNX's checker and ONNX Runtime take it.
#pragma once

#include <optional>
#include <string>

#include "graph/execute/runner.h"
#include "graph/ir/model.h"
#include "graph/platform/signals.h"

namespace regraft::verify {

/// A small model is kept in memory. A big one goes to a temporary folder, with external data.
class Exported {
 public:
  /// Messages call it by `name`.
  Exported(const ir::Model& model, std::string name);

  const analysis::EncodedModel& encoded() const { return encoded_; }

 private:
  analysis::EncodedModel encoded_;
  std::optional<TemporaryFolder> folder_;
};

}  // namespace regraft::verify
