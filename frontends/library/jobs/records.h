// The results of the commands, field by field. `--json` prints these fields, and Python's
// dataclasses are generated from them (`tools/generate.py`).
//
// `list_fields` tells a `record` of each field. `json.h` has the one that writes JSON.
#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "regraft/adapt.h"
#include "regraft/explain.h"
#include "regraft/info.h"
#include "regraft/jobs.h"

namespace regraft::frontend {

struct InfoResult {
  std::filesystem::path path;
  ModelInfo model;
  std::optional<std::vector<TensorInfo>> tensors;
};

struct ExplainResult {
  std::string rule;
  Explanation explanation;
};

struct GroupedMiss {
  Miss miss;
  std::size_t group = 0;
};

/// By `TestedRule::Status`.
constexpr std::array<std::string_view, 3> kStatusNames{"passed", "failed", "untested"};

std::vector<GroupedMiss> flatten(const Misses& misses);
std::optional<std::string> unless_empty(const std::string& text);
/// A size of which nothing is known is absent.
std::optional<std::vector<std::optional<TensorInfo::Size>>> known_sizes(const TensorInfo& tensor);
std::uint64_t total_weight_bytes(const ModelInfo& model);

void list_fields(auto& record, const Summary::Change& change) {
  record.is("Change", "A count, before a rewrite and after it.");
  record.field("before", change.before);
  record.field("after", change.after);
}

void list_fields(auto& record, const Audit::StageTime& stage) {
  record.is("StageTime",
            "The seconds that a stage took, and its rules and passes, and counts of its work.");
  record.field("name", stage.name);
  record.field("seconds", stage.seconds);
  record.field("seconds_by_id", stage.seconds_by_id);
  record.field("work", stage.work);
}

void list_fields(auto& record, const Timings& timings) {
  record.is("Timings",
            "The seconds of each step, such as `read`, and the stages of the step `rewrite`.");
  record.field("steps", timings.steps);
  record.field("stages", timings.stages);
}

void list_fields(auto& record, const Comparison::Output& output) {
  record.is("OutputComparison",
            "An output's worst error, what is allowed there, and its lowest SNR in dB.");
  record.field("name", output.name);
  record.field("largest_error", output.largest_error);
  record.field("allowed", output.allowed);
  record.field("agrees", output.agrees);
  record.field("snr", output.snr);
}

void list_fields(auto& record, const Comparison::Culprit& culprit) {
  record.is(
      "Culprit",
      "The first firing that broke the model. `example` has its nodes in ONNX's text syntax.");
  record.field("step", culprit.step);
  record.field("rule", culprit.rule);
  record.field("source", culprit.source);
  record.field("nodes", culprit.nodes);
  // The command gives a file's name here, and Python its text.
  record.if_present("example", std::optional<std::string>());
}

void list_fields(auto& record, const Comparison::Runtime& runtime) {
  record.is("RuntimeComparison",
            "What your own runtime makes of the new model. `runs` are those in which it agrees.");
  record.field("name", runtime.name);
  record.choice("outcome", {"agrees", "accepts", "refuses", "differs", "not run"},
                static_cast<std::size_t>(runtime.outcome));
  record.field("fails_on_original", runtime.fails_on_original);
  record.field("runs", runtime.runs);
  record.field("outputs", runtime.outputs);
  record.field("log", unless_empty(runtime.log));
}

void list_fields(auto& record, const Comparison& comparison) {
  record.is("Comparison", "The result of running two models. It is true if they agree.");
  record.choice("verdict", {"agree", "differ", "not verified"},
                static_cast<std::size_t>(comparison.verdict));
  record.field("reason", unless_empty(comparison.reason));
  record.field("runs", comparison.runs);
  record.field("outputs", comparison.outputs);
  record.field("notes", comparison.notes);
  record.if_present("culprit", comparison.culprit);
  record.if_present("runtime", comparison.runtime);
  record.if_present("firings", comparison.firings);
  record.if_present("exercised", comparison.exercised);
  record.if_present("trusted",
                    comparison.trusted.empty() ? std::nullopt : std::optional(comparison.trusted));
  record.is_true_if(R"(self.verdict == "agree")");
}

// Python has classes of its own for these two.

void list_fields(auto& record, const Audit::Tally& tally) {
  record.field("fired", tally.fired);
  record.field("refused", tally.refused);
}

void list_fields(auto& record, const Summary& summary) {
  record.field("model", unless_empty(summary.model.string()));
  record.field("output", unless_empty(summary.output.string()));
  record.field("data_file", unless_empty(summary.data_file.string()));
  record.field("target", summary.target);
  record.field("nodes", summary.nodes);
  record.field("bytes", summary.bytes);
  record.field("ops", summary.changed_ops);
  record.field("summary", summary.rules);
  record.field("interface_changes", summary.interface_changes);
  record.field("notes", summary.notes);
  record.field("never_fired", summary.never_fired);
  record.if_present("release", unless_empty(summary.release));
  for (const auto& [name, change] : summary.coverage) record.field(name, change);
  record.if_present("verification", summary.comparison);
  record.if_present("timings", summary.timings);
}

void list_fields(auto& record, const FolderSummary& folder) {
  record.extends(folder.total);
  record.field("models", folder.models);
  std::vector<std::string> copied;
  for (const auto& path : folder.copied) copied.push_back(path.generic_string());
  record.field("copied", copied);
}

void list_fields(auto& record, const Adapted::Limit& limit) {
  record.is("Limit", "Something that a converter refuses, or gets wrong.");
  record.field("what", limit.what);
  record.field("evidence", limit.evidence);
}

void list_fields(auto& record, const Adapted::Obstacle& obstacle) {
  record.is("Obstacle", "What nothing has fixed. `rule` is the skeleton of a rule file for it.");
  record.field("what", obstacle.what);
  record.field("nodes", obstacle.nodes);
  record.field("reason", obstacle.reason);
  record.field("log", unless_empty(obstacle.log));
  record.field("rule", unless_empty(obstacle.rule));
  record.field("model_file", unless_empty(obstacle.model_file.string()));
  record.field("rule_file", unless_empty(obstacle.rule_file.string()));
}

void list_fields(auto& record, const Adapted::Advice& advice) {
  record.is("Advice", "Flags of the command that may help, as a list of words.");
  record.field("why", advice.why);
  record.field("flags", advice.flags);
}

void list_fields(auto& record, const Adapted& adapted) {
  record.is("Findings",
            "What was learnt of a converter. It is true if that takes a verified model.");
  record.choice("outcome", {"taken", "not fixed", "refuses relu", "out of calls", "not verified"},
                static_cast<std::size_t>(adapted.outcome));
  record.field("converter", adapted.converter);
  record.field("calls", adapted.calls);
  record.field("recalled", adapted.recalled);
  record.field("limits", adapted.limits);
  record.field("fixes", adapted.fixes);
  record.field("obstacles", adapted.obstacles);
  record.field("advice", adapted.advice);
  record.field("target", unless_empty(adapted.target));
  record.field("target_file", unless_empty(adapted.target_file.string()));
  record.field("answers_file", unless_empty(adapted.answers_file.string()));
  record.is_true_if(R"(self.outcome == "taken")");
}

void list_fields(auto& record, const TensorInfo& tensor) {
  record.is("TensorInfo",
            "A tensor. Each size is a number, a name or expression, or None if nothing is known.");
  record.field("name", tensor.name);
  record.field("type", tensor.type);
  record.field("dtype", unless_empty(tensor.dtype));
  record.field("shape", known_sizes(tensor));
  record.field("has_default", tensor.has_default);
  record.field("op", unless_empty(tensor.op));
  record.field("scope", tensor.scope);
}

void list_fields(auto& record, const InfoResult& info) {
  record.is("ModelInfo", "What a model takes and gives, and what it is made of.");
  record.only_in_json("model", unless_empty(info.path.string()));
  record.field("ir_version", info.model.ir_version);
  record.field("opsets", info.model.opsets);
  record.field("inputs", info.model.inputs);
  record.field("outputs", info.model.outputs);
  record.field("nodes", info.model.statistics.nodes);
  record.field("ops", info.model.statistics.ops);
  record.field("weight_bytes", total_weight_bytes(info.model));
  record.field("weight_bytes_by_type", info.model.weight_bytes_by_type);
  record.if_present("tensors", info.tensors);
}

void list_fields(auto& record, const Root& root) {
  record.is("Root",
            "A node: its op, its name, its first output's name, and the graph that it is in.");
  record.field("op", root.op);
  record.field("name", root.name);
  record.field("output", root.output);
  record.field("scope", root.scope);
}

void list_fields(auto& record, const Cause::Node& node) {
  record.is("UnsupportedNode",
            "A node that a target cannot run, with the values that are beyond the limit.");
  record.extends(node.root);
  record.field("found", node.found);
}

void list_fields(auto& record, const Cause& cause) {
  record.is(
      "Cause",
      "A limit of a target, and the nodes that are beyond it. No limit means no entry for the op.");
  record.field("limit", cause.limit);
  record.field("part", cause.part);
  record.field("place", cause.place);
  record.field("why", cause.why);
  record.field("source", cause.source);
  record.field("confirmed", cause.confirmed);
  record.field("advice", cause.advice);
  record.field("nodes", cause.nodes);
}

void list_counts(auto& record, const Coverage& coverage) {
  record.field("nodes", coverage.nodes);
  record.field("unsupported", coverage.unsupported);
  record.field("adapters", coverage.adapters);
  record.field("partitions", coverage.partitions);
}

void list_fields(auto& record, const Forecast& forecast) {
  record.is("Forecast", "What `regraft rewrite` would leave, with these flags added.");
  record.field("flags", forecast.flags);
  list_counts(record, forecast.coverage);
}

void list_fields(auto& record, const Checked& checked) {
  record.is("CheckResult", "Which nodes a target cannot run. It is true if there are none.");
  record.only_in_json("model", unless_empty(checked.model.string()));
  record.field("target", checked.target);
  list_counts(record, checked.result.coverage);
  record.field("causes", checked.result.causes);
  record.field("adapter_nodes", checked.result.adapter_nodes);
  record.field("forecasts", checked.forecasts);
  record.is_true_if("self.unsupported == 0");
}

void list_fields(auto& record, const Miss::Part& part) {
  record.is("RulePart", "A part of a rule as it is written, and its `file:line`.");
  record.field("source", part.source);
  record.field("text", part.text);
}

void list_fields(auto& record, const GroupedMiss& grouped) {
  record.is(
      "Miss",
      "Why a pattern did not match at one node. The misses of a group failed in the same way.");
  record.field("root", grouped.miss.root);
  record.field("group", grouped.group);
  record.field("path", grouped.miss.path);
  record.field("reason", grouped.miss.reason);
  record.field("details", grouped.miss.details);
  record.field("advice", grouped.miss.advice);
}

void list_fields(auto& record, const Match::Binding& binding) {
  record.is(
      "Binding",
      "What a name of a pattern stands for: a tensor's name, or an operand as a rule writes it.");
  record.field("value", binding.value);
  record.field("type", binding.type);
  record.field("constant", binding.constant);
}

void list_fields(auto& record, const Match& match) {
  record.is("Match",
            "An occurrence of a pattern. `outside_use` says why a rule would need `shared` there.");
  std::vector<std::pair<std::string, Match::Binding>> by_name;
  for (const Match::Binding& binding : match.bindings) by_name.emplace_back(binding.name, binding);
  record.field("root", match.root);
  record.field("bindings", by_name);
  record.field("outside_use", match.outside_use);
}

void list_fields(auto& record, const SearchResult& result) {
  record.is(
      "SearchResult",
      "The matches, or if there are none, the misses, nearest first. It is true if there are any.");
  record.field("matches", result.matches);
  record.field("misses", flatten(result.misses));
  record.is_true_if("bool(self.matches)");
}

void list_fields(auto& record, const ExplainResult& result) {
  record.is("Explanation", "How often a rule fired, and why it did not elsewhere.");
  record.field("rule", result.rule);
  record.field("source", result.explanation.source);
  record.field("enabled", result.explanation.enabled);
  record.field("fired", result.explanation.fired);
  record.field("summary", result.explanation.summary);
  record.field("advice", result.explanation.advice);
  record.field("misses", flatten(result.explanation.misses));
}

void list_fields(auto& record, const RuleTest::Failure& failure) {
  record.is("RuleFailure", "An example that fails, or a counterexample, which has no `source`.");
  record.field("source", unless_empty(failure.source));
  record.field("reason", failure.reason);
  record.field("graph", unless_empty(failure.graph));
}

void list_fields(auto& record, const RuleTest::Fuzzing& fuzzing) {
  record.is("Fuzzing", "Of the graphs that were made up, how many a rule rewrote.");
  record.field("tried", fuzzing.tried);
  record.field("fired", fuzzing.fired);
  record.field("unchecked", fuzzing.unchecked);
}

void list_fields(auto& record, const TestedRule& tested) {
  record.is("RuleTest", "How one rule has done on its examples, and on graphs that were made up.");
  const RuleTest& test = tested.test;
  std::vector<RuleTest::Failure> failures = test.failures;
  if (test.fuzz && test.fuzz->counterexample) failures.push_back(*test.fuzz->counterexample);
  record.field("id", tested.rule.id);
  record.field("source", tested.rule.source);
  record.choice("status", {kStatusNames.begin(), kStatusNames.end()},
                static_cast<std::size_t>(tested.status));
  record.field("examples", test.examples);
  record.field("failures", failures);
  record.field("warnings", test.warnings);
  record.field("fuzz", test.fuzz);
}

/// The command prints only the rules.
void list_fields(auto& record, const Tested& tested) {
  record.is("RuleTests", "How each rule has done. It is true if they have passed.");
  record.field("rules", tested.rules);
  record.field("passed", tested.has_passed);
  record.is_true_if("self.passed");
}

void list_description(auto& record, const Description& description) {
  record.field("id", description.id);
  record.field("why", description.why);
}

void list_fields(auto& record, const Description& description) {
  record.is("Description", "A pass, or a target, which may have a `release`.");
  list_description(record, description);
  record.if_present("release", unless_empty(description.release));
}

void list_fields(auto& record, const RuleDescription& rule) {
  record.is("RuleDescription", "A rule, and whether the target runs it.");
  list_description(record, rule);
  record.field("source", rule.source);
  record.choice("fidelity", {kFidelityNames.begin(), kFidelityNames.end()},
                static_cast<std::size_t>(rule.fidelity));
  record.field("enabled", rule.enabled);
}

void list_fields(auto& record, const ParameterDescription& parameter) {
  record.is("ParameterDescription", "A parameter, with the value in force.");
  list_description(record, parameter);
  record.field("type", parameter.type);
  record.field("choices", parameter.choices);
  record.field("value", parameter.value);
}

void list_fields(auto& record, const OpDescription& op) {
  record.is("OpDescription", "An op that a rule or target file declares.");
  list_description(record, op);
  record.field("signature", op.signature);
  record.field("gives", op.gives);
  record.field("source", op.source);
}

void list_fields(auto& record, const BuiltinDescription& builtin) {
  record.is("BuiltinDescription", "A function that guards and rewrites can call.");
  list_description(record, builtin);
  record.field("signature", builtin.signature);
}

// The kinds of field, besides numbers, booleans, text and records.

template <typename Type>
concept Optional = requires(Type value) { value.has_value(); };
/// A map, or a list of pairs whose order matters.
template <typename Type>
concept Dictionary = requires(Type value) { value.begin()->second; };
template <typename Type>
concept List = requires(Type value) { value.emplace_back(); };

}  // namespace regraft::frontend
