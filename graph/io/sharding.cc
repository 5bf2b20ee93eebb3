#include "graph/io/sharding.h"

#include <fmt/format.h>

#include <map>

#include "graph/io/fields.h"
#include "graph/ir/wire.h"

namespace regraft::ir {
namespace {

using ChangeText = absl::FunctionRef<std::string(std::string_view)>;
using TensorNames = std::map<std::string, std::string, std::less<>>;

std::string change_fields(std::string_view message, int number, ChangeText change) {
  std::string changed;
  wire::for_each_field(message, [&](const wire::Field& field) {
    if (field.number != number) {
      changed += field.whole;
      return;
    }
    wire::Message alone;
    alone.bytes(number, change(field.bytes()));
    changed += std::move(alone).flatten();
  });
  return changed;
}

std::string rename_in_specs(std::string_view fields, const TensorNames& new_names) {
  const auto in_name = [&](std::string_view name) {
    const auto found = new_names.find(name);
    return found == new_names.end() ? std::string(name) : found->second;
  };
  const auto in_spec = [&](std::string_view spec) {
    return change_fields(spec, field::sharding_spec::kTensorName, in_name);
  };
  return change_fields(fields, field::node::kDeviceConfiguration, [&](std::string_view each) {
    return change_fields(each, field::device_configuration::kShardingSpec, in_spec);
  });
}

/// `side` is the number of the field of inputs or of outputs. No real name starts with a NUL.
std::string position_name(int side, std::size_t index) {
  return fmt::format("{}{}:{}", '\0', side, index);
}

}  // namespace

std::string device_configurations(const Node& node) {
  std::string fields;
  wire::for_each_field(node.kept, [&](const wire::Field& field) {
    if (field.number == field::node::kDeviceConfiguration) fields += field.whole;
  });
  return fields;
}

std::string with_sharding_by_position(std::string_view field, std::string_view node) {
  TensorNames positions;
  std::map<int, std::size_t> counts;
  wire::for_each_field(node, [&](const wire::Field& each) {
    if (each.number == field::node::kInput || each.number == field::node::kOutput)
      positions.emplace(each.bytes(), position_name(each.number, counts[each.number]++));
  });
  positions.erase("");
  return rename_in_specs(field, positions);
}

std::string with_sharding_by_name(const Node& node, NameOf name_of) {
  TensorNames names;
  const auto add = [&](int side, const Values& values) {
    for (std::size_t i = 0; i < values.size(); ++i)
      names[position_name(side, i)] = values[i] ? name_of(*values[i]) : "";
  };
  add(field::node::kInput, node.inputs);
  add(field::node::kOutput, node.outputs);
  return rename_in_specs(node.kept, names);
}

}  // namespace regraft::ir
