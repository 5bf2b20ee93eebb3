// A model in the form in which ONNX's checker and ONNX Runtime take it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "graph/execute/runner.h"
#include "graph/ir/model.h"
#include "graph/platform/signals.h"

namespace regraft::verify {

/// Some faults show only in a file: a runtime cannot read a shape from external data, for one.
enum class Form : std::uint8_t {
  Any,    ///< In memory if it is small, and otherwise in a temporary file with external data.
  Saved,  ///< In a temporary file, with the bytes that saving it gives.
  Read,   ///< The file that it was read from, if that is binary. The model must be unchanged.
};

class Exported {
 public:
  /// Messages call it by `name`.
  Exported(const ir::Model& model, std::string name, Form form = Form::Any);

  const analysis::EncodedModel& encoded() const { return encoded_; }
  /// A copy of the model, whose weights last as long as this does.
  ir::Model read() const;

 private:
  analysis::EncodedModel encoded_;
  std::optional<TemporaryFolder> folder_;
};

}  // namespace regraft::verify
