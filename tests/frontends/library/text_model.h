// Test graphs in ONNX's text syntax, for the tests of the public API.
#pragma once

#include <string>

#include "graph/io/text_format.h"
#include "regraft/regraft.h"

namespace regraft {

inline Model model_of(const std::string& graph) {
  const std::string header = R"(<ir_version: 10, opset_import: ["" : 18]> test )";
  return Model::from_bytes(ir::parse_text_model(header + graph, "test"));
}

}  // namespace regraft
