#include "engine/inspect/structure.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <iterator>
#include <map>
#include <ranges>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "engine/audit/hash.h"
#include "graph/ops/op_info.h"
#include "graph/values/convert.h"

namespace regraft::engine {
namespace {

/// Gives equal descriptions equal numbers, from 1.
class Numbering {
 public:
  std::size_t operator()(const auto&... parts) {
    return numbers_.try_emplace(fmt::format("{}", std::tie(parts...)), numbers_.size() + 1)
        .first->second;
  }

 private:
  absl::flat_hash_map<std::string, std::size_t> numbers_;
};

using Numbers = std::vector<std::size_t>;

struct NumberedNode {
  const ir::Node* node;
  std::size_t whole;     ///< With all that it depends on.
  std::size_t local;     ///< Its op, attributes and constants alone.
  Numbers dependencies;  ///< Its operands, and what its subgraphs capture.
  /// The other model has all that it reads, so the difference starts here.
  bool is_origin = false;
};

/// One model in numbers.
class NumberedModel {
 public:
  NumberedModel(const ir::Model& model, Numbering& number) : model_(model), number_(number) {
    const ir::Graph& main = model.main_graph();
    add_graph(main, 0);
    for (const ir::Value* output : main.results->inputs)
      ends[fmt::format("output '{}'", output->name)] = numbers_[output];
    for (const ir::Function& function : model.functions()) {
      if (!function.body) continue;
      std::map<std::string, std::int64_t> imports;
      for (const ir::OpsetImport& each : function.imports) imports[each.domain] = each.version;
      std::map<std::string, std::size_t> defaults;
      const std::size_t body = add_graph(*function.body, 0);
      for (const ir::Attribute& each : function.defaults)
        defaults[each.name] = number_(number_of(each), add_subgraphs(each, 1));
      ends[fmt::format("function '{}'", function.full_name())] = number_(body, imports, defaults);
    }
  }

  std::vector<NumberedNode> nodes;
  absl::flat_hash_set<std::size_t> values;
  std::multimap<std::size_t, std::string> initializers;  ///< Their names.
  std::map<std::string, std::size_t> ends;  ///< Outputs and functions, by what messages call them.

  Diff::Node describe(const ir::Node& node) {
    std::vector<std::string> parts;
    for (const ir::Value* input : node.inputs) {
      parts.push_back(!input               ? "none"
                      : input->initializer ? describe(*input->initializer)
                                           : input->name);
    }
    for (const ir::Attribute& each : node.attributes) {
      const analysis::Datum value = analysis::from_attribute(each);
      const auto* tensor = value.get<ir::TensorRef>();
      parts.push_back(each.name + "=" + (tensor ? describe(**tensor) : to_string(value, dims_)));
    }
    const std::string op = node.op->full_name();
    return {
        {op, node.name, node.output(0) ? node.output(0)->name : "", ir::scope_name(*node.graph)},
        fmt::format("{}({})", op, fmt::join(parts, ", "))};
  }

 private:
  std::string describe(const ir::Tensor& tensor) {
    constexpr std::int64_t kMostShown = 6;
    const bool is_shown = tensor.size() <= kMostShown && ir::Elements::readable(tensor.dtype);
    const std::string contents = is_shown ? to_string(analysis::elements_of(tensor), dims_)
                                          : "#" + hash_of(tensor).substr(0, 8);
    return fmt::format("{}{} {}", ir::info(tensor.dtype).name, tensor.dims, contents);
  }

  const std::string& hash_of(const ir::Tensor& tensor) {
    std::string& hash = hashes_[&tensor];
    if (hash.empty()) {
      hash =
          sha256(tensor.strings.empty() ? tensor.raw() : Bytes(fmt::format("{}", tensor.strings)));
    }
    return hash;
  }

  std::size_t number_of(const ir::TensorRef& tensor) {
    return tensor
               ? number_("tensor", static_cast<int>(tensor->dtype), tensor->dims, hash_of(*tensor))
               : 0;
  }

  std::size_t number_of(const ir::SparseTensorRef& tensor) {
    return tensor ? number_("sparse", tensor->dims, number_of(tensor->values),
                            number_of(tensor->indices))
                  : 0;
  }

  /// Without its subgraphs.
  std::size_t number_of(const ir::Attribute& attribute) {
    using enum ir::AttributeType;
    Numbers items;
    for (const float each : attribute.all<float>())
      items.push_back(std::bit_cast<std::uint32_t>(each));
    for (const std::int64_t each : attribute.all<std::int64_t>()) items.push_back(each);
    for (const std::string& each : attribute.all<std::string>())
      items.push_back(each.empty() ? 0 : number_(each));
    for (const auto& each : attribute.all<ir::TensorRef>()) items.push_back(number_of(each));
    for (const auto& each : attribute.all<ir::SparseTensorRef>()) items.push_back(number_of(each));
    // A file may leave a single zero out.
    if (items.empty() && !ir::is_list(attribute.type)) items.push_back(0);
    const bool is_kept = attribute.type == Type || attribute.type == Types;
    return number_(static_cast<int>(attribute.type), items, std::string_view(attribute.reference),
                   is_kept ? std::string_view(attribute.kept) : std::string_view());
  }

  void define(const ir::Value& value, std::size_t number) {
    numbers_[&value] = number;
    values.insert(number);
  }

  Numbers numbers_of(const ir::Values& operands) {
    Numbers numbers;
    for (const ir::Value* value : operands) numbers.push_back(value ? numbers_[value] : 0);
    while (!numbers.empty() && numbers.back() == 0) numbers.pop_back();
    return numbers;
  }

  std::size_t add_graph(const ir::Graph& graph, int depth) {
    for (const ir::Value* value : graph.initializers) {
      if (!value->graph) continue;
      define(*value, number_(number_of(value->initializer), number_of(value->sparse_initializer)));
      initializers.emplace(numbers_[value], value->name);
    }
    const std::string function = graph.function ? graph.function->full_name() : "";
    std::size_t position = 0;
    for (const auto& [value, body] : graph.inputs) {
      if (!value->graph || model_.is_fixed(*value)) continue;
      define(*value, &graph == &model_.main_graph()
                         ? number_("input", value->name, numbers_[value])
                         : number_("argument", function, depth, position++));
    }
    Numbers members;
    for (const ir::Node& node : graph) members.push_back(add_node(node, depth));
    std::ranges::sort(members);
    return number_("graph", position, members, numbers_of(graph.results->inputs));
  }

  Numbers add_subgraphs(const ir::Attribute& attribute, int depth) {
    Numbers graphs;
    for (const ir::Graph* graph : attribute.all<const ir::Graph*>())
      graphs.push_back(add_graph(*graph, depth));
    return graphs;
  }

  std::size_t add_node(const ir::Node& node, int depth) {
    std::map<std::string, std::size_t> attributes;
    std::map<std::string, Numbers> subgraphs;
    for (const ir::Attribute& each : node.attributes) {
      attributes[each.name] = number_of(each);
      subgraphs[each.name] = add_subgraphs(each, depth + 1);
    }
    const Numbers operands = numbers_of(node.inputs);
    Numbers constants = operands, outputs;
    for (std::size_t i = 0; i < constants.size(); ++i) {
      if (node.inputs[i] && !model_.is_fixed(*node.inputs[i])) constants[i] = number_("computed");
    }
    for (std::size_t i = 0; i < node.outputs.size(); ++i) {
      if (node.outputs[i]) outputs.push_back(i);
    }
    const std::size_t local = number_(node.op->full_name(), attributes, constants, outputs);
    std::size_t whole = number_("node", local, operands, subgraphs);
    // Two random nodes that look alike give different values.
    if (ops::has(node, ops::kRandom)) whole = number_("draw", whole, draws_[whole]++);
    for (const std::size_t i : outputs) define(*node.outputs[i], number_("output", whole, i));
    Numbers dependencies;
    ir::for_each_dependency(
        node, [&](const ir::Value& read) { dependencies.push_back(numbers_[&read]); });
    nodes.push_back({&node, whole, local, std::move(dependencies)});
    return whole;
  }

  const ir::Model& model_;
  Numbering& number_;
  const analysis::Dims dims_{};
  absl::flat_hash_map<const ir::Value*, std::size_t> numbers_;
  absl::flat_hash_map<const ir::Tensor*, std::string> hashes_;
  absl::flat_hash_map<std::size_t, std::size_t> draws_;
};

using NumberedNodes = std::vector<NumberedNode>;

/// Takes out the nodes that have equal keys, one of each list at a time, from the end. A key of 0
/// equals none.
void remove_pairs(NumberedNodes& first, NumberedNodes& second, const auto& key_in_first,
                  const auto& key_in_second) {
  absl::flat_hash_map<std::size_t, std::vector<NumberedNode*>> waiting;
  for (NumberedNode& each : first) waiting[key_in_first(each)].push_back(&each);
  waiting.erase(0);
  for (NumberedNode& each : std::views::reverse(second)) {
    const auto found = waiting.find(key_in_second(each));
    if (found == waiting.end() || found->second.empty()) continue;
    each.node = found->second.back()->node = nullptr;
    found->second.pop_back();
  }
  for (NumberedNodes* nodes : {&first, &second})
    std::erase_if(*nodes, [](const NumberedNode& each) { return !each.node; });
}

/// Leaves the nodes that explain the difference, without those that only come after them.
void remove_followers(NumberedNodes& first, NumberedNodes& second, Numbering& number) {
  const NumberedNodes all_first = first, all_second = second;
  const auto any = [](const NumberedNode& each) { return each.local; };
  const auto follower = [](const NumberedNode& each) { return each.is_origin ? 0 : each.local; };
  const auto named_follower = [&](const NumberedNode& each) {
    const ir::Value* output = each.node->output(0);
    return each.is_origin || !output ? 0 : number(each.local, output->name);
  };
  // Two origins are never a pair: they read different values.
  remove_pairs(first, second, named_follower, named_follower);
  remove_pairs(first, second, follower, follower);
  remove_pairs(first, second, any, follower);
  remove_pairs(first, second, follower, any);
  if (!first.empty() || !second.empty()) return;
  // The same nodes are wired in another order.
  std::ranges::copy_if(all_first, std::back_inserter(first), &NumberedNode::is_origin);
  std::ranges::copy_if(all_second, std::back_inserter(second), &NumberedNode::is_origin);
}

void mark_origins(NumberedModel& model, const NumberedModel& other) {
  for (NumberedNode& each : model.nodes) {
    each.is_origin = std::ranges::all_of(
        each.dependencies, [&](std::size_t value) { return other.values.contains(value); });
  }
}

}  // namespace

Diff diff_graphs(const ir::Model& first, const ir::Model& second) {
  Numbering number;
  NumberedModel a(first, number), b(second, number);
  const auto whole = [](const NumberedNode& each) { return each.whole; };
  remove_pairs(a.nodes, b.nodes, whole, whole);
  mark_origins(a, b);
  mark_origins(b, a);
  remove_followers(a.nodes, b.nodes, number);

  Diff diff;
  for (const NumberedNode& each : a.nodes) diff.removed.push_back(a.describe(*each.node));
  for (const NumberedNode& each : b.nodes) diff.added.push_back(b.describe(*each.node));
  if (!diff.is_empty()) return diff;
  for (const auto& [name, end] : a.ends) {
    if (b.ends.contains(name) && b.ends[name] != end) diff.differences.push_back(name + " differs");
  }
  const auto add_own = [&](const NumberedModel& one, const NumberedModel& other,
                           const char* which) {
    std::vector<std::pair<std::size_t, std::string>> own;
    const auto key = [](const auto& each) { return each.first; };
    std::ranges::set_difference(one.initializers, other.initializers, std::back_inserter(own), {},
                                key, key);
    for (const auto& [contents, name] : own)
      diff.differences.push_back(fmt::format("only the {} has the initializer '{}'", which, name));
  };
  add_own(a, b, "first");
  add_own(b, a, "second");
  return diff;
}

}  // namespace regraft::engine
