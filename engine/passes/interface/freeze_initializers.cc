// Takes the inputs that have defaults out of the interface, so that those become constants.

#include "engine/passes/interface/freeze_initializers.h"

#include <fmt/format.h>

#include "engine/passes/pass.h"
#include "graph/support/text.h"

namespace regraft::engine {
namespace {

void freeze_initializers(Editor& editor, const Author& author) {
  const std::vector<const ir::Value*> inputs = overridable_initializers(editor.model());
  if (inputs.empty()) return;
  editor.change_interface(author, editor.model().main_graph(), [&](InterfaceEdit& edit) {
    for (const ir::Value* input : inputs) edit.remove_input(*input);
    edit.bind("inputs", matcher::Datum::list_of(inputs));
  });
  editor.note_interface_change(
      fmt::format("Frozen, and no longer in the interface: {} with a default.",
                  counted(inputs.size(), "input")));
}

}  // namespace

std::vector<const ir::Value*> overridable_initializers(const ir::Model& model) {
  std::vector<const ir::Value*> overridable;
  for (const ir::Value* value : model.main_graph().initializers) {
    if (value->graph && !model.is_fixed(*value)) overridable.push_back(value);
  }
  return overridable;
}

Pass freeze_initializers_pass() {
  return {.id = "freeze-initializers",
          .why = "Makes constants of the initializers that callers could override as inputs.",
          .configure = without_options<freeze_initializers>};
}

}  // namespace regraft::engine
