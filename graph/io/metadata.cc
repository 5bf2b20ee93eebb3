#include "graph/io/metadata.h"

#include <absl/container/flat_hash_set.h>

#include "graph/io/decode_tensor.h"
#include "graph/io/fields.h"
#include "graph/ir/wire.h"

namespace regraft::ir {
namespace {

/// Both are empty for an entry that cannot be read: loading a model does not look inside one.
std::pair<std::string_view, std::string_view> key_and_value(const wire::Field& entry) try {
  return decode_entry(entry.bytes());
} catch (const wire::Malformed&) {
  return {};
}

void append_entry(wire::Message& message, int number, std::string_view key,
                  std::string_view value) {
  wire::Message entry;
  entry.bytes(field::entry::kKey, key);
  entry.bytes(field::entry::kValue, value);
  message.message(number, std::move(entry));
}

}  // namespace

Metadata metadata_of(const Node& node) {
  Metadata entries;
  wire::for_each_field(node.kept, [&](const wire::Field& field) {
    if (field.number == field::node::kMetadata) entries.emplace_back(key_and_value(field));
  });
  return entries;
}

void add_metadata(Node& node, const Metadata& entries) {
  if (entries.empty()) return;
  absl::flat_hash_set<std::string> keys;
  for (auto& [key, value] : metadata_of(node)) keys.insert(std::move(key));
  wire::Message message(node.kept);
  for (const auto& [key, value] : entries) {
    if (keys.insert(key).second) append_entry(message, field::node::kMetadata, key, value);
  }
  node.kept = std::move(message).flatten();
}

void set_metadata(Model& model, std::string_view key, std::string_view value) {
  std::string others;
  wire::for_each_field(model.kept, [&](const wire::Field& field) {
    if (field.number != field::model::kMetadata || key_and_value(field).first != key)
      others += field.whole;
  });
  wire::Message message(others);
  append_entry(message, field::model::kMetadata, key, value);
  model.kept = std::move(message).flatten();
}

}  // namespace regraft::ir
