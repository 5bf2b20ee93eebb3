// A YAML document as a tree of bounded size. yaml-cpp stops here.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "matcher/syntax/source.h"

namespace regraft::engine {

/// In bytes. It holds of a rule or target file with its aliases written out too.
constexpr std::size_t kLargestYamlFile = 4U << 20U;

/// An alias is the node that it names, and a `<<` key is replaced by the entries that it brings.
struct YamlNode {
  enum class Kind : std::uint8_t { Null, Text, List, Map };
  Kind kind = Kind::Null;
  bool is_plain = false;  ///< Text with no quotes, that is no block.
  bool is_in_brackets = false;
  bool has_tag = false;
  int line = 0, column = 0;  ///< As in a `Snippet`.
  std::string text;
  /// A list's items, or a map's keys and values in turn.
  std::vector<std::shared_ptr<const YamlNode>> children;
};

/// Null, after an error, if the file has no document, or is not YAML within the limits.
std::shared_ptr<const YamlNode> parse_yaml(const std::shared_ptr<const matcher::SourceFile>& file,
                                           matcher::Diagnostics& diagnostics);

}  // namespace regraft::engine
