// What the user can do about nodes that nothing has fixed.
#pragma once

#include <string>
#include <vector>

#include "regraft/adapt.h"
#include "verify/adapt/specimen.h"

namespace regraft::adapt {

/// A rule file with a pattern and an example for these nodes. Its rewrite is left to the user.
std::string skeleton_for(const Example& example);

/// The `--inputs` and `--outputs` that cut off each of these groups of nodes. Empty unless all lie
/// near an end, where the tensors have the names that they have in `original`.
std::vector<std::string> flags_to_cut(const std::vector<Nodes>& groups, Specimen& specimen,
                                      const ir::Model& original);

}  // namespace regraft::adapt
