// A node's device configurations, whose sharding specs name its inputs and outputs.
//
// Among a node's kept fields, a spec has the operand's position in the place of its name. So it
// follows whatever renames or replaces the value.
#pragma once

#include <string>
#include <string_view>

#include "graph/io/encode.h"
#include "graph/ir/graph.h"

namespace regraft::ir {

/// Those of a node's kept fields that are device configurations.
std::string device_configurations(const Node& node);

/// `field` is a device configuration in `node`, a `NodeProto`. Returns it as it is kept.
std::string with_sharding_by_position(std::string_view field, std::string_view node);
/// The node's kept fields as they are written.
std::string with_sharding_by_name(const Node& node, NameOf name_of);

}  // namespace regraft::ir
