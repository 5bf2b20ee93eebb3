// Copies of a model, for those who may not change it.
#pragma once

#include <memory>
#include <optional>

#include "graph/ir/model.h"

namespace regraft::ir {

/// It shares the tensors, so the cost does not depend on the weights.
Model copy_of(const Model& model);

/// A copy that knows of these ops. Nothing if the model would learn nothing from them.
std::optional<Model> copy_declaring(const Model& model, std::shared_ptr<const DeclaredOps> ops);

}  // namespace regraft::ir
