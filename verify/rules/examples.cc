#include "verify/rules/examples.h"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "engine/yaml/yaml.h"
#include "graph/io/decode.h"
#include "graph/io/encode.h"
#include "graph/io/text_format.h"
#include "graph/ir/versions.h"
#include "matcher/run/machine.h"
#include "matcher/run/match.h"
#include "verify/models/reference.h"
#include "verify/rules/in_runtime.h"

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
  matcher::Machine machine(facts);
  bool found = false;
  const auto try_at = [&](const auto& root) {
    found = found || find_match(pattern, root, machine, [&](const matcher::Frame& frame) {
              return names_agree(pattern, frame, model.main_graph());
            });
  };
  for (const ir::Value* end : root_ends(pattern, model)) try_at(*end);
  model.for_each_node(try_at);
  return found;
}

/// The rule's, and the domains of the declared ops that the text names.
std::map<std::string, std::int64_t> imports_for(const engine::Rule& rule, std::string_view text) {
  std::map<std::string, std::int64_t> imports = rule.imports;
  if (!rule.declared_ops) return imports;
  for (const auto& [name, op] : *rule.declared_ops) {
    if (!name.first.empty() && text.find(name.first + "." + name.second) != std::string_view::npos)
      imports.try_emplace(name.first, op->version.value_or(1));
  }
  return imports;
}

/// Its header and its graph's name may be left out. Throws `Error`.
ir::Model parse(const engine::Rule& rule, const engine::Example& example) {
  const std::int64_t opset =
      example.opset.value_or(std::clamp(kExampleOpset, rule.opsets.first, rule.opsets.last));
  std::string_view text = example.given.text();
  text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
  std::string imports = fmt::format(R"("" : {})", opset);
  for (const auto& [domain, version] : imports_for(rule, text))
    imports += fmt::format(R"(, "{}" : {})", domain, version);
  const std::string header =
      text.starts_with('<')
          ? ""
          : fmt::format("<ir_version: {}, opset_import: [{}]> ",
                        std::max<std::int64_t>(10, ir::ir_version_for_opset(opset)), imports);
  const std::string whole =
      fmt::format("{}{}{}", header, text.starts_with('(') ? "example " : "", text);
  ir::Model model = ir::decode_model(ir::parse_text_model(whole, "example"), "example");
  model.declare(rule.declared_ops);
  return model;
}

/// That of the loosest rule that has fired.
Tolerance tolerance_after(const engine::Audit& audit, const engine::Target& target) {
  const Fidelity fidelity = audit.firing_log().fidelity;
  if (fidelity != Fidelity::Lossy) return {.fidelity = fidelity, .is_strict = true};
  Tolerance tolerance{.least_scale = 1};
  for (const RuleRef& rule : target.rules) {
    if (audit.firings_of(rule->author.id) == 0) continue;
    if (rule->author.fidelity == Fidelity::Lossy && !rule->tolerance) tolerance.fidelity = fidelity;
    tolerance.least_fraction = std::max(tolerance.least_fraction, rule->tolerance.value_or(0));
  }
  if (tolerance.least_fraction == 0) tolerance.fidelity = fidelity;
  return tolerance;
}

/// Checks the original, and runs it beside the result if there is one.
Finding judge(const ir::Model& original, const ir::Model* result, const Tolerance& tolerance,
              analysis::Worker& worker, const RuntimeOptions& runtime) try {
  using enum Finding::Kind;
  Meanings meanings(worker);
  if (const std::string error = meanings.check(original, meanings.encoded(original, "the example"));
      !error.empty())
    return {Wrong, "ONNX's checker refuses the example: " + error};
  if (!result) return {Idle};
  Context context({.runtime = runtime}, original.source_size);
  const Reference reference(context, original, Form::Any, {}, Reference::Runs::Required);
  const Comparison found = reference.compare(*result, Form::Any, tolerance).comparison;
  if (found.verdict == Comparison::Verdict::Agree) return {Right};
  if (found.verdict == Comparison::Verdict::Differ) return {Wrong, found.reason};
  std::vector<std::string> reasons = context.meanings().obstacles();
  return {Unchecked, reasons.empty() ? found.reason : reasons.front()};
} catch (const Error& error) {
  return {Finding::Kind::Wrong, error.diagnostics()[0].message};
}

/// With the rule as the example sets its parameters.
engine::Target target_for(const RuleRef& rule, const engine::Example& example,
                          const engine::Target* whole) {
  const RuleRef as_set = std::make_shared<engine::Rule>(rule->under(example));
  if (!whole) return alone(as_set);
  engine::Target target = *whole;
  for (engine::Stage& stage : target.stages) std::ranges::replace(stage.rules, rule, as_set);
  return target;
}

/// How the run departs from what the example says; empty if it does not.
std::string unmet_expectation(const std::string& id, const engine::Example& example,
                              const engine::Audit& audit, const ir::Model& result) {
  engine::Audit::Tally own;
  std::vector<std::string> others;
  for (const auto& [author, tally] : audit.summary()) {
    if (author == id) own = tally;
    if (author != id && tally.fired > 0) others.push_back(fmt::format("'{}'", author));
  }
  const std::string after =
      others.empty() ? "" : fmt::format(", in a run that fires {}", fmt::join(others, ", "));
  if (!example.becomes) return own.fired > 0 ? "the rule fires, and must not" + after : "";
  if (own.fired == 0) {
    return own.refused > 0 && others.empty()
               ? "the firing is refused: " + audit.firing_log().refusal
               : "the rule does not fire" + after;
  }
  return occurs(*example.becomes, result) ? "" : "the result does not match 'becomes'" + after;
}

/// The steps of the rules at the ends. Nothing if anything else has changed the interface.
std::optional<std::vector<std::size_t>> steps_at_ends(const engine::Audit& audit) {
  std::vector<std::size_t> steps;
  for (const engine::RequestedChange& each : audit.firing_log().requested_changes) {
    if (each.as<engine::RequestedChange::Ends>()) {
      steps.push_back(each.step);
    } else if (each.changes_interface()) {
      return std::nullopt;
    }
  }
  if (steps.empty() && !audit.interface_changes().empty()) return std::nullopt;
  return steps;
}

void run_example(const RuleRef& rule, const engine::Example& example, const WorkerRef& worker,
                 const RuleTestOptions& options, const engine::Target* whole, UserRuntime* runtime,
                 RuleTest& test) {
  const std::string source = engine::source_of(example.given);
  const ir::Model original = parse(*rule, example);
  ir::Model result = parse(*rule, example);
  const engine::Target target = target_for(rule, example, whole);
  const engine::Audit audit = rewrite_example(target, result, worker);
  const bool has_changed = audit.firing_count() > 0;
  const auto fail = [&](std::string reason) {
    test.failures.push_back(
        {source, std::move(reason),
         has_changed ? ir::print_text_model(ir::encode_model(result), "example").text : ""});
  };
  // A built-in rule's examples say what it does alone, with no op supported.
  if (!options.whole_target || rule->author.kind != engine::Author::Kind::BuiltinRule) {
    std::string reason = unmet_expectation(rule->author.id, example, audit, result);
    if (!reason.empty()) return fail(std::move(reason));
  }

  const auto compare = [&](const ir::Model& before, const ir::Model& after, bool is_rewritten) {
    const Finding finding = judge(before, is_rewritten ? &after : nullptr,
                                  tolerance_after(audit, target), *worker, options.runtime);
    return runtime ? judge_in_runtime(*runtime, finding, before, after, audit.firing_log().fidelity)
                   : finding;
  };
  const auto after = [&](std::size_t step) {
    ir::Model model = parse(*rule, example);
    rewrite_example(target, model, worker, step);
    return model;
  };
  const std::optional<std::vector<std::size_t>> ends = steps_at_ends(audit);
  Finding finding{Finding::Kind::Unchecked, "the target changes its inputs or outputs"};
  if (ends) {
    finding = ends->empty() ? compare(original, result, has_changed)
                            : compare(original, after(ends->front() - 1), ends->front() > 1);
  }
  // A rule at the ends is meant to change the results, so a new comparison starts after it.
  for (std::size_t i = 0; ends && i < ends->size() && finding.reason.empty(); ++i) {
    const std::size_t last = i + 1 < ends->size() ? (*ends)[i + 1] - 1 : audit.firing_count();
    finding = compare(after((*ends)[i]), after(last), /*is_rewritten=*/true);
    constexpr std::string_view kReference = "the model with the new ends";
    absl::StrReplaceAll({{"the example", kReference}, {"the original", kReference}},
                        &finding.reason);
  }
  const auto& [kind, reason] = finding;
  if (kind == Finding::Kind::Wrong) return fail(reason);
  if (kind != Finding::Kind::Unchecked) return;
  if (options.strict) return fail("the outputs are not verified: " + reason);
  test.warnings.push_back(
      fmt::format("the outputs of the example at {} are not verified: {}", source, reason));
}

}  // namespace

std::optional<ir::Model> try_parse(const engine::Rule& rule, const engine::Example& example) try {
  return parse(rule, example);
} catch (const Error&) {
  return std::nullopt;
}

RuleTest run_examples(const RuleRef& rule, const WorkerRef& worker, const RuleTestOptions& options,
                      const engine::Target* target, UserRuntime* runtime) {
  RuleTest test{.examples = rule->examples.size()};
  if (rule->examples.empty()) test.warnings.emplace_back("it has no example");
  const auto runs_it = [&](const engine::Stage& stage) { return stage.has(*rule); };
  if (target && std::ranges::none_of(target->stages, runs_it)) {
    test.warnings.emplace_back("the target does not run it, so it is tested alone");
    target = nullptr;
  }
  for (const engine::Example& example : rule->examples) {
    try {
      run_example(rule, example, worker, options, target, runtime, test);
    } catch (const Error& error) {
      test.failures.push_back({engine::source_of(example.given), error.diagnostics()[0].message});
    }
  }
  return test;
}

}  // namespace regraft::verify
