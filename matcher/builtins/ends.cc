#include "matcher/builtins/ends.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "graph/support/text.h"

namespace regraft::matcher {
namespace {

/// All that callers can name.
ir::Values named_ends(End end, const ir::Model& model) {
  if (end == End::Output) return model.main_graph().results->inputs;
  ir::Values inputs;
  for (const auto& [input, declaration] : model.main_graph().inputs) {
    if (input->graph && !model.is_fixed(*input)) inputs.push_back(input);
  }
  return inputs;
}

std::string name_of_new(End end, View name, RewriteEffects& rewrite) {
  if (!name.is_text() || name.text().empty())
    rewrite.refuse(fmt::format("the new {} needs a name", to_string(end)));
  return std::string(name.text());
}

}  // namespace

std::string_view to_string(End end) { return end == End::Input ? "input" : "output"; }

std::optional<End> end_named(std::string_view name) {
  for (const End end : {End::Input, End::Output}) {
    if (name == to_string(end)) return end;
  }
  return std::nullopt;
}

ir::Values ends_of(End end, const ir::Model& model) {
  ir::Values ends;
  for (const ir::Value* value : named_ends(end, model)) {
    if (end == End::Output || !value->has_initializer()) ends.push_back(value);
  }
  return ends;
}

const ir::Value* find_end(End end, View which, const ir::Model& model) {
  if (which.is_text()) {
    const ir::Values ends = named_ends(end, model);
    const auto* found = std::ranges::find(ends, which.text(), &ir::Value::name);
    return found == ends.end() ? nullptr : *found;
  }
  const ir::Values ends = ends_of(end, model);
  const std::int64_t count = std::ssize(ends);
  if (!which.is_integer() || which.integer() < -count || which.integer() >= count) return nullptr;
  return ends[(which.integer() + count) % count];
}

std::string no_such_end(End end, View which, const ir::Model& model) {
  std::vector<std::string> names;
  for (const ir::Value* value : ends_of(end, model)) names.push_back(value->name);
  const std::string_view noun = to_string(end);
  if (which.is_text()) {
    return fmt::format("the model has no {} '{}'{}", noun, which.text(),
                       suggest(which.text(), fmt::format("{}s", noun), names));
  }
  if (!which.is_integer()) return fmt::format("an {} goes by its name or its position", noun);
  return fmt::format("the model has {}, and so none at position {}", counted(names.size(), noun),
                     which.integer());
}

/// A rewrite must not take a missing end for an absent operand.
template <End Which>
View one_end(std::span<const View> arguments, Context& context) {
  const ir::Model& model = context.facts.model();
  const ir::Value* end = find_end(Which, arguments[0], model);
  if (!context.rewrite) return end;
  if (!end) context.rewrite->refuse(no_such_end(Which, arguments[0], model));
  context.rewrite->check_in_scope(*end);
  return end;
}
template View one_end<End::Input>(std::span<const View>, Context&);
template View one_end<End::Output>(std::span<const View>, Context&);

template <End Which>
View all_ends(std::span<const View> /*arguments*/, Context& context) {
  const ir::Values ends = ends_of(Which, context.facts.model());
  for (const ir::Value* end : ends) {
    if (context.rewrite) context.rewrite->check_in_scope(*end);
  }
  return context.arena.list_of(ends);
}
template View all_ends<End::Input>(std::span<const View>, Context&);
template View all_ends<End::Output>(std::span<const View>, Context&);

View new_input(std::span<const View> arguments, Context& context) {
  if (!context.rewrite) return Unknown();
  RewriteEffects& rewrite = *context.rewrite;
  std::string name = name_of_new(End::Input, arguments[0], rewrite);
  if (arguments[1].dtype() == ir::DType::Unknown)
    rewrite.refuse(fmt::format("the element type of the new input '{}' is not known", name));
  if (!arguments[2].is_list())
    rewrite.refuse(fmt::format("the shape of the new input '{}' is not known", name));
  analysis::Dims& dims = context.facts.dims();
  ir::Shape shape;
  for (const View size : arguments[2].items()) {
    if (size.is_text()) {
      shape.push_back(dims.named(size.text(), analysis::Dims::Origin::GraphInput));
    } else if (size.is_none() || (size.is_size() && (!size.is_integer() || size.integer() >= 0))) {
      shape.push_back(size.dim());
    } else {
      rewrite.refuse(fmt::format(
          "axis {} of the new input '{}' is {}; it takes a size, a name in quotes, or none",
          shape.size(), name, to_string(to_datum(size), dims)));
    }
  }
  return &rewrite.add_input(std::move(name), ir::Type::tensor(arguments[1].dtype(), shape));
}

View new_output(std::span<const View> arguments, Context& context) {
  if (!context.rewrite) return Unknown();
  return &context.rewrite->add_output(name_of_new(End::Output, arguments[0], *context.rewrite),
                                      to_datum(arguments[1]));
}

}  // namespace regraft::matcher
