#include "verify/rules/shadow.h"

#include <algorithm>
#include <filesystem>

#include "engine/inspect/misses.h"
#include "verify/rules/examples.h"
#include "verify/rules/fuzz/instantiate.h"

namespace regraft::verify {
namespace {

bool share_a_root(const engine::Rule& a, const engine::Rule& b) {
  const std::vector<std::string> roots = engine::root_op_names(a.programs);
  return std::ranges::find_first_of(roots, engine::root_op_names(b.programs)) != roots.end();
}

bool is_lowering(const engine::Rule& rule) {
  return std::ranges::any_of(rule.programs, &matcher::Code::reads_target);
}

/// Rules of other folders are taken to be for other stages, and lowerings of other files for other
/// targets.
std::vector<RuleRef> tried_before(const RuleRef& rule, std::span<const RuleRef> all) {
  const auto file = [](const RuleRef& each) {
    return std::filesystem::path(each->id_span.snippet->file->name);
  };
  const auto is_near = [&](const RuleRef& other) {
    return file(other) == file(rule) ||
           (file(other).parent_path() == file(rule).parent_path() && !is_lowering(*other));
  };
  std::vector<RuleRef> earlier;
  bool is_written_before = true;
  for (const RuleRef& other : all) {
    is_written_before = is_written_before && other != rule;
    const bool goes_first = other->priority > rule->priority ||
                            (other->priority == rule->priority && is_written_before);
    const bool runs_too =
        other->is_enabled && !other->is_at_ends() && !rule->is_at_ends() && is_near(other) &&
        other->author.fidelity <= std::max(rule->author.fidelity, Fidelity::Rounding);
    if (goes_first && runs_too && share_a_root(*rule, *other)) earlier.push_back(other);
  }
  return earlier;
}

}  // namespace

RuleRef find_shadowing_rule(const RuleRef& rule, std::span<const RuleRef> all) {
  const std::vector<RuleRef> earlier = tried_before(rule, all);
  if (earlier.empty()) return nullptr;
  RuleRef shadowing;
  const auto gets_its_turn = [&](const std::optional<ir::Model>& model) {
    if (!model) return false;
    analysis::Facts facts(*model, analysis::Basis::Declarations);
    for (const ir::Node& node : model->main_graph()) {
      const auto matches = [&](const RuleRef& each) {
        return each->opsets.contains(model->opset("")) && each->matches(node, facts);
      };
      if (!matches(rule)) continue;
      const auto first = std::ranges::find_if(earlier, matches);
      if (first == earlier.end()) return true;
      shadowing = *first;
    }
    return false;
  };
  for (const engine::Example& example : rule->examples) {
    if (gets_its_turn(try_parse(*rule, example))) return nullptr;
  }
  constexpr int kInstances = 500;
  Dice dice(0);
  for (int i = 0; i < kInstances; ++i) {
    const std::optional<Sketch> sketch = instantiate(*rule, dice);
    if (sketch && gets_its_turn(sketch->build())) return nullptr;
  }
  return shadowing;
}

}  // namespace regraft::verify
