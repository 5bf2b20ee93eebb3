#include "verify/adapt/remedies.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>
#include <string>

#include "engine/passes/interface/freeze_initializers.h"
#include "verify/adapt/description.h"

namespace regraft::adapt {
namespace {

class Remedies {
 public:
  Remedies(const Draft& draft, const ir::Model& model) : draft_(draft), model_(model) {}

  void add(const std::function<void(Draft&)>& change) {
    Draft changed = draft_;
    change(changed);
    if (changed != draft_ && std::ranges::count(all_, changed) == 0)
      all_.push_back(std::move(changed));
  }

  void add_folding() {
    add([](Draft& draft) { draft.folds_all = true; });
    if (engine::overridable_initializers(model_).empty()) return;
    add([](Draft& draft) {
      add_item(draft.enabled, engine::freeze_initializers_pass().id,
               "The converter needs constants.");
    });
  }

  void add_opset(std::int64_t opset, const std::string& comment) {
    if (opset != model_.opset("") && opset >= ir::kOldestOpset)
      add([&](Draft& draft) { limit_opset(draft, opset, opset, comment); });
  }

  std::vector<Draft> finish() && { return std::move(all_); }

 private:
  const Draft& draft_;
  const ir::Model& model_;
  std::vector<Draft> all_;
};

/// The opsets just before the version of the node's op, and at the next version.
std::vector<std::int64_t> opsets_beside(const ir::Node& node) {
  if (node.is_opaque()) return {};
  const std::int64_t since = node.op->schema->since();
  std::vector opsets{since - 1};
  std::int64_t next = 0;
  for (const ir::Schema& version : ir::Schema::history("", node.op->type))
    next = version.since() > since ? version.since() : next;
  if (next > 0) opsets.push_back(next);
  return opsets;
}

}  // namespace

std::vector<Draft> remedies_for(const Nodes& nodes, const Result& result, const Draft& draft,
                                const RewriteOptions& options) {
  Specimen& specimen = *result.specimen;
  Remedies remedies(draft, specimen.model());
  for (const ir::Node* node : nodes) {
    const auto makers = result.makers.find(node);
    if (makers == result.makers.end()) continue;
    for (const std::string& id : makers->second) {
      if (has_item(draft.lowerings, id)) continue;
      if (has_item(draft.enabled, id)) continue;
      remedies.add([&](Draft& changed) {
        add_item(changed.disabled, id, fmt::format("It leads to a refused {}.", node->op->type));
      });
    }
  }
  remedies.add_folding();
  const auto has_int64 = [&](const ir::Node* node) {
    return std::ranges::count(computed_types(*node, specimen.facts()), ir::DType::Int64,
                              &ir::Type::dtype) > 0;
  };
  if (std::ranges::any_of(nodes, has_int64))
    remedies.add([](Draft& changed) { changed.narrows = true; });

  constexpr std::size_t kMostOpsets = 3;
  std::multimap<std::int64_t, std::pair<std::int64_t, std::string>> by_distance;
  for (const ir::Node* node : options.opset ? Nodes() : nodes) {
    for (const std::int64_t opset : opsets_beside(*node)) {
      const std::int64_t distance = std::abs(opset - specimen.model().opset(""));
      if (!by_distance.contains(distance))
        by_distance.emplace(distance, std::pair(opset, node->op->type));
    }
  }
  for (std::size_t count = 0; const auto& [distance, each] : by_distance) {
    if (count++ < kMostOpsets) remedies.add_opset(each.first, fmt::format("For {}.", each.second));
  }
  return std::move(remedies).finish();
}

std::vector<Draft> remedies_for_model(const Result& result, const Draft& draft,
                                      const RewriteOptions& options) {
  constexpr std::int64_t kCommonestOpset = 13;
  Remedies remedies(draft, result.specimen->model());
  remedies.add(drop_value_info);
  remedies.add_folding();
  if (!options.opset) remedies.add_opset(kCommonestOpset, "The whole model passes at this one.");
  return std::move(remedies).finish();
}

bool inline_functions(Draft& draft) {
  return add_item(draft.enabled, engine::inline_functions_pass().id,
                  "A model with functions has failed.");
}

bool drop_value_info(Draft& draft) {
  return draft.base_annotates && add_item(draft.disabled, engine::infer_shapes_pass().id,
                                          "The converter fails on the shapes that it declares.");
}

}  // namespace regraft::adapt
