// A YAML tree as bytes that read back some twenty times as fast as its text parses. The build packs
// the built-in files so; the format is never stored.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "engine/yaml/builtin_files.h"
#include "engine/yaml/yaml_tree.h"

namespace regraft::engine {

std::string pack(const YamlNode& node);
std::shared_ptr<const YamlNode> unpack(std::string_view packed);

/// The packed trees of `builtin_files`, in the same order.
std::span<const std::string_view> packed_builtin_files();

}  // namespace regraft::engine
