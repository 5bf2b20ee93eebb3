// Changes the element types of inputs and outputs, by a Cast just inside the model.

#include <fmt/format.h>

#include <algorithm>

#include "engine/passes/pass.h"
#include "engine/passes/surgery.h"
#include "graph/ir/declaration.h"
#include "graph/support/text.h"

namespace regraft::engine {
namespace {

using ir::Declaration;
using ir::DType;
using ir::Value;
using Retyping = RequestedChange::Retyped;

void retype_input(const Retyping& retyping, InterfaceEdit& edit) {
  std::vector<Declaration> inputs = listed_inputs_of(edit.model());
  Declaration& input = inputs[find_named(inputs, retyping.name) - inputs.data()];
  const Value& old = *input.value;
  if (old.has_initializer()) throw Refusal("it has a default, which is of the old type");
  if (old.named_uses > 0) throw Refusal("it is an output too, or an annotation refers to it");
  input.value = &edit.add_input(ir::Type::tensor(retyping.to, edit.facts().of(old).type.shape));
  input.body = ir::change_dtype(input.body, retyping.to);
  const Value& cast = *add_cast(edit, *input.value, retyping.from).outputs[0];
  edit.replace(old, cast);
  edit.rename_aside(cast);
  edit.rename(*input.value, retyping.name);
  edit.set_inputs(std::move(inputs));
}

void retype_output(const Retyping& retyping, InterfaceEdit& edit) {
  std::vector<Declaration> outputs = outputs_of(edit.model());
  const Value& old = *find_named(outputs, retyping.name)->value;
  if (std::ranges::count(edit.graph().pins->inputs, &old) > 0)
    throw Refusal("an annotation refers to it");
  const Value& cast = *add_cast(edit, old, retyping.to).outputs[0];
  for (Declaration& output : outputs) {
    if (output.value == &old) output = {&cast, ir::change_dtype(output.body, retyping.to)};
  }
  edit.rename_aside(old);
  edit.rename(cast, retyping.name);
  edit.set_outputs(std::move(outputs));
}

void describe(const Retyping& retyping, InterfaceEdit& edit) {
  (retyping.is_input ? retype_input : retype_output)(retyping, edit);
  edit.bind("tensor", retyping.name);
  edit.bind("from", retyping.from);
  edit.bind("to", retyping.to);
}

/// Throws `Refusal`.
Retyping check(const std::string& name, const std::string& dtype_name, Editor& editor) {
  std::vector<Declaration> ports = inputs_of(editor.model());
  const bool is_input = find_named(ports, name) != nullptr;
  std::ranges::copy(outputs_of(editor.model()), std::back_inserter(ports));
  const Declaration* port = find_named(ports, name);
  if (!port)
    throw Refusal("there is no such input or output" + suggest(name, "names", names_of(ports)));
  const std::optional<DType> dtype = ir::dtype_named(dtype_name);
  if (!dtype) {
    std::vector<std::string> known;
    for (const ir::DTypeInfo& each : ir::all_dtypes()) known.emplace_back(each.name);
    throw Refusal(fmt::format("there is no element type '{}'{}", dtype_name,
                              suggest(dtype_name, "types", known)));
  }
  const ir::Type type = editor.facts().declared(port->body);
  if (type.kind != ir::Type::Kind::Tensor || type.dtype == DType::Unknown)
    throw Refusal(fmt::format("it is declared as {}", editor.facts().to_string(type)));
  Retyping retyping{name, is_input, type.dtype, *dtype};
  if (retyping.from == retyping.to) return retyping;
  const std::string reason = editor.dry_run(editor.model().main_graph(),
                                            [&](InterfaceEdit& edit) { describe(retyping, edit); });
  if (!reason.empty()) throw Refusal(reason);
  return retyping;
}

void retype(const std::map<std::string, std::string>& dtypes, Editor& editor,
            const Author& author) {
  const ir::Model& model = editor.model();
  ErrorList errors(model);
  std::vector<Retyping> retypings;
  for (const auto& [name, dtype] : dtypes) {
    try {
      retypings.push_back(check(name, dtype, editor));
    } catch (const Refusal& problem) {
      errors.add(fmt::format("cannot retype '{}': {}", name, problem.what()));
    }
  }
  errors.raise();
  for (const Retyping& retyping : retypings) {
    if (retyping.from == retyping.to) continue;
    editor.change_interface(author, model.main_graph(),
                            [&](InterfaceEdit& edit) { describe(retyping, edit); });
    editor.record_requested_change(retyping);
    const std::vector<Declaration> ports = (retyping.is_input ? inputs_of : outputs_of)(model);
    note_declaration(editor, retyping.is_input ? "Input" : "Output",
                     *find_named(ports, retyping.name));
  }
}

RunPass configure_retype_interface(const Arguments& arguments) {
  return std::bind_front(retype, arguments.get<option::TextMap>(""));
}

}  // namespace

Pass retype_interface_pass() {
  return {.id = "retype-interface",
          .why = "Changes the element types of inputs and outputs, by a Cast inside the model.",
          .options = {{.initial = option::TextMap(),
                       .help = "For an input or an output, its new element type, such as int32.",
                       .flag = "--retype",
                       .form = "TENSOR=TYPE",
                       .keyword = "retypes",
                       .field = field_at(&RewriteOptions::retypes)}},
          .configure = configure_retype_interface,
          .runs_once = true,
          .order = 60};
}

}  // namespace regraft::engine
