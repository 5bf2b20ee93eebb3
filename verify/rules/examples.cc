#include "verify/rules/examples.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/yaml/yaml.h"
#include "graph/io/decode.h"
#include "graph/io/encode.h"
#include "graph/io/text_format.h"
#include "graph/ir/versions.h"
#include "matcher/run/match.h"
#include "verify/models/compare.h"

namespace regraft::verify {
namespace {

/// A name in `becomes` that is one of the model's inputs or outputs stands for that very value.
bool names_agree(const matcher::Code& pattern, const matcher::Frame& frame,
                 const ir::Graph& graph) {
  const auto is_interface = [&](const std::string& name) {
    return std::ranges::any_of(
               graph.inputs,
               [&](const ir::Declaration& input) { return input.value->name == name; }) ||
           std::ranges::any_of(graph.results->inputs,
                               [&](const ir::Value* output) { return output->name == name; });
  };
  return std::ranges::all_of(pattern[pattern->names], [&](const auto& entry) {
    const std::string name(pattern[entry.text]);
    const ir::Value* value = frame[entry.slot] ? frame[entry.slot]->value() : nullptr;
    return !value || value->name == name || !is_interface(name);
  });
}

bool occurs(const matcher::Code& pattern, const ir::Model& model) {
  analysis::Facts facts(model, analysis::Basis::Declarations);
  bool found = false;
  model.for_each_node([&](const ir::Node& node) {
    found = found || matcher::find_match(pattern, node, facts, [&](const matcher::Frame& frame) {
              return names_agree(pattern, frame, model.main_graph());
            });
  });
  return found;
}

/// Its header and its graph's name may be left out. Throws `Error`.
ir::Model parse(const engine::Rule& rule, const engine::Example& example) {
  const std::int64_t opset =
      example.opset.value_or(std::clamp(kExampleOpset, rule.opsets.first, rule.opsets.last));
  std::string_view text = example.given.text();
  text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
  std::string imports = fmt::format(R"("" : {})", opset);
  for (const auto& [domain, version] : rule.imports)
    imports += fmt::format(R"(, "{}" : {})", domain, version);
  const std::string header =
      text.starts_with('<')
          ? ""
          : fmt::format("<ir_version: {}, opset_import: [{}]> ",
                        std::max<std::int64_t>(10, ir::ir_version_for_opset(opset)), imports);
  const std::string whole =
      fmt::format("{}{}{}", header, text.starts_with('(') ? "example " : "", text);
  return ir::decode_model(ir::parse_text_model(whole, "example"), "example");
}

/// Checks the original, and runs it beside the result if the rule has made one.
Finding judge(const ir::Model& original, const ir::Model* result, Fidelity fidelity,
              analysis::Worker& worker) try {
  using enum Finding::Kind;
  const Reference reference(worker, original, {});
  if (!reference.checker_error().empty())
    return {Wrong, "ONNX's checker refuses the example: " + reference.checker_error()};
  if (!result) return {Idle};
  const Comparison found =
      reference.compare(*result, {.fidelity = fidelity, .is_strict = fidelity != Fidelity::Lossy});
  if (found.verdict == Comparison::Verdict::Agree) return {Right};
  return {found.verdict == Comparison::Verdict::Differ ? Wrong : Unchecked, found.reason};
} catch (const Error& error) {
  return {Finding::Kind::Wrong, error.diagnostics()[0].message};
}

void run_example(const RuleRef& rule, const engine::Example& example, const WorkerRef& worker,
                 RuleTest& test) {
  const std::string source = engine::source_of(example.given);
  const ir::Model original = parse(*rule, example);
  ir::Model result = parse(*rule, example);
  const engine::Audit audit =
      apply_alone(std::make_shared<engine::Rule>(rule->under(example)), result, worker);
  const bool has_fired = audit.firing_count() > 0;
  const auto fail = [&](std::string reason) {
    test.failures.push_back(
        {source, std::move(reason),
         has_fired ? ir::print_text_model(ir::encode_model(result), "example").text : ""});
  };
  if (has_fired && !example.becomes) return fail("the rule fires, and must not");
  if (!has_fired && example.becomes) {
    return fail(audit.summary().empty() ? "the rule does not fire"
                                        : "the firing is refused: " + audit.firing_log().refusal);
  }
  if (has_fired && !occurs(*example.becomes, result))
    return fail("the result does not match 'becomes'");

  const auto [kind, reason] =
      judge(original, has_fired ? &result : nullptr, rule->author.fidelity, *worker);
  if (kind == Finding::Kind::Wrong) return fail(reason);
  if (kind == Finding::Kind::Unchecked) {
    test.warnings.push_back(
        fmt::format("the outputs of the example at {} are not verified: {}", source, reason));
  }
}

}  // namespace

std::optional<ir::Model> try_parse(const engine::Rule& rule, const engine::Example& example) try {
  return parse(rule, example);
} catch (const Error&) {
  return std::nullopt;
}

RuleTest run_examples(const RuleRef& rule, const WorkerRef& worker) {
  RuleTest test{.examples = rule->examples.size()};
  if (rule->examples.empty()) test.warnings.emplace_back("it has no example");
  for (const engine::Example& example : rule->examples) {
    try {
      run_example(rule, example, worker, test);
    } catch (const Error& error) {
      test.failures.push_back({engine::source_of(example.given), error.diagnostics()[0].message});
    }
  }
  return test;
}

}  // namespace regraft::verify
