// Gives open dimensions of the inputs a size, and has the outputs' declarations follow.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "engine/edit/plan.h"
#include "engine/passes/contradictions.h"
#include "engine/passes/pass.h"
#include "engine/passes/surgery.h"
#include "graph/ir/declaration.h"
#include "graph/support/text.h"

namespace regraft::engine {
namespace {

using Sizes = std::vector<std::int64_t>;
using Size = std::optional<std::int64_t>;

class Pinner {
 public:
  Pinner(Editor& editor, const Author& author)
      : editor_(editor),
        author_(author),
        graph_(editor.model().main_graph()),
        errors_(editor.model()) {
    for (const auto& [value, body] : inputs_of(editor.model())) {
      input_names_.push_back(value->name);
      for (const auto& [axis, name] : open_dimensions(body)) {
        if (!name.empty()) dimension_names_.insert(name);
      }
    }
  }

  void add_dimension(const std::string& name, std::int64_t size) {
    if (dimension_names_.contains(name)) return pin(name, size);
    const std::string advice =
        did_you_mean(name, std::vector(dimension_names_.begin(), dimension_names_.end()));
    const std::string known =
        dimension_names_.empty() ? "; none has a name, so give the whole shape with --shape"
                                 : fmt::format("; they have {}", fmt::join(dimension_names_, ", "));
    errors_.add(
        fmt::format("no input has a dimension '{}'{}", name, advice.empty() ? known : advice));
  }

  void add_shape(const std::string& name, const Sizes& sizes) {
    if (std::ranges::count(input_names_, name) == 0) {
      return errors_.add(
          fmt::format("there is no input '{}'{}", name, suggest(name, "inputs", input_names_)));
    }
    const ir::Declaration& input = *std::ranges::find(
        graph_.inputs, name, [](const ir::Declaration& each) { return each.value->name; });
    analysis::Facts& facts = editor_.facts();
    const ir::Type declared = facts.declared(input.body);
    const auto fits = [](ir::Dim dim, std::int64_t size) {
      return !dim.is_constant() || dim == size || size == kAnySize;
    };
    if (declared.kind != ir::Type::Kind::Tensor ||
        (declared.shape && !std::ranges::equal(*declared.shape, sizes, fits))) {
      return errors_.add(fmt::format("input '{}' is {}, and cannot have the shape {}", name,
                                     facts.to_string(declared), sizes));
    }
    shapes_[input.value] = sizes;
    for (const auto& [axis, dimension] : open_dimensions(input.body)) {
      if ((*declared.shape)[axis].is_symbol() && sizes[axis] != kAnySize)
        sizes_in_shapes_[dimension].insert(sizes[axis]);
    }
  }

  void run() {
    // The other axes of that name follow, unless the shapes show that it is not one size.
    for (const auto& [name, sizes] : sizes_in_shapes_) {
      if (sizes.size() > 1 && !dims_.contains(name)) continue;
      for (const std::int64_t size : sizes) pin(name, size);
    }
    check_defaults();
    errors_.raise();
    const auto pin_all = [&] {
      editor_.apply_as_one([&] {
        pin_inputs();
        editor_.walk_graphs([&](const ir::Graph& graph) { pin_value_infos(graph); });
        pin_outputs();
      });
    };
    if (dims_.empty() && shapes_.empty()) return pin_all();
    const std::size_t firings = editor_.firing_count();
    change_on_request(editor_, "at these sizes", pin_all);
    if (editor_.firing_count() > firings)
      editor_.record_requested_change(RequestedChange::Specialized());
  }

 private:
  static std::vector<std::pair<std::size_t, std::string>> open_dimensions(
      std::string_view declaration) {
    std::vector<std::pair<std::size_t, std::string>> open;
    ir::pin_dimensions(declaration, [&](std::size_t axis, std::string_view name) {
      open.emplace_back(axis, name);
      return Size();
    });
    return open;
  }

  void pin(const std::string& name, std::int64_t size) {
    const auto [earlier, is_new] = dims_.emplace(name, size);
    if (earlier->second != size)
      errors_.add(
          fmt::format("dimension '{}' is given both {} and {}", name, earlier->second, size));
  }

  Size size_named(std::string_view name) const {
    const auto found = dims_.find(name);
    return found == dims_.end() ? Size() : found->second;
  }

  std::string pinned(const ir::Declaration& input) const {
    const auto shape = shapes_.find(input.value);
    const bool has_shape = shape != shapes_.end();
    if (ir::Type type = editor_.facts().declared(input.body); has_shape && !type.shape) {
      type.shape = partial_shape(shape->second);
      return editor_.facts().declaration(type, input.body);
    }
    return ir::pin_dimensions(input.body, [&](std::size_t axis, std::string_view name) {
      return has_shape && shape->second[axis] != kAnySize ? shape->second[axis] : size_named(name);
    });
  }

  void check_defaults() {
    for (const ir::Declaration& input : graph_.inputs) {
      const ir::TensorRef& tensor = input.value->initializer;
      if (!tensor || pinned(input) == input.body) continue;
      analysis::Facts& facts = editor_.facts();
      const ir::Type type = facts.declared(pinned(input));
      if (contradicts(type, analysis::Fact::of(tensor).type, facts.dims())) {
        errors_.add(fmt::format("input '{}' would be {}, but its default has the shape {}",
                                input.value->name, facts.to_string(type), tensor->dims));
      }
    }
  }

  void pin_inputs() {
    std::vector<std::size_t> changed;
    for (std::size_t i = 0; i < graph_.inputs.size(); ++i) {
      if (graph_.inputs[i].value->graph && pinned(graph_.inputs[i]) != graph_.inputs[i].body)
        changed.push_back(i);
    }
    if (changed.empty()) return;
    editor_.change_interface(author_, graph_, [&](InterfaceEdit& edit) {
      for (const std::size_t i : changed) edit.redeclare_input(i, pinned(graph_.inputs[i]));
      for (const auto& [name, size] : dims_) edit.bind(name, size);
    });
    for (const std::size_t i : changed) note_declaration(editor_, "Input", graph_.inputs[i]);
  }

  /// For other tools, the entries of opaque nodes follow by name. Other entries go if they are now
  /// false.
  void pin_value_infos(const ir::Graph& graph) {
    if (graph.function || (dims_.empty() && shapes_.empty())) return;
    analysis::Facts& facts = editor_.facts();
    std::vector<ir::Declaration> entries;
    bool has_changed = false;
    for (const auto& [value, body] : graph.value_infos) {
      if (!value || value->graph != &graph) continue;
      if (contradicts(facts.declared(body), facts.of(*value).type, facts.dims())) {
        has_changed = true;
      } else if (value->producer && value->producer->is_opaque()) {
        entries.push_back({value, ir::pin_dimensions(body, [&](std::size_t, std::string_view name) {
                             return size_named(name);
                           })});
        has_changed = has_changed || entries.back().body != body;
      } else {
        entries.push_back({value, body});
      }
    }
    if (!has_changed) return;
    editor_.change_interface(author_, graph,
                             [&](Edit& edit) { edit.annotate(std::move(entries)); });
  }

  /// The declaration, with the rank of `type`, and open where its sizes are false.
  std::string corrected(std::string_view declaration, const ir::Type& type) const {
    const ir::Type declared = editor_.facts().declared(declaration);
    if (!is_false(declared, type)) return std::string(declaration);
    if (declared.shape->size() != type.shape->size())
      return editor_.facts().declaration(type, declaration);
    return ir::change_dimensions(declaration, [&](std::size_t axis, ir::WrittenDim& dim) {
      if ((*type.shape)[axis].is_constant()) dim = {};
    });
  }

  /// Exporters name an output's dimensions freely, so a name counts only behind an opaque node,
  /// where nothing else can, and only if the entries on the way agree.
  bool is_believed(const ir::Value& output, std::size_t axis, std::int64_t size) {
    const std::optional<ir::Shape>& proved = editor_.facts().of(output).type.shape;
    if (proved && editor_.facts().dims().is_from_shapes((*proved)[axis])) return false;
    if (output.producer && output.producer->is_opaque()) return true;
    if (!as_declared_) as_declared_.emplace(editor_.model(), analysis::Basis::Declarations);
    const std::optional<ir::Shape>& believed = as_declared_->of(output).type.shape;
    return believed && axis < believed->size() && (*believed)[axis] == size;
  }

  void pin_outputs() {
    for (std::size_t i = 0; i < graph_.output_declarations.size(); ++i) {
      const ir::Value& output = *graph_.results->inputs[i];
      const ir::Type type = editor_.facts().of(output).type;
      const ir::Type declared = editor_.facts().declared(graph_.output_declarations[i]);
      std::string body =
          ir::pin_dimensions(corrected(graph_.output_declarations[i], type),
                             [&](std::size_t axis, std::string_view name) {
                               if (type.shape && (*type.shape)[axis].is_constant())
                                 return Size((*type.shape)[axis].value());
                               const Size size = size_named(name);
                               return size && is_believed(output, axis, *size) ? size : Size();
                             });
      if (is_false(declared, type)) {
        editor_.note_interface_change(
            fmt::format("Output '{}' was declared as {}, which is false at these sizes.",
                        output.name, editor_.facts().to_string(declared)));
      }
      if (body == graph_.output_declarations[i]) continue;
      editor_.apply(author_, graph_,
                    [&](Edit& edit) { edit.redeclare_output(i, std::move(body)); });
      note_declaration(editor_, "Output", {&output, graph_.output_declarations[i]});
    }
  }

  Editor& editor_;
  const Author& author_;
  const ir::Graph& graph_;
  ErrorList errors_;
  std::vector<std::string> input_names_;
  std::set<std::string> dimension_names_;
  std::map<std::string, std::int64_t, std::less<>> dims_;
  std::map<const ir::Value*, Sizes> shapes_;
  std::map<std::string, std::set<std::int64_t>> sizes_in_shapes_;  ///< By dimension name.
  std::optional<analysis::Facts> as_declared_;
};

void pin_shapes(const option::Sizes& dims, const option::Shapes& shapes, Editor& editor,
                const Author& author) {
  Pinner pinner(editor, author);
  for (const auto& [name, size] : dims) pinner.add_dimension(name, size);
  for (const auto& [name, sizes] : shapes) pinner.add_shape(name, sizes);
  pinner.run();
}

/// `--shape` may also be for a tensor that `--inputs` names.
option::Shapes shapes_at_cut(const Arguments& arguments) {
  option::Shapes shapes = arguments.get<option::Shapes>("shapes");
  std::erase_if(shapes, [flags = arguments.flags()](const auto& entry) {
    return !flags || std::ranges::count(flags->inputs, entry.first) == 0;
  });
  return shapes;
}

RunPass configure_pin_shapes(const Arguments& arguments) {
  const auto& dims = arguments.get<option::Sizes>("dims");
  const auto& shapes = arguments.get<option::Shapes>("shapes");
  check_sizes(dims, shapes, /*may_be_partial=*/true);
  return [dims, shapes, at_cut = shapes_at_cut(arguments)](Editor& editor, const Author& author) {
    const std::vector<ir::Declaration> inputs = inputs_of(editor.model());
    option::Shapes now = shapes;
    for (const auto& [name, shape] : at_cut) {
      if (!find_named(inputs, name)) now.erase(name);
    }
    if (at_cut.empty() || !dims.empty() || !now.empty()) pin_shapes(dims, now, editor, author);
  };
}

RunPass pin_inputs_of_cut(const Arguments& arguments) {
  return [shapes = shapes_at_cut(arguments)](Editor& editor, const Author& author) {
    if (!shapes.empty()) pin_shapes({}, shapes, editor, author);
  };
}

/// The target's stages may have settled more of their sizes.
void pin_outputs_again(Editor& editor, const Author& author) { pin_shapes({}, {}, editor, author); }

}  // namespace

Pass pin_shapes_pass() {
  return {.id = "pin-shapes",
          .why = "Gives open dimensions of the inputs a size; the outputs' declarations follow.",
          .options = {{.name = "dims",
                       .initial = option::Sizes(),
                       .help = "Sizes for named dimensions of the inputs.",
                       .flag = "--dim",
                       .form = "NAME=SIZE",
                       .keyword = "dims",
                       .field = field_at(&RewriteOptions::dims)},
                      {.name = "shapes",
                       .initial = option::Shapes(),
                       .help = "Shapes for inputs, where -1 leaves an axis as it is.",
                       .flag = "--shape",
                       .form = "INPUT=SIZE,SIZE,...",
                       .keyword = "shapes",
                       .field = field_at(&RewriteOptions::shapes)}},
          .configure = configure_pin_shapes,
          .runs_once = true,
          .order = 10,
          .follow_ups = {{cut_model_pass().order + 1, pin_inputs_of_cut},
                         {kTargetOrder + 10, without_options<pin_outputs_again>}}};
}

}  // namespace regraft::engine
