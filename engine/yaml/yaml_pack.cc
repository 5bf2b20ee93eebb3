#include "engine/yaml/yaml_pack.h"

#include "graph/ir/wire.h"

namespace regraft::engine {
namespace {

enum Field : std::uint8_t {
  kKind = 1,
  kIsPlain,
  kIsInBrackets,
  kHasTag,
  kLine,
  kColumn,
  kText,
  kChild
};

}  // namespace

std::string pack(const YamlNode& node) {
  ir::wire::Message message;
  message.integer(kKind, static_cast<std::int64_t>(node.kind));
  if (node.is_plain) message.integer(kIsPlain, 1);
  if (node.is_in_brackets) message.integer(kIsInBrackets, 1);
  if (node.has_tag) message.integer(kHasTag, 1);
  message.integer(kLine, node.line);
  message.integer(kColumn, node.column);
  message.text(kText, node.text);
  for (const auto& child : node.children) message.bytes(kChild, pack(*child));
  return std::move(message).flatten();
}

std::shared_ptr<const YamlNode> unpack(std::string_view packed) {
  auto node = std::make_shared<YamlNode>();
  ir::wire::for_each_field(packed, [&](const ir::wire::Field& field) {
    switch (static_cast<Field>(field.number)) {
      case kKind: node->kind = static_cast<YamlNode::Kind>(field.integer()); break;
      case kIsPlain: node->is_plain = true; break;
      case kIsInBrackets: node->is_in_brackets = true; break;
      case kHasTag: node->has_tag = true; break;
      case kLine: node->line = static_cast<int>(field.integer()); break;
      case kColumn: node->column = static_cast<int>(field.integer()); break;
      case kText: node->text = field.bytes(); break;
      case kChild: node->children.push_back(unpack(field.bytes())); break;
    }
  });
  return node;
}

}  // namespace regraft::engine
