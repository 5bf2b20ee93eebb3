// A model's inputs and outputs, with their declarations.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "graph/ir/model.h"

namespace regraft::engine {

/// Those that callers see, so without the weights that IR version 3 lists among them.
std::vector<ir::Declaration> inputs_of(const ir::Model& model);
std::vector<ir::Declaration> outputs_of(const ir::Model& model);
/// All that the main graph lists as its inputs.
std::vector<ir::Declaration> listed_inputs_of(const ir::Model& model);
/// Null if none has the name.
const ir::Declaration* find_named(std::span<const ir::Declaration> list, std::string_view name);
std::vector<std::string> names_of(std::span<const ir::Declaration> list);

}  // namespace regraft::engine
