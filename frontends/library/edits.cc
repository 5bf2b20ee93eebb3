// Changing a graph from outside the library.

#include <absl/cleanup/cleanup.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "engine/edit/node_emitter.h"
#include "frontends/library/views.h"
#include "graph/support/text.h"

namespace regraft {
namespace {

/// A pattern only ever binds what its rewrite may read. A pass can name any tensor that it has met.
const ir::Value& readable(const Tensor& tensor, const engine::Edit& edit, std::size_t first_draft) {
  const ir::Value& value = Views::value(tensor);
  if (value.id >= first_draft || value.graph == &edit.graph()) return value;
  if (!value.graph) throw engine::Refusal(fmt::format("'{}' has been removed", value.name));
  const auto is_inside = [&](const ir::Use& use) {
    return ir::enclosing_node(*use.node, edit.graph()) != nullptr;
  };
  const bool is_outer = ir::is_within(edit.graph().parent(), *value.graph);
  if (is_outer && std::ranges::any_of(value.uses, is_inside)) return value;
  throw engine::Refusal(
      fmt::format("'{}' belongs to another graph, and this one does not read it", value.name));
}

matcher::Datum datum_of(const Operand& operand, const engine::Edit& edit, std::size_t first_draft) {
  if (const auto tensor = operand.tensor()) return &readable(*tensor, edit, first_draft);
  if (const auto integer = operand.integer()) return *integer;
  if (const auto number = operand.number()) return matcher::Real{*number};
  if (auto text = operand.text()) return std::move(*text);
  const auto items = operand.list();
  if (!items) return matcher::None();
  matcher::Datum::List list;
  for (const Operand& item : *items) list.push_back(datum_of(item, edit, first_draft));
  return list;
}

}  // namespace

Tensor Edit::add(std::string_view op, const std::vector<Operand>& inputs,
                 const Keywords& keywords) {
  return add(op, inputs, keywords, 1).front();
}

std::vector<Tensor> Edit::add(std::string_view op, const std::vector<Operand>& inputs,
                              const Keywords& keywords, std::size_t outputs) {
  auto& [edit, first_draft] = state_;
  matcher::NodeRequest request{.op = engine::op_named(op), .outputs = std::vector(outputs, true)};
  if (request.op.type.empty() || outputs == 0)
    throw engine::Refusal("a new node needs an op and an output");
  for (const Operand& input : inputs) request.inputs.push_back(datum_of(input, edit, first_draft));
  for (const auto& [name, value] : keywords)
    request.keywords.emplace_back(name, datum_of(value, edit, first_draft));
  ir::Values values = edit.fold(engine::emit_node(request, edit));
  values.resize(outputs);
  std::vector<Tensor> tensors;
  for (const ir::Value* value : values) tensors.push_back(Views::of(value, edit.facts()));
  return tensors;
}

Tensor Edit::constant(std::string_view dtype, const std::vector<std::int64_t>& shape,
                      std::span<const double> numbers) {
  const std::optional<ir::DType> type = ir::dtype_named(dtype);
  const ir::TensorRef tensor =
      type && ir::Elements::readable(*type) && ir::element_count(shape) == std::ssize(numbers)
          ? ir::make_tensor(*type, shape, std::vector<ir::Number>(numbers.begin(), numbers.end()))
          : nullptr;
  if (!tensor) {
    throw engine::Refusal(fmt::format("a constant of {}{} cannot be made of {}", dtype, shape,
                                      counted(numbers.size(), "number")));
  }
  return Views::of(&state_.edit.add_constant(tensor), state_.edit.facts());
}

void Edit::import_domain(std::string_view domain, std::int64_t version) {
  if (ir::canonical_domain(domain).empty() || version < 1)
    throw engine::Refusal("only a custom domain can be imported, and from version 1 on");
  state_.edit.import(domain, version);
}

void Edit::replace(Tensor old, Tensor replacement) {
  auto& [edit, first_draft] = state_;
  edit.replace_as_declared(readable(old, edit, first_draft),
                           readable(replacement, edit, first_draft));
}

std::int64_t Graph::opset() const { return state_.editor.model().opset("", state_.graph.function); }

void Graph::for_each_node(const std::function<void(Node)>& visit) {
  state_.editor.walk(state_.graph,
                     [&](const ir::Node& node) { visit(Views::of(node, state_.editor.facts())); });
}

bool Graph::edit(const std::function<void(Edit&)>& build) {
  auto& [editor, author, graph, is_editing] = state_;
  if (std::exchange(is_editing, true))
    throw Error("", fmt::format("pass '{}' begins an edit inside another", author.id));
  const absl::Cleanup ending = [&] { state_.is_editing = false; };
  const engine::EditResult result = editor.apply(author, graph, [&](engine::Edit& edit) {
    Views::lend<Edit>(build, edit, edit.model().value_ids());
    edit.refuse_if_idle();
  });
  return !result.refusal;
}

}  // namespace regraft
