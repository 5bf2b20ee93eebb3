#include "verify/adapt/advice.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <optional>
#include <set>

#include "graph/io/encode.h"
#include "graph/io/text_format.h"
#include "verify/adapt/description.h"
#include "verify/adapt/draft.h"

namespace regraft::adapt {
namespace {

using NodeSet = std::set<const ir::Node*>;

/// Weights become inputs, which are shorter to write.
std::string example_text(const Example& example) try {
  constexpr std::int64_t kMostElements = 16;
  std::optional<Part> part = example.specimen->cut(example.nodes, Specimen::Cut::Bare);
  if (!part) return "";
  part->has_value_info = false;
  for (verify::Sketch::Input& input : part->sketch.inputs) {
    if (input.constant && input.constant->size() > kMostElements)
      part->feeds[input.name] = std::exchange(input.constant, nullptr);
  }
  const std::optional<Example> alone = Specimen::of(*part, example.specimen->context());
  return alone ? ir::print_text_model(ir::encode_model(alone->specimen->model()), "example").text
               : "";
} catch (const Error&) {
  return "";
}

/// One end of the main graph, which grows until the model can be cut where it ends.
class End {
 public:
  End(Specimen& specimen, const ir::Model& original)
      : specimen_(specimen), graph_(specimen.model().main_graph()) {
    for (const ir::Node& node : original.main_graph()) {
      for (const ir::Value* output : node.outputs) {
        if (output) names_.insert(output->name);
      }
    }
    for (const ir::Value* input : fed_inputs(original)) names_.insert(input->name);
  }

  NodeSet tail_from(NodeSet tail) const {
    for (std::size_t size = 0; size != tail.size();) {
      size = tail.size();
      for (const ir::Node& node : graph_) {
        for_each_computed_input(node, [&](const ir::Value& value) {
          if (tail.contains(value.producer)) tail.insert(&node);
          if (tail.contains(&node) && value.producer && !specimen_.is_carried(value) &&
              !has_name(value))
            tail.insert(value.producer);
        });
      }
    }
    return tail;
  }

  NodeSet head_to(NodeSet head) const {
    for (std::size_t size = 0; size != head.size();) {
      size = head.size();
      for (const ir::Node* node = graph_.results->previous; node->op; node = node->previous) {
        for_each_computed_input(*node, [&](const ir::Value& value) {
          if (head.contains(value.producer) && !has_name(value)) head.insert(node);
          if (head.contains(node) && value.producer) head.insert(value.producer);
        });
      }
    }
    return head;
  }

  /// The outputs of what is left.
  std::vector<std::string> outputs_without(const NodeSet& tail) const {
    std::vector<std::string> names;
    for (const ir::Value* output : graph_.results->inputs) {
      if (!tail.contains(output->producer)) add(*output, names);
    }
    for (const ir::Node& node : graph_) {
      if (!tail.contains(&node)) continue;
      for_each_computed_input(node, [&](const ir::Value& value) {
        if (value.producer && !tail.contains(value.producer) && !specimen_.is_carried(value))
          add(value, names);
      });
    }
    return names;
  }

  std::vector<std::string> inputs_without(const NodeSet& head, const NodeSet& tail) const {
    std::vector<std::string> names;
    for (const ir::Node& node : graph_) {
      if (head.contains(&node) || tail.contains(&node)) continue;
      for_each_computed_input(node, [&](const ir::Value& value) {
        if (value.producer ? head.contains(value.producer) : !value.initializer) add(value, names);
      });
    }
    return names;
  }

 private:
  bool has_name(const ir::Value& value) const { return names_.contains(value.name); }

  static void add(const ir::Value& value, std::vector<std::string>& names) {
    if (std::ranges::count(names, value.name) == 0) names.push_back(value.name);
  }

  void for_each_computed_input(const ir::Node& node,
                               absl::FunctionRef<void(const ir::Value&)> visit) const {
    ir::for_each_dependency(node, [&](const ir::Value& value) {
      if (!specimen_.facts().of(value).constant) visit(value);
    });
  }

  Specimen& specimen_;
  const ir::Graph& graph_;
  std::set<std::string> names_;
};

}  // namespace

std::string skeleton_for(const Example& example) {
  const Description description = describe(example);
  std::vector<std::string> names, ops;
  for (std::size_t place = 0; const Line& line : description.lines) {
    const ir::Node& node = *example.nodes[place++];
    for (std::size_t i = 0; i < std::min(node.inputs.size(), line.inputs.size()); ++i)
      names.push_back(line.inputs[i].name);
    for (const auto& [attribute, name] : line.attributes) {
      if (node.attribute(attribute)) names.push_back(name);
    }
    std::string op = absl::AsciiStrToLower(node.op->type);
    std::erase_if(op, [](char letter) { return !absl::ascii_isalnum(letter); });
    ops.push_back(std::move(op));
  }
  std::string text = fmt::format(
      "rules:\n  - id: my.{}\n    fidelity: rounding\n    match: {}\n    where: not supported({})\n"
      "    rewrite: TODO  # The same result, from ops that the converter takes.\n",
      fmt::join(ops, "-"), yaml_text(description.pattern(fmt::to_string(fmt::join(names, " ")))),
      description.lines.back().output);
  const std::string given(absl::StripAsciiWhitespace(example_text(example)));
  if (given.empty()) return text;
  return text + fmt::format(
                    "    examples:\n      - given: |\n          {}\n"
                    "        becomes: Any(*_, **_)  # Better: a pattern of the result.\n"
                    "ops: {{Any: {{trait: any}}}}\n",
                    absl::StrReplaceAll(given, {{"\n", "\n          "}}));
}

std::vector<std::string> flags_to_cut(const std::vector<Nodes>& groups, Specimen& specimen,
                                      const ir::Model& original) {
  const ir::Graph& graph = specimen.model().main_graph();
  const End end(specimen, original);
  NodeSet head, tail;
  for (const Nodes& group : groups) {
    for (const ir::Node* inner : group) {
      const ir::Node* node = ir::enclosing_node(*inner, graph);
      if (head.contains(node) || tail.contains(node)) continue;
      NodeSet before = end.head_to({node}), after = end.tail_from({node});
      (after.size() <= before.size() ? tail.merge(after) : head.merge(before));
      // A third of a model is no end of it, unless the model is tiny.
      const std::size_t count = specimen.nodes().size();
      if (head.size() + tail.size() > std::max(count / 3, std::min<std::size_t>(count / 2, 3)))
        return {};
    }
  }
  const auto leads_out = [&](const ir::Value* output) { return head.contains(output->producer); };
  const std::vector<std::string> inputs = end.inputs_without(head, tail),
                                 outputs = end.outputs_without(tail);
  if (inputs.empty() || outputs.empty() || std::ranges::any_of(graph.results->inputs, leads_out))
    return {};
  std::vector<std::string> flags;
  if (!head.empty())
    flags.insert(flags.end(), {"--inputs", fmt::to_string(fmt::join(inputs, ","))});
  if (!tail.empty())
    flags.insert(flags.end(), {"--outputs", fmt::to_string(fmt::join(outputs, ","))});
  return flags;
}

}  // namespace regraft::adapt
