// Connected parts of a graph, for a rule whose first step pays only if all the later ones follow.
#pragma once

#include <span>
#include <string>

#include "graph/facts/facts.h"
#include "matcher/syntax/datum.h"

namespace regraft::matcher {

/// `start`, and the values that nodes connect it to in either direction, as their data or their
/// results. Nodes whose op is among the `borders` connect nothing, nor do those that read only a
/// shape; constants and scalars are left out. Unknown if there are more than 64, or if one is an
/// input or an output of its graph, crosses into another graph, or is read as anything but data.
Datum region(const ir::Value& start, std::span<const std::string> borders, analysis::Facts& facts);

}  // namespace regraft::matcher
