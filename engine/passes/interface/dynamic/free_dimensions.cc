// Frees dimensions of the inputs that were exported fixed. The rest of this folder does the
// reasoning.

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "engine/passes/interface/dynamic/size_follower.h"
#include "engine/passes/pass.h"
#include "engine/passes/surgery.h"
#include "graph/ir/declaration.h"
#include "graph/ops/node_facts.h"
#include "graph/support/number.h"
#include "graph/support/text.h"

namespace regraft::engine {
namespace {

using ir::Declaration;
using ir::Value;
using Request = option::Axes;

struct Dimension {
  std::string name;
  std::int64_t old_size;
  std::vector<std::pair<const Value*, std::size_t>> axes;

  /// At size 1, nothing shows how its entries would act on each other, so they must not.
  bool is_batch() const { return old_size == 1 || RE2::PartialMatch(name, "(?i)batch"); }
};

/// Throws `Refusal`.
void add_axis(const Declaration& input, std::int64_t written, const std::string& name,
              std::map<std::string, Dimension>& dimensions, analysis::Facts& facts) {
  const ir::Type type = facts.declared(input.body);
  const auto axis = type.shape ? ops::normalize_axis(written, type.shape->size()) : std::nullopt;
  if (!axis) throw Refusal(fmt::format("it is {}, and has no such axis", facts.to_string(type)));
  const ir::Dim size = (*type.shape)[*axis];
  if (!facts.dims().named(name, analysis::Dims::Origin::GraphInput).is_known())
    throw Refusal(fmt::format("'{}' is no name for a dimension; call it 'batch', say", name));
  if (size.is_symbol() && facts.dims().name_of(size) == name) return;
  if (!size.is_constant()) {
    throw Refusal(
        fmt::format("it is {}, so that axis is free already; give it another name with --rename",
                    facts.to_string(type)));
  }
  if (size == 0) throw Refusal("its size is 0, which shows nothing of any other");
  if (input.value->initializer) throw Refusal("the input has a default, which is of the old size");
  for (const auto& [other, dimension] : dimensions) {
    if (std::ranges::count(dimension.axes, std::pair(input.value, *axis)) > 0)
      throw Refusal("that axis is given twice");
  }
  Dimension& dimension = dimensions.try_emplace(name, name, size.value()).first->second;
  if (dimension.old_size != size.value()) {
    throw Refusal(fmt::format("its size is {}, and '{}' is also given to an axis of size {}",
                              size.value(), name, dimension.old_size));
  }
  dimension.axes.emplace_back(input.value, *axis);
}

std::map<std::string, Dimension> check(const Request& request, Editor& editor) {
  const std::vector<Declaration> inputs = inputs_of(editor.model());
  ErrorList errors(editor.model());
  std::map<std::string, Dimension> dimensions;
  for (const auto& [name, axes] : request) {
    const Declaration* input = find_named(inputs, name);
    if (!input) {
      errors.add(
          fmt::format("there is no input '{}'{}", name, suggest(name, "inputs", names_of(inputs))));
      continue;
    }
    for (const auto& [axis, dimension] : axes) {
      try {
        add_axis(*input, axis, dimension, dimensions, editor.facts());
      } catch (const Refusal& problem) {
        errors.add(fmt::format("cannot free axis {} of '{}': {}", axis, name, problem.what()));
      }
    }
  }
  errors.raise();
  return dimensions;
}

/// Writes the new sizes into all of the graph's declarations.
void redeclare(const SizeFollower& follower, InterfaceEdit& edit) {
  analysis::Facts& facts = edit.facts();
  redeclare_all(edit, [&](const Value& value, std::string_view body) {
    return ir::change_dimensions(body, [&](std::size_t axis, ir::WrittenDim& dim) {
      if (std::ranges::count(follower.parts_of(value), axis, &FreePart::axis) > 0)
        dim = {.name = facts.dims().name_of((*facts.of(value).type.shape)[axis])};
    });
  });
}

void warn_of_inputs_left_fixed(const Dimension& dimension, const SizeFollower& follower,
                               Editor& editor) {
  if (!dimension.is_batch() || dimension.axes[0].second != 0) return;
  for (const auto& [input, body] : inputs_of(editor.model())) {
    const std::optional<ir::Shape>& shape = editor.facts().of(*input).type.shape;
    if (input->initializer || !shape || shape->size() < 2 || shape->front() != dimension.old_size ||
        !follower.parts_of(*input).empty())
      continue;
    editor.warn(fmt::format(
        "input '{0}' stays fixed, so all entries of '{1}' share it; if each has its own, add "
        "--dynamic {0}:0={1}",
        input->name, dimension.name));
  }
}

RequestedChange::Freed requested_change_of(const Dimension& dimension, const SizeFollower& follower,
                                           const ir::Model& model) {
  RequestedChange::Freed freed{dimension.name, dimension.old_size};
  if (!dimension.is_batch()) return freed;
  // An input that had the dimension already cannot be taken apart into runs of the old size.
  bool is_new = true;
  for (const auto& [input, body] : inputs_of(model)) {
    ir::change_dimensions(body, [&](std::size_t, const ir::WrittenDim& dim) {
      is_new = is_new && (dim.name != dimension.name || !follower.parts_of(*input).empty());
    });
  }
  if (!is_new) return freed;
  for (const std::vector<Declaration>& ports : {inputs_of(model), outputs_of(model)}) {
    for (const auto& [value, body] : ports) {
      for (const FreePart& part : follower.parts_of(*value))
        freed.batch_axes[value->name] = part.axis;
    }
  }
  return freed;
}

void set_free(const Dimension& dimension, Editor& editor, const Author& author) {
  const ir::Model& model = editor.model();
  RequestedChange::Freed requested;
  editor.apply_as_one([&] {
    apply_checked(editor, author, model.main_graph(), [&](Edit& edit) {
      edit.bind("dimension", dimension.name);
      edit.bind("was", dimension.old_size);
    });
    prune_as(editor, author);
    // The constraints are those of the old size.
    editor.change_interface(author, model.main_graph(),
                            [](InterfaceEdit& edit) { edit.suspend_constraints(); });
    const ir::Dim size =
        editor.facts().dims().named(dimension.name, analysis::Dims::Origin::GraphInput);
    SizeFollower follower(editor, author, size, dimension.is_batch());
    try {
      for (const auto& [input, axis] : dimension.axes) follower.start_at(*input, axis);
      follower.follow();
    } catch (const Refusal& problem) {
      throw Error(model.source,
                  fmt::format("cannot free '{}': {}", dimension.name, problem.what()));
    }
    editor.defer_inference([&] {
      editor.walk_graphs([&](const ir::Graph& graph) {
        if (graph.function) return;
        editor.change_interface(author, graph,
                                [&](InterfaceEdit& edit) { redeclare(follower, edit); });
      });
      warn_of_inputs_left_fixed(dimension, follower, editor);
      requested = requested_change_of(dimension, follower, model);
    });
  });
  editor.record_requested_change(std::move(requested));
}

void set_all_free(const Request& request, Editor& editor, const Author& author) {
  const std::vector<Declaration> inputs = inputs_of(editor.model());
  const std::vector<Declaration> outputs = outputs_of(editor.model());
  for (const auto& [name, dimension] : check(request, editor)) set_free(dimension, editor, author);
  const auto note_changes = [&](std::string_view role, const std::vector<Declaration>& before,
                                const std::vector<Declaration>& after) {
    for (std::size_t i = 0; i < after.size(); ++i) {
      if (after[i].body != before[i].body) note_declaration(editor, role, after[i]);
    }
  };
  note_changes("Input", inputs, inputs_of(editor.model()));
  note_changes("Output", outputs, outputs_of(editor.model()));
}

RunPass configure_free_dimensions(const Arguments& arguments) {
  return std::bind_front(set_all_free, arguments.get<option::Axes>("axes"));
}

}  // namespace

Pass free_dimensions_pass() {
  return {
      .id = "free-dimensions",
      .why = "Frees dimensions of the inputs that were exported fixed, and updates their uses.",
      .options =
          {{.name = "axes",
            .initial = option::Axes(),
            .help =
                "For an input, the fixed axes to free, each with the name of its new dimension.",
            .flag = "--dynamic",
            .form = "INPUT:AXIS=NAME",
            .keyword = "dynamic",
            .field = field_at(&RewriteOptions::dynamic)}},
      .configure = configure_free_dimensions,
      .runs_once = true,
      .order = 40};
}

}  // namespace regraft::engine
