#include "verify/models/interface.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "engine/edit/ports.h"
#include "graph/ir/type.h"

namespace regraft::verify {
namespace {

struct Port {
  std::string name;
  ir::Type type;
  std::vector<std::string> symbols;  ///< The name of each symbol in `type`.

  Port(const ir::Value& value, std::string_view declaration) : name(value.name) {
    type = ir::declared_type(declaration, symbols);
  }

  std::string text(ir::Dim dim) const {
    if (dim.is_constant()) return std::to_string(dim.value());
    return dim.is_symbol() ? symbols[dim.id()] : "?";
  }

  std::string text() const {
    if (type.kind != ir::Type::Kind::Tensor) return "not a tensor";
    std::vector<std::string> sizes;
    for (const ir::Dim dim : type.shape.value_or(ir::Shape())) sizes.push_back(text(dim));
    if (!type.shape) sizes = {"..."};
    return fmt::format("{}[{}]", ir::info(type.dtype).name, fmt::join(sizes, ", "));
  }
};

std::vector<Port> inputs_of(const ir::Model& model, bool with_defaults) {
  std::vector<Port> ports;
  for (const auto& [value, body] : engine::inputs_of(model)) {
    if (with_defaults || !value->initializer) ports.emplace_back(*value, body);
  }
  return ports;
}

std::vector<Port> outputs_of(const ir::Model& model) {
  std::vector<Port> ports;
  for (const auto& [value, body] : engine::outputs_of(model)) ports.emplace_back(*value, body);
  return ports;
}

/// Whether `after` may stand for the size `before` of this port.
using Accepts = absl::FunctionRef<bool(const Port& port, ir::Dim before, ir::Dim after)>;

std::string difference(std::string_view kind, const std::vector<Port>& before,
                       const std::vector<Port>& after, Accepts accepts) {
  const auto names = [](const std::vector<Port>& ports) {
    std::vector<std::string_view> all;
    for (const Port& port : ports) all.push_back(port.name);
    return all;
  };
  if (names(before) != names(after)) {
    return fmt::format("the {}s are ({}) instead of ({})", kind, fmt::join(names(after), ", "),
                       fmt::join(names(before), ", "));
  }
  for (std::size_t i = 0; i < before.size(); ++i) {
    const ir::Type& old = before[i].type;
    const ir::Type& now = after[i].type;
    const auto fits = [&](ir::Dim a, ir::Dim b) { return accepts(before[i], a, b); };
    if (old.kind == now.kind && old.dtype == now.dtype &&
        (!old.shape || !now.shape || std::ranges::equal(*old.shape, *now.shape, fits)))
      continue;
    return fmt::format("{} '{}' is {} instead of {}", kind, before[i].name, after[i].text(),
                       before[i].text());
  }
  return {};
}

}  // namespace

std::string interface_difference(const ir::Model& original, const ir::Model& other,
                                 const CompareOptions& options, bool may_lose_defaults) {
  const std::vector<Port> inputs = inputs_of(original, !may_lose_defaults);
  const auto is_given = [&](const Port& port) {
    return options.shapes.contains(port.name) || options.feeds.contains(port.name) ||
           !options.samples.empty();
  };
  const auto is_pinned = [&](const Port& port, ir::Dim dim) {
    const auto gives_it = [&](const Port& each) {
      return is_given(each) && std::ranges::count(each.symbols, port.text(dim)) > 0;
    };
    return is_given(port) || options.dims.contains(port.text(dim)) ||
           std::ranges::any_of(inputs, gives_it);
  };
  std::string found = difference("input", inputs, inputs_of(other, !may_lose_defaults),
                                 [&](const Port& port, ir::Dim before, ir::Dim after) {
                                   return before.is_constant()
                                              ? before == after
                                              : !after.is_constant() || is_pinned(port, before);
                                 });
  if (!found.empty()) return found;
  return difference("output", outputs_of(original), outputs_of(other),
                    [](const Port&, ir::Dim before, ir::Dim after) {
                      return !before.is_constant() || !after.is_constant() || before == after;
                    });
}

}  // namespace regraft::verify
