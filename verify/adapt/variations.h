// Small changes to a few nodes, which show what a converter objects to.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "verify/adapt/specimen.h"

namespace regraft::adapt {

/// Each is a model of its own. Inference has found no fault in them, and a run still may.
std::vector<Example> variations_of(const Example& example);

/// A model of one node, which reads one tensor. It has the versions of `like`.
Part lone_node(std::string_view op, ir::DType dtype, const std::vector<verify::Sketch::Size>& shape,
               const ir::Model& like);

}  // namespace regraft::adapt
