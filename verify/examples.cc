#include "verify/examples.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/driver.h"
#include "ir/decode.h"
#include "ir/encode.h"
#include "ir/text_format.h"
#include "matcher/match.h"
#include "verify/compare.h"

namespace regraft::verify {
namespace {

/// A name in `becomes` that is one of the model's inputs or outputs stands for that very value.
bool names_agree(const matcher::Program& pattern, const matcher::Frame& frame,
                 const ir::Graph& graph) {
  const auto is_interface = [&](const std::string& name) {
    return std::ranges::any_of(
               graph.inputs,
               [&](const ir::Declaration& input) { return input.value->name == name; }) ||
           std::ranges::any_of(graph.results->inputs,
                               [&](const ir::Value* output) { return output->name == name; });
  };
  return std::ranges::all_of(pattern.names, [&](const auto& entry) {
    const ir::Value* value = frame[entry.second] ? frame[entry.second]->value() : nullptr;
    return !value || value->name == entry.first || !is_interface(entry.first);
  });
}

bool occurs(const matcher::Program& pattern, const ir::Model& model) {
  analysis::Facts facts(model);
  bool found = false;
  model.for_each_node([&](const ir::Node& node) {
    found = found || matcher::find_match(pattern, node, facts, [&](const matcher::Frame& frame) {
              return names_agree(pattern, frame, model.main_graph());
            });
  });
  return found;
}

}  // namespace

ir::Model parse_example(std::string_view text, std::int64_t opset) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
  const std::string header =
      text.starts_with('<') ? ""
                            : fmt::format(R"(<ir_version: 10, opset_import: ["" : {}]> )", opset);
  const std::string whole =
      fmt::format("{}{}{}", header, text.starts_with('(') ? "example " : "", text);
  return ir::decode_model(ir::parse_text_model(whole, "example"), "example");
}

std::string run_example(const std::shared_ptr<const engine::Rule>& rule,
                        const engine::Example& example) {
  const std::int64_t opset =
      example.opset.value_or(std::clamp(kExampleOpset, rule->opsets.first, rule->opsets.last));
  const ir::Model original = parse_example(example.given.text(), opset);
  ir::Model result = parse_example(example.given.text(), opset);
  const engine::Target alone{.stages = {{.name = "example", .rules = {rule}}}};
  const bool has_fired = engine::run_target(result, alone, {}).firing_count() > 0;

  if (has_fired != example.becomes.has_value())
    return has_fired ? "the rule fires, and must not" : "the rule does not fire";
  if (example.becomes && !occurs(*example.becomes, result)) {
    return "the result does not match 'becomes':\n" +
           ir::print_text_model(ir::encode_model(result), "example").text;
  }
  return find_difference(original, result, rule->author.fidelity);
}

}  // namespace regraft::verify
