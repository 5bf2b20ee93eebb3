#include "engine/passes/surgery.h"

#include <fmt/format.h>

#include "graph/support/number.h"

namespace regraft::engine {

using ir::Declaration;
using ir::Node;
using ir::Value;

void apply_checked(Editor& editor, const Author& author, const ir::Graph& graph,
                   Editor::Build build) {
  if (const EditResult result = editor.apply(author, graph, build); !result)
    throw std::logic_error(author.id + " was refused: " + *result.refusal);
}

void prune_as(Editor& editor, const Author& author) {
  prune_pass().configure(Arguments())(editor, author);
}

ir::Shape partial_shape(std::span<const std::int64_t> sizes) {
  ir::Shape shape;
  for (const std::int64_t size : sizes) shape.push_back(size == kAnySize ? ir::Dim() : size);
  return shape;
}

void note_declaration(Editor& editor, std::string_view role, const Declaration& declaration) {
  analysis::Facts& facts = editor.facts();
  editor.note_interface_change(fmt::format("{} '{}' is now {}.", role, declaration.value->name,
                                           facts.to_string(facts.declared(declaration.body))));
}

void redeclare_all(InterfaceEdit& edit,
                   absl::FunctionRef<std::string(const Value&, std::string_view)> change) {
  const ir::Graph& graph = edit.graph();
  for (std::size_t i = 0; i < graph.inputs.size(); ++i)
    edit.redeclare_input(i, change(*graph.inputs[i].value, graph.inputs[i].body));
  for (std::size_t i = 0; i < graph.output_declarations.size(); ++i)
    edit.redeclare_output(i, change(*graph.results->inputs[i], graph.output_declarations[i]));
  std::vector<Declaration> entries;
  for (const auto& [value, body] : graph.value_infos) {
    if (value && value->graph == &graph) entries.push_back({value, change(*value, body)});
  }
  edit.annotate(std::move(entries));
}

const Node& add_cast(Edit& edit, const Value& value, ir::DType to) {
  return edit.add_node(edit.op("", "Cast"), {&value}, {ir::dtype_attribute("to", to)});
}

void replace_through_cast(Edit& edit, const Value& old, const Value& result) {
  const ir::DType dtype = edit.facts().of(old).type.dtype;
  if (edit.facts().of(result).type.dtype == dtype) return edit.replace(old, result);
  const Value& cast = *add_cast(edit, result, dtype).outputs[0];
  edit.replace(old, cast);
  if (old.named_uses > 0) return;
  edit.rename_aside(cast);
  edit.rename(result, old.name);
}

matcher::Datum read_datum(const Yaml& yaml) {
  if (yaml.is_list()) {
    matcher::Datum::List items;
    for (const Yaml& item : yaml.items()) items.push_back(read_datum(item));
    return items;
  }
  const std::string text = yaml.string().value_or("");
  if (yaml.is_quoted()) return text;
  if (text == "true" || text == "false") return std::int64_t{text == "true" ? 1 : 0};
  if (const auto integer = parse_number<std::int64_t>(text)) return *integer;
  if (const auto real = parse_number<double>(text)) return matcher::Real{*real};
  return text;
}

}  // namespace regraft::engine
