// Each firing converts one node and its weights, and casts the results back to the old type for
// their readers. A reader that is converted in its turn reads past that Cast, which goes with the
// last.

#include "engine/passes/precision/converter.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "engine/passes/surgery.h"
#include "graph/ops/op_info.h"
#include "graph/ops/operands.h"
#include "graph/values/convert.h"

namespace regraft::engine {
namespace {

using ir::DType;
using ir::Node;
using ir::Value;

/// With float32 where they name or hold a half type; nothing if none does.
std::optional<std::vector<ir::Attribute>> widened_attributes(const Node& node) {
  std::vector<ir::Attribute> attributes = node.attributes;
  bool has_changed = false;
  for (ir::Attribute& attribute : attributes) {
    const ops::Operand* operand = ops::common_operand(attribute.name);
    const ir::TensorRef tensor = attribute.single<ir::TensorRef>();
    if (tensor && is_half(tensor->dtype)) {
      attribute.values =
          std::vector{analysis::to_tensor(analysis::from_tensor(*tensor), DType::Float32)};
      has_changed = true;
    } else if (operand && operand->roles.has_any(ops::kDType) &&
               is_half(static_cast<DType>(attribute.single<std::int64_t>()))) {
      attribute.values = std::vector{static_cast<std::int64_t>(DType::Float32)};
      has_changed = true;
    }
  }
  return has_changed ? std::optional(std::move(attributes)) : std::nullopt;
}

class Converter {
 public:
  Converter(const PrecisionPlan& plan, DType to, Editor& editor, const Author& author)
      : editor_(editor),
        facts_(editor.facts()),
        author_(author),
        to_(to),
        half_(plan.half),
        constants_(plan.constants.begin(), plan.constants.end()) {}

  bool convert(const Node& node) {
    const std::size_t firings = editor_.firing_count();
    bool is_converted = false;
    editor_.apply_as_one([&] {
      for (const Value* input : ir::Values(node.inputs)) {
        if (constants_.erase(input) > 0) convert_constant(*input);
      }
      is_converted = convert_node(node);
    });
    if (editor_.firing_count() > firings && !std::exchange(has_fired_, true))
      editor_.record_requested_change(RequestedChange::Precision{half_});
    return is_converted;
  }

 private:
  bool widens() const { return to_ == DType::Float32; }
  DType dtype_of(const Value& value) const { return facts_.of(value).type.dtype; }

  bool changes_type(const Node& node, std::size_t input) const {
    return widens() ? node.inputs[input] && is_half(dtype_of(*node.inputs[input]))
                    : follows_precision(node, input, facts_);
  }

  void convert_constant(const Value& constant) {
    const std::uint64_t growth = ir::raw_size(to_, facts_.of(constant).constant->size());
    editor_.apply(author_, *constant.graph, [&](Edit& edit) {
      replace_through_cast(edit, constant, *edit.fold(add_cast(edit, constant, to_), growth)[0]);
    });
  }

  bool convert_node(const Node& node) {
    const ir::Graph* graph = node.graph;
    const ir::Values inputs = node.inputs;
    ir::Values converted = inputs;
    const EditResult result = editor_.apply(author_, node, [&](Edit& edit) {
      for (std::size_t i = 0; i < inputs.size(); ++i) {
        const std::size_t first = std::ranges::find(inputs, inputs[i]) - inputs.begin();
        if (changes_type(node, i))
          converted[i] = first < i ? converted[first] : &in_new_type(*inputs[i], edit);
      }
      const ir::Values results = results_on(converted, node, edit);
      for (std::size_t i = 0; i < node.outputs.size(); ++i) {
        if (node.outputs[i] && !node.outputs[i]->uses.empty())
          replace_through_cast(edit, *node.outputs[i], *results[i]);
      }
    });
    if (!result) return false;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (converted[i] != inputs[i]) conversions_[{inputs[i], graph}] = converted[i];
    }
    return true;
  }

  ir::Values results_on(const ir::Values& inputs, const Node& node, Edit& edit) const {
    if (node.is("Cast") && dtype_of(*node.outputs[0]) == to_) return inputs;
    auto attributes = widens() ? widened_attributes(node) : std::nullopt;
    if (!attributes) return edit.add_variant(node, inputs).outputs;
    std::vector<bool> outputs;
    for (const Value* output : node.outputs) outputs.push_back(output != nullptr);
    return edit.add_node(*node.op, inputs, std::move(*attributes), outputs).outputs;
  }

  const Value& in_new_type(const Value& value, Edit& edit) const {
    const Value* source = cast_source(value);
    if (source && dtype_of(*source) == to_) return *source;
    const auto earlier = conversions_.find({&value, &edit.graph()});
    if (earlier != conversions_.end() && earlier->second->graph) return *earlier->second;
    // A weight that nodes of the old type read too is not stored twice.
    constexpr std::int64_t kSmallestWeight = 1024;
    const Node& cast = add_cast(edit, value, to_);
    const ir::TensorRef& constant = facts_.of(value).constant;
    return *(constant && constant->size() < kSmallestWeight ? edit.fold(cast) : cast.outputs)[0];
  }

  Editor& editor_;
  analysis::Facts& facts_;
  const Author& author_;
  DType to_, half_;
  absl::flat_hash_set<const Value*> constants_;  ///< Those that are still to be converted.
  absl::flat_hash_map<std::pair<const Value*, const ir::Graph*>, const Value*> conversions_;
  bool has_fired_ = false;
};

}  // namespace

const Value* cast_source(const Value& value) {
  return value.producer && value.producer->is("Cast") ? value.producer->input(0) : nullptr;
}

std::size_t convert_nodes(const PrecisionPlan& plan, DType to, Editor& editor,
                          const Author& author) {
  Converter converter(plan, to, editor, author);
  return std::ranges::count_if(plan.nodes, [&](const Node* node) {
    return node->graph && !node->is_unused() && converter.convert(*node);
  });
}

}  // namespace regraft::engine
