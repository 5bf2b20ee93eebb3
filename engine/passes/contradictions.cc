#include "engine/passes/contradictions.h"

#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>

#include <algorithm>

#include "engine/edit/plan.h"

namespace regraft::engine {

bool is_false(const ir::Type& declared, const ir::Type& inferred) {
  const auto may_agree = [](ir::Dim a, ir::Dim b) {
    return a == b || !a.is_constant() || !b.is_constant();
  };
  return declared.shape && inferred.shape &&
         !std::ranges::equal(*declared.shape, *inferred.shape, may_agree);
}

std::vector<Contradiction> find_contradictions(Editor& editor) {
  analysis::Facts& facts = editor.facts();
  std::vector<Contradiction> found;
  editor.model().for_each_node([&](const ir::Node& node) {
    if (const std::string problem = facts.contradiction(node); !problem.empty()) {
      found.push_back(
          {&node, nullptr, fmt::format("{} cannot run: {}", ir::describe(node), problem)});
    }
    for (const ir::Value* output : node.outputs) {
      if (!output || (!output->value_info && output->named_uses == 0)) continue;
      const ir::Type declared = facts.declared(*output);
      if (!contradicts(declared, facts.of(*output).type, facts.dims())) continue;
      found.push_back({&node, output,
                       fmt::format("{} makes {}, but '{}' is declared as {}", ir::describe(node),
                                   facts.to_string(facts.of(*output).type), output->name,
                                   facts.to_string(declared))});
    }
  });
  return found;
}

void change_on_request(Editor& editor, std::string_view request, absl::FunctionRef<void()> change) {
  absl::flat_hash_set<const ir::Node*> at_fault_before;
  for (const Contradiction& each : find_contradictions(editor)) at_fault_before.insert(each.node);
  change();
  for (const auto& [node, output, message] : find_contradictions(editor)) {
    // A branch need not be taken, and a `value_info` is only a note.
    if (node->graph != &editor.model().main_graph() || (output && output->named_uses == 0))
      continue;
    if (!at_fault_before.contains(node))
      throw Error(editor.model().source, fmt::format("{}, {}", request, message));
  }
}

}  // namespace regraft::engine
