#include "verify/inputs/feeder.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>

#include "graph/io/load.h"
#include "graph/support/text.h"
#include "regraft/error.h"
#include "verify/inputs/values.h"

namespace regraft::verify {
namespace {

using analysis::RuntimeValue;

OpenAxis::Kind kind_of_axis(const Feeder::Input& input, const ir::Type& type, std::size_t axis,
                            const std::string& name) {
  using enum OpenAxis::Kind;
  if (input.role.appended_axes.contains(axis) ||
      (ir::is_float(type.dtype) && input.role.kind == InputRole::Kind::Data &&
       RE2::PartialMatch(name, "(?i)past|cache")))
    return Cache;
  const bool is_strided = input.role.stride > 1;
  if ((axis == 0 && (type.shape->size() > 1 || !is_strided)) ||
      RE2::PartialMatch(name, "(?i)batch"))
    return Batch;
  return is_strided ? Signal : Sequence;
}

std::map<ir::Dim, std::int64_t> by_symbol(const OpenAxes& axes,
                                          std::span<const std::int64_t> sizes) {
  std::map<ir::Dim, std::int64_t> all;
  for (std::size_t i = 0; i < sizes.size(); ++i) all.emplace(axes.all()[i].size, sizes[i]);
  return all;
}

/// A size that does not follow from those of the inputs counts as 1.
ir::Dim size_at(ir::Dim dim, const std::map<ir::Dim, std::int64_t>& sizes, analysis::Dims& dims) {
  if (!dim.is_symbol()) return dim.is_known() ? dim : 1;
  if (const auto found = sizes.find(dim); found != sizes.end()) return found->second;
  analysis::Dims::Parts parts = dims.take_apart(dim);
  if (parts.kind == analysis::Dims::Kind::Size) return 1;
  for (ir::Dim& operand : parts.operands) operand = size_at(operand, sizes, dims);
  const ir::Dim size = dims.put_together(parts);
  return size.is_constant() ? size : 1;
}

bool has_input(const ir::Model& model, const std::string& name) {
  return std::ranges::any_of(model.main_graph().inputs, [&](const ir::Declaration& input) {
    return input.value->graph && input.value->name == name;
  });
}

}  // namespace

Feeder::Knowledge::Knowledge(const ir::Model& source)
    : model(source), facts(source), hints(hints_of(source, facts)) {
  const auto add = [&](const ir::Value* value) {
    const ir::Type* type = value ? &facts.of(*value).type : nullptr;
    if (type && type->shape && !facts.of(*value).static_shape())
      tensors.emplace(ir::info(type->dtype).bits, *type->shape);
  };
  std::ranges::for_each(source.main_graph().inputs, add, &ir::Declaration::value);
  source.for_each_node([&](const ir::Node& node) { std::ranges::for_each(node.outputs, add); });
}

std::vector<Feeder> Feeder::for_samples(const ir::Model& model, const CompareOptions& options) {
  const Feeder bare(model, options);
  std::vector<std::string> names;
  for (const Input& input : bare.inputs_) names.push_back(input.name);
  std::vector<Feeder> feeders;
  for (const GivenSample& sample : given_samples(options, names)) {
    Feeder& feeder = feeders.emplace_back(bare);
    for (const auto& [name, array] : sample) {
      feeder.source_ = array.file;
      // A sample is for the model as it was loaded, and a flag may have made an input a constant.
      if (options.samples.empty() || has_input(model, name) ||
          !has_input(ir::reload_model(model), name))
        feeder.give(name, array);
    }
  }
  return feeders;
}

Feeder::Feeder(const ir::Model& model, const CompareOptions& options)
    : knowledge_(std::make_shared<Knowledge>(model)) {
  for (const ir::Declaration& input : model.main_graph().inputs) {
    if (input.value->graph && !input.value->has_initializer()) add_input(input);
  }
  for (const auto& [name, size] : options.dims) {
    std::vector<std::string> known;
    for (const OpenAxis& axis : axes_.all()) {
      if (axis.name == name) axes_.pin(known.size(), size);
      known.push_back(axis.name);
    }
    if (std::ranges::count(known, name) == 0) {
      throw Error(model.source,
                  fmt::format("no input has a dimension '{}'{}", name, did_you_mean(name, known)));
    }
  }
  for (const auto& [name, shape] : options.shapes)
    pin(input_named(name, model.source), shape, model.source);
}

Feeder::Input& Feeder::add_input(const ir::Declaration& declaration) {
  const ir::Value& value = *declaration.value;
  std::vector<std::string> names;
  const ir::Type declared = ir::declared_type(declaration.body, names);
  Input& input = inputs_.emplace_back(value.name, ir::Type(),
                                      role_of(value, knowledge_->model, knowledge_->facts));
  input.type = with_open_axes(declared, knowledge_->facts.of(value).type, input, names);
  return input;
}

/// The symbols of `type` are places in `names`.
ir::Type Feeder::with_open_axes(ir::Type type, const ir::Type& known, const Input& input,
                                std::span<const std::string> names) {
  if (type.element)
    type.element = std::make_shared<ir::Type>(with_open_axes(*type.element, {}, input, names));
  for (std::size_t axis = 0; type.shape && axis < type.shape->size(); ++axis) {
    ir::Dim& dim = (*type.shape)[axis];
    if (dim.is_constant()) continue;
    const std::string place = fmt::format("{}[{}]", input.name, axis);
    const std::string name = dim.is_symbol() && !names[dim.id()].empty() ? names[dim.id()] : place;
    const OpenAxis::Kind kind = kind_of_axis(input, type, axis, name);
    dim =
        ir::Dim::symbol(axes_.add({.name = name,
                                   .place = place,
                                   .kind = kind,
                                   .is_of_mask = axis > 0 && axis + 1 == type.shape->size() &&
                                                 (input.role.kind == InputRole::Kind::Mask ||
                                                  input.role.kind == InputRole::Kind::AdditiveMask),
                                   .stride = kind == OpenAxis::Kind::Signal ? input.role.stride : 1,
                                   .size = known.shape ? (*known.shape)[axis]
                                                       : knowledge_->facts.dims().fresh(
                                                             analysis::Dims::Origin::GraphInput)}));
  }
  return type;
}

Feeder::Input& Feeder::input_named(const std::string& name, const std::filesystem::path& file) {
  const auto found = std::ranges::find(inputs_, name, &Input::name);
  if (found != inputs_.end()) return *found;
  std::vector<std::string> known;
  for (const ir::Declaration& input : knowledge_->model.main_graph().inputs) {
    if (!input.value->graph) continue;
    if (input.value->name == name) return add_input(input);  // In place of its default.
    if (!input.value->initializer) known.push_back(input.value->name);
  }
  throw Error(file,
              fmt::format("the model has no input '{}'{}", name, suggest(name, "inputs", known)));
}

void Feeder::give(const std::string& name, const GivenArray& array) {
  Input& input = input_named(name, array.file);
  if (input.type.kind == ir::Type::Kind::Optional) input.type = ir::Type(*input.type.element);
  if (input.type.kind != ir::Type::Kind::Tensor)
    throw Error(array.file, fmt::format("it holds an array, and input '{}' is no tensor", name));
  if (array.tensor->dtype != input.type.dtype) {
    throw Error(array.file,
                fmt::format("it holds {}, and input '{}' is {}", ir::info(array.tensor->dtype).name,
                            name, ir::info(input.type.dtype).name));
  }
  input.given = array.tensor;
  pin(input, array.tensor->dims, array.file);
}

void Feeder::pin(Input& input, const std::vector<std::int64_t>& shape,
                 const std::filesystem::path& file) {
  if (!input.type.shape) input.type.shape.emplace(shape.begin(), shape.end());
  const auto takes = [&](ir::Dim dim, std::int64_t size) {
    return dim.is_constant() ? dim == size : axes_.pin(dim.id(), size);
  };
  if (std::ranges::equal(*input.type.shape, shape, takes)) return;
  throw Error(file, fmt::format("the shape {} does not fit input '{}', or the sizes given for it",
                                shape, input.name));
}

Feeding Feeder::make(const Recipe& recipe) const {
  const std::vector<std::int64_t> sizes = axes_.sizes(recipe);
  Feeding feeding{.sizes = axes_.describe(sizes), .recipe = recipe};
  for (std::size_t i = 0; i < sizes.size(); ++i)
    feeding.is_empty |= sizes[i] == 0 && axes_.all()[i].kind != OpenAxis::Kind::Cache;
  Dice dice(static_cast<std::uint64_t>(recipe.values) + (recipe.seed << 8U));
  for (const Input& input : inputs_) {
    feeding.inputs.emplace_back(
        input.name, input.given ? input.given : make_value(input, input.type, recipe, sizes, dice));
    if (const auto mode = recipe.modes.find(input.name); mode != recipe.modes.end())
      feeding.sizes +=
          fmt::format("{}{}={}", feeding.sizes.empty() ? "" : ", ", input.name, mode->second);
  }
  return feeding;
}

RuntimeValue Feeder::make_value(const Input& input, const ir::Type& type, const Recipe& recipe,
                                std::span<const std::int64_t> sizes, Dice& dice) const {
  const auto element = [&] { return make_value(input, *type.element, recipe, sizes, dice); };
  const auto tensor = [&](ir::DType dtype, std::vector<std::int64_t> dims) {
    TensorRequest request{dtype, std::move(dims), input.role, recipe};
    for (const ir::Dim size : input.role.indexed) {
      const std::int64_t limit =
          size_at(size, by_symbol(axes_, sizes), knowledge_->facts.dims()).value();
      request.index_limit = std::min(limit, request.index_limit.value_or(limit));
    }
    for (std::size_t i = sizes.size(); i-- > 0;) {
      const OpenAxis& axis = axes_.all()[i];
      if (axis.kind == OpenAxis::Kind::Cache) request.cache = sizes[i];
      if (axis.kind == OpenAxis::Kind::Sequence || axis.kind == OpenAxis::Kind::Signal)
        request.sequence = sizes[i];
    }
    if (recipe.modes.contains(input.name)) request.mode = recipe.modes.at(input.name);
    if (ir::TensorRef made = make_up(request, dice)) return RuntimeValue(std::move(made));
    throw analysis::RuntimeError(
        fmt::format("no values can be made up for input '{}'", input.name));
  };
  constexpr std::int64_t kItems = 3;
  switch (type.kind) {
    using enum ir::Type::Kind;
    case Optional: return recipe.seed % 2 == 1 ? RuntimeValue() : element();
    case Sequence: return {RuntimeValue::Kind::Sequence, {element(), element(), element()}};
    case Map:
      return {RuntimeValue::Kind::Map,
              {tensor(type.dtype, {kItems}), tensor(type.element->dtype, {kItems})}};
    default: break;
  }
  std::vector<std::int64_t> dims;
  for (const ir::Dim dim : type.shape.value_or(ir::Shape{recipe.length}))
    dims.push_back(dim.is_constant() ? dim.value() : sizes[dim.id()]);
  return tensor(type.kind == ir::Type::Kind::Tensor ? type.dtype : ir::DType::Unknown, dims);
}

double Feeder::largest_tensor(const Recipe& recipe) const {
  const std::map<ir::Dim, std::int64_t> sizes = by_symbol(axes_, axes_.sizes(recipe));
  double largest = 0;
  for (const auto& [bits, shape] : knowledge_->tensors) {
    double bytes = bits / 8.0;
    for (const ir::Dim dim : shape)
      bytes *= static_cast<double>(size_at(dim, sizes, knowledge_->facts.dims()).value());
    largest = std::max(largest, bytes);
  }
  return largest;
}

}  // namespace regraft::verify
