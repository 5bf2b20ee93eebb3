#include "verify/rules/runtime_quirks.h"

#include <algorithm>
#include <ranges>
#include <string>
#include <utility>

#include "graph/facts/determinism.h"
#include "graph/ops/node_facts.h"

namespace regraft::verify {

bool is_undefined(const Sketch& sketch) {
  const auto may_be = [](const Sketch::Node& node) {
    return record_of(node.op).is_undefined != nullptr;
  };
  if (std::ranges::none_of(sketch.nodes, may_be)) return false;
  const ir::Model model = sketch.draft();
  analysis::Facts facts(model, analysis::Basis::Declarations);
  for (const ir::Node& node : model.main_graph()) {
    const ops::NodeFacts known{node, facts};
    const auto is_undefined = ops::info_of(node).is_undefined;
    if (is_undefined && known.shape(0) && is_undefined(known)) return true;
  }
  return false;
}

bool may_be_undefined(const Sketch& sketch, const Inferred& inferred) {
  return std::ranges::any_of(sketch.nodes, [&](const Sketch::Node& node) {
    if (!record_of(node.op).is_undefined) return false;
    const auto data = inferred.tensors.find(node.inputs[0]);
    return data != inferred.tensors.end() && std::ranges::count(data->second.shape, -1) > 0;
  });
}

bool normalizes_one_element(const Sketch& sketch, const Inferred& inferred) {
  return std::ranges::any_of(sketch.nodes, [&](const Sketch::Node& node) {
    const ops::OpInfo& op = record_of(node.op);
    if (!op.traits.has_any(ops::kNormalization) || op.sample_inputs.lowest_rank < 3) return false;
    const auto image = inferred.tensors.find(node.inputs[0]);
    return image != inferred.tensors.end() &&
           std::ranges::all_of(image->second.shape | std::views::drop(2),
                               [](std::int64_t size) { return size == 1; });
  });
}

bool has_approximate_kernel(const Sketch& sketch) {
  return std::ranges::any_of(sketch.nodes, [](const Sketch::Node& node) {
    const ops::Traits traits = record_of(node.op).traits;
    return traits.has_any(ops::kUnary) && !traits.has_any(ops::kIeee | ops::kCast | ops::kStep);
  });
}

bool is_random(const ir::Model& model) {
  const analysis::Facts facts(model, analysis::Basis::Declarations);
  for (const ir::Node& node : model.main_graph()) {
    if (ops::has(node, ops::kRandom | ops::kRandomInTraining) &&
        !analysis::is_deterministic(node, facts))
      return true;
  }
  return false;
}

bool is_safe_on_empty(const ir::Model& model) {
  bool is_safe = true;
  model.for_each_node([&](const ir::Node& node) {
    is_safe = is_safe && (ops::has(node, ops::kSafeOnEmpty | ops::kUnary) ||
                          ops::is_broadcasting(node) || ops::has(node, ops::kReadsShape));
  });
  return is_safe;
}

std::optional<ir::Model> with_inner_outputs(Sketch sketch) {
  const Inferred inferred = infer(sketch).value_or(Inferred());
  for (const auto& [name, tensor] : inferred.tensors) {
    if (!sketch.input_named(name) && std::ranges::count(sketch.outputs, name) == 0)
      sketch.outputs.push_back(name);
  }
  return sketch.build();
}

std::optional<ir::Model> with_forced_rounding(Sketch sketch) {
  const Inferred inferred = infer(sketch).value_or(Inferred());
  const std::size_t node_count = sketch.nodes.size();
  for (const auto& [name, tensor] : inferred.tensors) {
    if (tensor.dtype != ir::DType::Float16 || std::ranges::count(sketch.outputs, name) > 0)
      continue;
    // The runtime would run a lone Identity in float32 too.
    for (int i = 0; i < 2; ++i) {
      const auto maker = std::ranges::find_if(sketch.nodes, [&](const Sketch::Node& node) {
        return std::ranges::count(node.outputs, name) > 0;
      });
      if (maker == sketch.nodes.end()) break;
      const std::string unrounded = sketch.fresh_name();
      std::ranges::replace(maker->outputs, name, unrounded);
      sketch.nodes.insert(maker + 1, Sketch::Node{{"", "Identity"}, {unrounded}, {name}});
    }
  }
  return sketch.nodes.size() > node_count ? sketch.build() : std::nullopt;
}

}  // namespace regraft::verify
