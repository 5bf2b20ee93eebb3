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

/// Each branch of each If, encoded, by the name of its scope.
std::multimap<std::string, std::string> branches_of(const ir::Model& model) {
  std::multimap<std::string, std::string> branches;
  model.for_each_node([&](const ir::Node& node) {
    for (const ir::Attribute& attribute : node.attributes) {
      const ir::Graph* branch = node.is("If") ? attribute.single<const ir::Graph*>() : nullptr;
      if (branch) branches.emplace(ir::scope_name(*branch), ir::encode_attribute(attribute));
    }
  });
  return branches;
}

/// The name of a branch of `other` that no run takes, and that the original does not have too.
std::optional<std::string> untried_branch(Context& context, const Reference& reference,
                                          const ir::Model& original, const ir::Model& other) {
  std::multimap<std::string, std::string> branches = branches_of(other);
  if (branches.empty()) return std::nullopt;
  std::set<std::string> known;
  for (auto& [name, bytes] : branches_of(original)) known.insert(std::move(bytes));
  std::erase_if(branches, [&](const auto& branch) { return known.contains(branch.second); });

  context.begin("following the branches");
  const analysis::Facts facts(other);
  const Trace trace = Recorder(other, facts).finish();
  Interpreter interpreter(context, trace, {}, /*with_branches=*/true);
  std::optional<std::string> untried;
  for (const Reference::Run& run : reference.runs()) {
    interpreter.run(run.feeding);
    untried.reset();
    for (std::size_t scope = 0; scope < trace.scopes.size() && !untried; ++scope) {
      const Trace::Scope& each = trace.scopes[scope];
      if (!each.is_dead && interpreter.was_passed_over(scope) && branches.contains(each.name))
        untried = each.name;
    }
    if (!untried) break;
  }
  return untried;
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
    if (!left.empty() || std::ranges::any_of(check.differences, is_usual)) return comparison;
    comparison.notes.back() = "on large inputs the original is too sensitive to be compared with";
    comparison.verdict = Verdict::Agree;
    comparison.reason.clear();
  }
  if (comparison.verdict != Verdict::Agree) return comparison;

  if (check.blank_output) {
    comparison.reason = fmt::format("output '{}' is empty or NaN on all inputs that were tried",
                                    *check.blank_output);
  } else if (const auto branch = untried_branch(context, reference, original.model, other.model)) {
    comparison.reason = fmt::format("no inputs that were tried take the branch {}", *branch);
  }
  if (!comparison.reason.empty()) comparison.verdict = Verdict::NotVerified;
  return comparison;
}

}  // namespace regraft::verify
