#include "engine/driver/requests.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/edit/ports.h"

namespace regraft::engine {
namespace {

using Shapes = std::map<std::string, std::vector<std::int64_t>>;

/// The shapes that are for the inputs of the cut.
Shapes shapes_at_cut(const RewriteOptions& options) {
  Shapes shapes = options.shapes;
  std::erase_if(shapes, [&](const auto& entry) {
    return std::ranges::count(options.inputs, entry.first) == 0;
  });
  return shapes;
}

/// Leaves for later the shapes of tensors that only the cut will make inputs.
RunPass pin_before_cut(const RewriteOptions& options) {
  return [&options](Editor& editor, const Author& author) {
    const std::vector<ir::Declaration> inputs = inputs_of(editor.model());
    Shapes shapes = options.shapes;
    for (const auto& [name, shape] : shapes_at_cut(options)) {
      if (!find_named(inputs, name)) shapes.erase(name);
    }
    if (!options.dims.empty() || !shapes.empty()) pin_shapes(options.dims, shapes)(editor, author);
  };
}

}  // namespace

void check_sizes(const std::map<std::string, std::int64_t>& dims, const Shapes& shapes) {
  const auto check = [](const std::string& name, std::int64_t size) {
    if (size < 0) throw Error("", fmt::format("'{}' cannot have the size {}", name, size));
  };
  for (const auto& [name, size] : dims) check(name, size);
  for (const auto& [name, shape] : shapes) {
    for (const std::int64_t size : shape) check(name, size);
  }
}

std::vector<Stage> stages_of(const Target& target, const RewriteOptions& options) {
  std::vector<Stage> stages;
  const auto add = [&](const Pass& pass, std::string flags, RunPass run) {
    const Author author{pass.id, std::move(flags), pass.fidelity};
    stages.push_back({"requested", {}, {{author, std::move(run), /*runs_once=*/true}}});
  };
  if (!options.keep_float32.empty() && !options.precision)
    throw Error("", "nodes are to be kept in float32, but no precision is asked for");
  check_sizes(options.dims, options.shapes);
  const bool pins = !options.dims.empty() || !options.shapes.empty();
  const Shapes cut_shapes = shapes_at_cut(options);

  if (pins) add(pin_shapes_pass(), "--dim, --shape", pin_before_cut(options));
  if (!options.constants.empty() || !options.constant_arrays.empty()) {
    add(replace_tensors_pass(), "--const",
        replace_tensors(options.constants, options.constant_arrays));
  }
  if (!options.inputs.empty() || !options.outputs.empty()) {
    add(cut_model_pass(), "--inputs, --outputs",
        cut_model(options.inputs, options.outputs, cut_shapes));
  }
  if (!cut_shapes.empty()) add(pin_shapes_pass(), "--dim, --shape", pin_shapes({}, cut_shapes));
  if (!options.dynamic.empty())
    add(free_dimensions_pass(), "--dynamic", free_dimensions(options.dynamic));
  if (options.opset) add(convert_opset_pass(), "--opset", convert_opset(*options.opset));
  if (!options.retypes.empty())
    add(retype_interface_pass(), "--retype", retype_interface(options.retypes));
  if (options.precision) {
    add(convert_precision_pass(), "--precision",
        convert_precision(*options.precision, options.keep_float32));
  }
  if (!options.renames.empty())
    add(rename_interface_pass(), "--rename", rename_interface(options.renames));
  if (options.ir_version)
    add(set_ir_version_pass(), "--ir-version", set_ir_version(*options.ir_version));

  stages.insert(stages.end(), target.stages.begin(), target.stages.end());

  // The stages may have settled more of the outputs' sizes, removed what stood between two Casts,
  // or brought in something that the IR version lacks.
  if (pins) add(pin_shapes_pass(), "--dim, --shape", pin_shapes({}, {}));
  if (options.precision) add(convert_precision_pass(), "--precision", join_casts);
  if (options.ir_version)
    add(set_ir_version_pass(), "--ir-version", set_ir_version(*options.ir_version));
  return stages;
}

}  // namespace regraft::engine
