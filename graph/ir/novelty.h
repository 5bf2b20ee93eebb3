// What a model has that the ONNX in this program does not know yet.
#pragma once

#include <string>
#include <vector>

#include "graph/ir/model.h"

namespace regraft::ir {

/// A warning for a newer IR version, and one for each newer opset.
std::vector<std::string> novelties(const Model& model);

}  // namespace regraft::ir
