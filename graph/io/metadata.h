// The `metadata_props` of nodes and models, which lie among their kept fields.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "graph/ir/model.h"

namespace regraft::ir {

/// Keys and values, in the file's order.
using Metadata = std::vector<std::pair<std::string, std::string>>;

Metadata metadata_of(const Node& node);
/// Adds the entries whose keys the node lacks.
void add_metadata(Node& node, const Metadata& entries);
/// Takes the place of any entry with that key.
void set_metadata(Model& model, std::string_view key, std::string_view value);

}  // namespace regraft::ir
