#include "matcher/explain/describe.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "graph/ir/interface.h"
#include "graph/values/convert.h"

namespace regraft::matcher {
namespace {

constexpr std::array<std::string_view, 3> kAspectNames{"element type", "shape", "sizes"};

std::string shortened(std::string text) {
  constexpr std::size_t kLongest = 72;
  if (text.size() <= kLongest) return text;
  const std::size_t space = text.rfind(' ', kLongest);
  text.resize(space == std::string::npos ? kLongest : space);
  return text + " ...";
}

Cause cause_at_input(std::string_view aspect, const ir::Value& input) {
  if (analysis::is_in_main_graph(input)) {
    return {fmt::format("the input '{}' declares no {}", input.name, aspect),
            aspect == kAspectNames[0]
                ? ""
                : fmt::format("give the input a shape: --shape {}=SIZE,...", input.name)};
  }
  if (input.graph->owner) {
    return {fmt::format("'{}' is an input of a subgraph of {}, which may change it", input.name,
                        ir::describe(*input.graph->owner))};
  }
  return {fmt::format("'{}' is an input of the function {}, whose callers may differ", input.name,
                      input.graph->function->full_name()),
          "add --enable inline-functions to the run"};
}

/// Whether what is known of its outputs comes from its inputs.
bool is_inferred(const ir::Node& node) {
  return !node.is_opaque() || (node.op->declared && node.op->declared->gives_types);
}

Cause cause_at_node(std::string_view aspect, const ir::Value& output,
                    const analysis::Facts& facts) {
  const ir::Node& node = *output.producer;
  const std::string advice =
      node.op->function
          ? ""
          : fmt::format("give {} a 'means' or 'makes' under 'declare'", node.op->full_name());
  if (!is_inferred(node) && aspect == kAspectNames[2])
    return {fmt::format("{} is opaque, and declared sizes may be stale", ir::describe(node)),
            advice};
  if (!is_inferred(node)) {
    return {fmt::format("{} is opaque", ir::describe(node)),
            fmt::format("declare the {} of '{}' in the model's value_info{}{}", aspect, output.name,
                        advice.empty() ? "" : ", or ", advice)};
  }
  if (const std::string problem = facts.contradiction(node); !problem.empty())
    return {fmt::format("{} is not valid: {}", ir::describe(node), problem)};
  return {fmt::format("the {} of the result of {} cannot be inferred", aspect, ir::describe(node))};
}

}  // namespace

std::string one_line(const Span& span) {
  std::string text(span.text());
  std::ranges::replace(text, '\n', ' ');
  absl::RemoveExtraAsciiWhitespace(&text);
  return text;
}

std::string quote(const Span& span) { return fmt::format("`{}`", shortened(one_line(span))); }

std::string show(const Datum& datum, analysis::Facts& facts) {
  if (const auto* text = datum.get<std::string>()) return fmt::format("\"{}\"", *text);
  if (!datum.is_tensor()) return shortened(to_string(datum, facts.dims()));
  constexpr std::int64_t kMostElements = 16;
  const analysis::Fact fact = fact_of(datum, facts);
  const ir::Value* value = datum.value();
  const std::string type = facts.to_string(fact.type);
  if (fact.constant && fact.constant->size() <= kMostElements) {
    const std::string contents = shortened(to_string(from_fact(fact), facts.dims()));
    return value ? fmt::format("'{}' ({}, the constant {})", value->name, type, contents)
                 : contents;
  }
  return value ? fmt::format("'{}' ({}, {})", value->name, type, origin_of(*value, facts)) : type;
}

std::string origin_of(const ir::Value& value, const analysis::Facts& facts) {
  if (facts.of(value).constant) return "a constant";
  if (value.producer) return "made by " + value.producer->op->full_name();
  if (!value.is_input) return "a sparse initializer";
  if (value.initializer) return "an initializer that callers may override";
  if (analysis::is_in_main_graph(value)) return "an input of the model";
  return value.graph->owner ? "an input of a subgraph" : "an input of a function";
}

std::string advice_for_constant(const ir::Value& value, const analysis::Facts& facts) {
  const auto is_constant = [&](const ir::Value* each) { return !each || facts.of(*each).constant; };
  if (is_constant(&value)) return {};
  if (const ir::Node* node = value.producer; node && !node->is_opaque() && !node->inputs.empty() &&
                                             std::ranges::all_of(node->inputs, is_constant))
    return "it is computed from constants alone, so it may be one once fold-constants has run";
  if (!value.is_input || !value.initializer) return {};
  return fmt::format("if no caller overrides '{}', add --enable freeze-initializers to the run",
                     value.name);
}

bool is_known(Aspect aspect, const ir::Value& value, analysis::Facts& facts) {
  const analysis::Fact& fact = facts.of(value);
  if (fact.type.element) return true;
  if (aspect == Aspect::DType) return fact.type.dtype != ir::DType::Unknown;
  if (!fact.type.shape || aspect == Aspect::Rank) return fact.type.shape.has_value();
  return std::ranges::all_of(*fact.type.shape,
                             [&](ir::Dim dim) { return facts.dims().is_from_inputs(dim); });
}

Cause why_unknown(Aspect aspect, const ir::Value& value, analysis::Facts& facts) {
  const ir::Value* start = &value;
  while (start->producer && is_inferred(*start->producer)) {
    const ir::Values& inputs = start->producer->inputs;
    const auto* earlier = std::ranges::find_if(
        inputs, [&](const ir::Value* input) { return input && !is_known(aspect, *input, facts); });
    if (earlier == inputs.end()) break;
    start = *earlier;
  }
  const std::string_view name = kAspectNames[static_cast<std::size_t>(aspect)];
  return start->producer ? cause_at_node(name, *start, facts) : cause_at_input(name, *start);
}

}  // namespace regraft::matcher
