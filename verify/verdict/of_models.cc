#include <absl/container/flat_hash_set.h>
#include <absl/hash/hash.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "graph/io/encode.h"
#include "verify/models/reference.h"
#include "verify/regions/interpreter.h"
#include "verify/regions/recorder.h"
#include "verify/verdict/stages.h"

namespace regraft::verify {
namespace {

using Verdict = Comparison::Verdict;

/// Each branch of each If, encoded with a hash of the constants that it captures, by the name of
/// its scope.
std::multimap<std::string, std::string> branches_of(const ir::Model& model,
                                                    const analysis::Facts& facts) {
  std::multimap<std::string, std::string> branches;
  model.for_each_node([&](const ir::Node& node) {
    if (!node.is("If")) return;
    std::size_t hash = 0;
    absl::flat_hash_set<const ir::Value*> seen;
    ir::for_each_dependency(node, [&](const ir::Value& value) {
      const ir::TensorRef& constant = facts.of(value).constant;
      if (constant && seen.insert(&value).second) hash = absl::HashOf(hash, constant->raw().read());
    });
    for (const ir::Attribute& attribute : node.attributes) {
      if (const ir::Graph* branch = attribute.single<const ir::Graph*>())
        branches.emplace(ir::scope_name(*branch),
                         ir::encode_attribute(attribute) + std::to_string(hash));
    }
  });
  return branches;
}

/// The names of the model's branches that could run, and that no run takes.
std::vector<std::string> untaken_branches(Context& context, const Reference& reference,
                                          const ir::Model& model) {
  bool has_branches = false;
  model.for_each_node([&](const ir::Node& node) { has_branches |= node.is("If"); });
  if (!has_branches) return {};
  context.begin("following the branches");
  analysis::Facts facts(model);
  const Trace trace = Recorder(model, facts, context.meanings()).finish();
  Interpreter interpreter(context, trace, {}, /*with_branches=*/true);
  std::vector<std::string> untaken;
  for (const Reference::Run& run : reference.runs()) {
    interpreter.run(run.feeding);
    untaken.clear();
    for (std::size_t scope = 0; scope < trace.scopes.size(); ++scope) {
      const Trace::Scope& each = trace.scopes[scope];
      if (each.is_branch && !each.is_dead && interpreter.was_passed_over(scope))
        untaken.push_back(each.name);
    }
    if (untaken.empty()) break;
  }
  return untaken;
}

/// The first of these branches of `other` that the original does not have just the same.
std::optional<std::string> changed_branch(std::span<const std::string> names,
                                          const ir::Model& original, const ir::Model& other) {
  if (names.empty()) return std::nullopt;
  std::set<std::string> known;
  for (auto& [name, bytes] : branches_of(original, analysis::Facts(original)))
    known.insert(std::move(bytes));
  for (const auto& [name, bytes] : branches_of(other, analysis::Facts(other))) {
    if (std::ranges::count(names, name) > 0 && !known.contains(bytes)) return name;
  }
  return std::nullopt;
}

}  // namespace

Comparison compare_outputs(Context& context, Subject original, Subject other) {
  const CompareOptions& options = context.options();
  const Reference reference(context, original.model, original.form, options);
  const Tolerance tolerance{options.fidelity, options.atol, options.rtol};
  context.begin("running the new model");
  OutputCheck check = reference.compare(other.model, other.form, tolerance);
  Comparison& comparison = check.comparison;

  if (!check.differences.empty()) {
    std::vector<OutputCheck::Difference> left =
        reference.beyond_sensitivity(check.differences, tolerance);
    if (left.empty())
      comparison.notes.emplace_back(
          "the original's outputs swing as much when last bits change; if regraft made the second, "
          "'regraft rewrite --verify' compares it region by region");
    // Inputs far beyond the usual make many a model chaotic, and then show nothing.
    const auto is_usual = [&](const OutputCheck::Difference& difference) {
      return reference.runs()[difference.run].feeding.recipe.values < Values::Large;
    };
    if (!left.empty() || check.failed_run || std::ranges::any_of(check.differences, is_usual))
      return comparison;
    comparison.notes.back() = "on large inputs the original is too sensitive to be compared with";
    comparison.verdict = Verdict::Agree;
    comparison.reason.clear();
  }
  if (comparison.verdict != Verdict::Agree) return comparison;

  if (check.blank_output) {
    comparison.reason = fmt::format("output '{}' is empty or NaN on all inputs that were tried",
                                    *check.blank_output);
  } else if (const auto branch = changed_branch(untaken_branches(context, reference, other.model),
                                                original.model, other.model)) {
    comparison.reason = fmt::format("no inputs that were tried take the branch {}", *branch);
  } else if (const auto untaken = untaken_branches(context, reference, original.model);
             !untaken.empty()) {
    comparison.notes.push_back(
        fmt::format("no run takes the original's branch {}", untaken.front()));
  }
  if (!comparison.reason.empty()) comparison.verdict = Verdict::NotVerified;
  return comparison;
}

}  // namespace regraft::verify
