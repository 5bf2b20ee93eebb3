// Common subexpression elimination: of two nodes of one graph that compute the same, the first
// serves for both.

#include <absl/container/flat_hash_map.h>
#include <absl/hash/hash.h>
#include <absl/types/span.h>
#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <utility>

#include "engine/passes/pass.h"
#include "graph/io/encode.h"
#include "graph/ops/op_info.h"
#include "graph/ops/operands.h"

namespace regraft::engine {
namespace {

using ir::Attribute;
using ir::Node;

/// The attribute's value, bit for bit, whatever its documentation and however a tensor is stored.
std::string bits_of(Attribute attribute) {
  if (attribute.type != ir::AttributeType::Type && attribute.type != ir::AttributeType::Types)
    attribute.kept.clear();
  if (auto* tensors = std::get_if<std::vector<ir::TensorRef>>(&attribute.values)) {
    for (ir::TensorRef& tensor : *tensors) {
      tensor = tensor->dtype == ir::DType::String
                   ? ir::make_tensor(tensor->dims, tensor->strings)
                   : ir::make_tensor(tensor->dtype, tensor->dims, tensor->raw());
    }
  }
  return ir::encode_attribute(attribute);
}

bool is_default(const Node& node, const Attribute& attribute, analysis::Facts& facts) {
  if (const auto stated = node.op->schema->default_attribute(attribute.name))
    return bits_of(*stated) == bits_of(attribute);
  // Integers have no two encodings of one value, as floats have in 0 and -0.
  return !attribute.all<std::int64_t>().empty() && ops::is_at_default(node, attribute.name, facts);
}

std::span<const ir::Value* const> given_inputs(const Node& node) {
  std::size_t input_count = node.inputs.size();
  while (input_count > 0 && !node.inputs[input_count - 1]) --input_count;
  return std::span(node.inputs).first(input_count);
}

/// Equal for two nodes only if they compute the same.
std::string key_of(const Node& node, analysis::Facts& facts) {
  std::string key = fmt::format("{}(", node.op->id);
  for (const ir::Value* input : given_inputs(node))
    key += (input ? std::to_string(input->id) : "") + ",";
  for (const ir::Value* output : node.outputs) key += output ? '+' : '-';
  std::vector<std::string> attributes;
  for (const Attribute& attribute : node.attributes) {
    if (!is_default(node, attribute, facts)) attributes.push_back(bits_of(attribute));
  }
  std::ranges::sort(attributes);
  for (const std::string& attribute : attributes)
    key += fmt::format("{}:{}", attribute.size(), attribute);
  return key;
}

bool has_big_tensor(const Node& node, std::int64_t size_limit) {
  return std::ranges::any_of(node.attributes, [&](const Attribute& attribute) {
    return std::ranges::any_of(attribute.all<ir::TensorRef>(),
                               [&](const auto& t) { return t->size() > size_limit; }) ||
           std::ranges::any_of(attribute.all<ir::SparseTensorRef>(),
                               [&](const auto& t) { return t->values->size() > size_limit; });
  });
}

/// Quantizers clone the nodes that are given a scale, so that a backend can fuse each with its one
/// reader.
bool may_be_cloned_on_purpose(const Node& node) {
  return ops::has(node, ops::kQuantization) && node.input(1) != nullptr;
}

/// The nodes seen so far, to be found by what they compute.
class Twins {
 public:
  /// The first that computes the same and is still there, or else the node itself.
  const Node& first_like(const Node& node, analysis::Facts& facts) {
    // Few nodes share their op and inputs with another, and only those need a key.
    const auto [alike, is_alone] =
        unkeyed_.try_emplace(absl::HashOf(node.op, absl::MakeConstSpan(given_inputs(node))), &node);
    if (is_alone) return node;
    if (const Node* earlier = std::exchange(alike->second, nullptr); earlier && earlier->graph)
      firsts_.emplace(key_of(*earlier, facts), earlier);
    const Node*& first = firsts_[key_of(node, facts)];
    if (!first || !first->graph) first = &node;
    return *first;
  }

 private:
  absl::flat_hash_map<std::size_t, const Node*> unkeyed_;
  absl::flat_hash_map<std::string, const Node*> firsts_;
};

void merge_twins(Editor& editor, const Author& author, const ir::Graph& graph,
                 std::int64_t size_limit) {
  Twins twins;
  editor.walk(graph, [&](const Node& node) {
    if (node.is_unused() || !analysis::is_deterministic(node, editor.facts()) ||
        has_big_tensor(node, size_limit) || may_be_cloned_on_purpose(node))
      return;
    // An Identity that carries an output's name would only be exchanged for another.
    if (node.is("Identity") && node.output(0) && node.output(0)->named_uses > 0) return;
    const Node& first = twins.first_like(node, editor.facts());
    if (&first != &node)
      editor.apply(author, node, [&](Edit& edit) { edit.replace_outputs(node, first.outputs); });
  });
}

RunPass configure_cse(const Arguments& arguments) {
  const std::int64_t size_limit = *arguments.get<option::Count>("size_limit");
  return [size_limit](Editor& editor, const Author& author) {
    editor.walk_graphs(
        [&](const ir::Graph& graph) { merge_twins(editor, author, graph, size_limit); });
  };
}

}  // namespace

Pass cse_pass() {
  return {.id = "cse",
          .why = "Merges the nodes that compute the same from the same inputs.",
          .options = {{.name = "size_limit",
                       .initial = option::Count(10),
                       .help = "A node with a tensor attribute of more elements is left alone."}},
          .configure = configure_cse};
}

}  // namespace regraft::engine
