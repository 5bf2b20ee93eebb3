#include "engine/driver/lowering_stage.h"

#include <algorithm>
#include <utility>

#include "engine/load/loader.h"
#include "engine/passes/opset/convert_opset.h"

namespace regraft::engine {
namespace {

/// The pass with its default options, for as long as obstacles are left: anywhere, or in functions.
ConfiguredPass while_obstructed(const Pass& pass, std::int64_t opset, bool only_functions) {
  const RewriteOptions no_flags;
  const RunPass run = pass.configure(Arguments(pass.options, no_flags));
  return {{pass.id, "--opset", pass.fidelity}, [=](Editor& editor, const Author& author) {
            const auto is_obstructed = [&](const ir::Graph* graph) {
              return (graph->function || !only_functions) && has_obstacle(*graph, opset, editor);
            };
            if (std::ranges::any_of(editor.model().root_graphs(), is_obstructed))
              run(editor, author);
          }};
}

}  // namespace

Stage lowering_stage(std::int64_t opset, const Target& target) {
  // That target supports nothing, so the lowerings fire wherever they are tried.
  const TargetOptions lowerings{
      .rules = {"builtin:lowering/*.yaml", "builtin:common/cast.yaml"},
      .fidelity = std::clamp(target.limit, Fidelity::Rounding, Fidelity::Finite)};
  Stage stage = std::move(load_target("none", lowerings, {}, target.precompiled).stages.front());
  stage.name = "write-out";
  stage.is_for = [opset](const ir::Node& node, Editor& editor) {
    return is_obstacle(node, opset, editor);
  };
  // In a function, the types and attributes that the rules need may be the caller's to choose.
  stage.passes = {while_obstructed(prune_pass(), opset, /*only_functions=*/false),
                  while_obstructed(inline_functions_pass(), opset, /*only_functions=*/true),
                  while_obstructed(fold_constants_pass(), opset, /*only_functions=*/false)};
  return stage;
}

}  // namespace regraft::engine
