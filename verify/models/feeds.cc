#include "verify/models/feeds.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "graph/io/npy.h"
#include "graph/support/dice.h"
#include "graph/support/text.h"
#include "regraft/error.h"

namespace regraft::verify {
namespace {

using ir::DType;

double draw_float(DType dtype, Values values, Dice& dice) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  switch (values) {
    case Values::Plain: return dice.real(-1.5, 1.5);
    case Values::Positive: return dice.real(0.1, 2);
    case Values::Large:
      return dice.real(-1, 1) * std::min(dice.pick({3e2, 3e4, 1e9}), ir::largest_float(dtype));
    case Values::NonFinite:
      if (dice.chance(0.4)) return dice.pick({kInfinity, -kInfinity, std::nan("")});
      [[fallthrough]];
    default: return dice.chance(0.15) ? dice.between(-1, 1) : dice.real(-6, 6);
  }
}

std::int64_t draw_integer(DType dtype, const InputRole& role, Values values, Dice& dice) {
  const auto [lowest, highest] = ir::integer_range(dtype);
  const auto within = [&](std::int64_t low, std::uint64_t high) {
    return dice.between(std::max(low, lowest), static_cast<std::int64_t>(std::min(high, highest)));
  };
  if (role.index_limit) return within(0, std::max<std::int64_t>(*role.index_limit, 1) - 1);
  if (role.is_count) return within(1, values == Values::Positive ? 1 : 3);
  switch (values) {
    case Values::Plain: return within(0, dtype == DType::UInt8 ? 255 : 3);
    case Values::Positive: return within(0, 1);
    case Values::Large: {
      const std::int64_t reach = dice.pick({300, 70'000, 100'000'000});
      return within(-reach, reach);
    }
    default: return within(-5, 5);
  }
}

ir::TensorRef make_up(DType dtype, std::vector<std::int64_t> dims, const InputRole& role,
                      const Recipe& recipe, Dice& dice) {
  constexpr std::int64_t kMostElements = std::int64_t{1} << 27U;
  const std::optional<std::int64_t> count = ir::element_count(dims);
  if (!count || *count > kMostElements) return nullptr;
  if (dtype == DType::String)
    return ir::make_tensor(std::move(dims), std::vector<std::string>(*count, "1"));
  const std::int64_t row = dims.empty() ? 1 : dims.back();
  std::vector<ir::Number> numbers(*count);
  for (std::int64_t i = 0; i < *count; ++i) {
    if (role.is_mask) {
      // Every other row ends in padding, and none is all padding.
      numbers[i] =
          std::int64_t{(i / row + recipe.entry) % 2 == 0 || i % row < (row + 1) / 2 ? 1 : 0};
    } else if (ir::is_float(dtype)) {
      numbers[i] = draw_float(dtype, recipe.values, dice);
    } else if (ir::is_integer(dtype) || dtype == DType::Bool) {
      numbers[i] = draw_integer(dtype, role, recipe.values, dice);
    }
  }
  return ir::make_tensor(dtype, std::move(dims), numbers);
}

}  // namespace

std::vector<Recipe> usual_recipes() {
  return {{Values::Plain, 2, 3, 2},
          {Values::Wide, 1, 1},
          {Values::Positive, 3, 4},
          {Values::Positive, 1, 1},
          {Values::Plain, 2, 3, 2, /*masks_span_all=*/true},
          {Values::Wide, 1, 1, 0, /*masks_span_all=*/true},
          {Values::Plain, 2, 32},
          {Values::Wide, 1, 64},
          {Values::Positive, 1, 224},
          {Values::Plain, 1, 512},
          {Values::Plain, 1, 16'000}};
}

Feeder::Feeder(const ir::Model& model, const CompareOptions& options) : model_name_(model.source) {
  analysis::Facts facts(model, analysis::Basis::Declarations);
  for (const ir::Declaration& input : model.main_graph().inputs) {
    const bool has_default = input.value->initializer || input.value->sparse_initializer;
    if (input.value->graph && (!has_default || options.feeds.contains(input.value->name)))
      add_input(*input.value, facts);
  }
  for (const auto& [name, size] : options.dims) {
    const auto symbol = std::ranges::find(symbols_, name, &Symbol::name);
    if (symbol != symbols_.end()) {
      symbol->pinned = size;
      continue;
    }
    std::vector<std::string> known;
    for (const Symbol& each : symbols_) known.push_back(each.name);
    throw Error(model_name_,
                fmt::format("no input has a dimension '{}'{}", name, did_you_mean(name, known)));
  }
  for (const auto& [name, shape] : options.shapes) pin(input_named(name), shape);
  for (const auto& [name, source] : options.feeds) {
    Input& input = input_named(name);
    input.given = ir::load_npy(source);
    if (input.given->dtype != input.type.dtype) {
      throw Error(source.path, fmt::format("it holds {}, and input '{}' is {}",
                                           ir::info(input.given->dtype).name, name,
                                           ir::info(input.type.dtype).name));
    }
    pin(input, input.given->dims);
  }
}

void Feeder::add_input(const ir::Value& value, analysis::Facts& facts) {
  Input& input = inputs_.emplace_back(value.name, facts.of(value).type, role_of(value, facts));
  for (std::size_t axis = 0; input.type.shape && axis < input.type.shape->size(); ++axis) {
    ir::Dim& dim = (*input.type.shape)[axis];
    if (dim.is_constant()) continue;
    std::string name = facts.dims().name_of(dim);
    if (name.empty()) name = fmt::format("{}[{}]", value.name, axis);
    const auto place = std::ranges::find(symbols_, name, &Symbol::name) - symbols_.begin();
    if (place == std::ssize(symbols_)) symbols_.push_back({name});
    symbols_[place].is_batch |= axis == 0;
    symbols_[place].is_of_masks &= input.role.is_mask;
    dim = ir::Dim::symbol(place);
  }
}

Feeder::Input& Feeder::input_named(const std::string& name) {
  const auto found = std::ranges::find(inputs_, name, &Input::name);
  if (found != inputs_.end()) return *found;
  std::vector<std::string> known;
  for (const Input& input : inputs_) known.push_back(input.name);
  throw Error(model_name_,
              fmt::format("it has no input '{}'{}", name, suggest(name, "inputs", known)));
}

void Feeder::pin(Input& input, const std::vector<std::int64_t>& shape) {
  if (!input.type.shape) input.type.shape.emplace(shape.begin(), shape.end());
  const auto takes = [&](ir::Dim dim, std::int64_t size) {
    if (dim.is_constant()) return dim == size;
    std::optional<std::int64_t>& pinned = symbols_[dim.id()].pinned;
    if (!pinned) pinned = size;
    return pinned == size;
  };
  if (std::ranges::equal(*input.type.shape, shape, takes)) return;
  throw Error(model_name_,
              fmt::format("the shape {} does not fit input '{}', or the sizes given for the others",
                          shape, input.name));
}

std::vector<std::int64_t> Feeder::choose_sizes(const Recipe& recipe) const {
  std::vector<std::int64_t> sizes;
  std::int64_t next = recipe.size;
  std::int64_t total = 0;
  for (const Symbol& symbol : symbols_) {
    const auto named = recipe.named.find(symbol.name);
    const std::int64_t free =
        symbol.is_batch ? recipe.batch : std::exchange(next, next + recipe.step);
    sizes.push_back(symbol.pinned.value_or(named == recipe.named.end() ? free : named->second));
    if (!symbol.is_batch && !symbol.is_of_masks) total += sizes.back();
  }
  for (std::size_t i = 0; recipe.masks_span_all && i < sizes.size(); ++i) {
    if (symbols_[i].is_of_masks && !symbols_[i].pinned) sizes[i] = total;
  }
  return sizes;
}

Feeding Feeder::make(const Recipe& recipe) const {
  const std::vector<std::int64_t> sizes = choose_sizes(recipe);
  std::vector<std::string> words;
  for (std::size_t i = 0; i < sizes.size(); ++i)
    words.push_back(fmt::format("{}={}", symbols_[i].name, sizes[i]));
  Feeding feeding{.sizes = fmt::to_string(fmt::join(words, ", "))};
  Dice dice(static_cast<std::uint64_t>(recipe.values) + (recipe.entry << 8U));
  for (const Input& input : inputs_) {
    std::vector<std::int64_t> dims;
    for (const ir::Dim dim : input.type.shape.value_or(ir::Shape{recipe.size}))
      dims.push_back(dim.is_constant() ? dim.value() : sizes[dim.id()]);
    ir::TensorRef tensor = input.given;
    if (!tensor && input.type.kind == ir::Type::Kind::Tensor)
      tensor = make_up(input.type.dtype, std::move(dims), input.role, recipe, dice);
    if (!tensor) {
      throw analysis::RuntimeError(
          fmt::format("no values can be made up for input '{}'", input.name));
    }
    feeding.feeds.emplace_back(input.name, std::move(tensor));
  }
  return feeding;
}

}  // namespace regraft::verify
