#include "verify/rules/inputs.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "graph/ops/op_info.h"

namespace regraft::verify {
namespace {

using ir::DType;
using Centre = Distribution::Centre;

constexpr Distribution kWide{.spread = 6, .at_centre = 0.05};
constexpr Distribution kUnit{.spread = 1.5};
constexpr Distribution kPositive{.centre = 1.05, .spread = 0.95};
constexpr Distribution kNegative{.centre = -2.05, .spread = 1.95};
constexpr Distribution kTies{.spread = 3, .step = 0.5};

/// Cancelling inputs are this many times their spread. That costs a sum 10 of float32's 24 bits,
/// which any order of operations can afford, and a sum of squares 20, which none can.
constexpr double kCancellation = 1000;

bool any_op_has(const Sketch& sketch, ops::Traits traits) {
  return std::ranges::any_of(sketch.nodes, [&](const Sketch::Node& node) {
    return record_of(node.op).traits.has_any(traits);
  });
}

/// Only for these does ONNX say what becomes of NaN and infinity.
bool is_all_ieee(const Sketch& sketch) {
  return std::ranges::all_of(sketch.nodes, [](const Sketch::Node& node) {
    return record_of(node.op).traits.has_any(ops::kIeee | ops::kMovesElements);
  });
}

bool has_narrow_floats(const Sketch& sketch) {
  return std::ranges::any_of(sketch.inputs, [](const Sketch::Input& input) {
    return ir::is_float(input.dtype) && ir::info(input.dtype).bits <= 16;
  });
}

/// The rule's numbers, and those that stand alone in the graph.
std::vector<double> landmarks(const Sketch& sketch, std::span<const double> numbers) {
  std::vector<double> found(numbers.begin(), numbers.end());
  found.push_back(0);
  for (const Sketch::Input& input : sketch.inputs) {
    if (input.constant && input.constant->size() == 1 && ir::Elements::readable(input.dtype))
      found.push_back(ir::to_double(ir::Elements(*input.constant)[0]));
  }
  for (const Sketch::Node& node : sketch.nodes) {
    for (const ir::Attribute& attribute : node.attributes)
      std::ranges::copy(attribute.all<float>(), std::back_inserter(found));
  }
  std::erase_if(found, [](double number) { return !std::isfinite(number); });
  return found;
}

Distribution choose_extreme(std::span<const double> marks, bool is_exact, Dice& dice) {
  using enum Distribution::Kind;
  const double sign = dice.pick({1, 1, -1});
  // A row of equal elements cancels without bound, so that is to be rare.
  const double ties = is_exact ? 0.3 : 0.12;
  const auto at_scale = [&](double scale) {
    return Distribution{dice.chance(0.25) ? sign * scale * 1.1 : 0, scale, Extreme};
  };
  switch (dice.between(0, 7)) {
    case 0: return at_scale(dice.pick({1e-2, 1e-3, 1e-3, 1e-4, 1e-6, is_exact ? 1e-25 : 1e-9}));
    case 1: return at_scale(dice.pick({20.0, 100.0, 300.0}));
    case 2: return at_scale(dice.pick({2e3, 1e5, is_exact ? 1e9 : 1e5, is_exact ? 1e38 : 1e6}));
    case 3: {
      const double centre = dice.pick({1.0, 30.0, 1000.0, 1000.0});
      return {sign * centre, centre / kCancellation, Cancelling,
              dice.pick({Centre::Fixed, Centre::Fixed, Centre::EitherSign})};
    }
    case 4: return {0, is_exact ? dice.pick({1.0, 1e-3}) : 1, Cancelling, Centre::Operand, 0, ties};
    default: break;
  }
  const double mark = dice.pick(marks);
  const double closeness = dice.pick({0.2, 0.01, is_exact ? 3e-7 : 1 / kCancellation});
  return {sign * mark,
          (mark == 0 ? 1 : std::abs(mark)) * closeness,
          closeness < 0.2 ? Cancelling : Extreme,
          Centre::Fixed,
          0,
          ties};
}

/// A rule that is not exact may overflow or underflow a little sooner than its original.
bool suits(const Distribution& values, Fidelity fidelity, bool is_narrow) {
  if (fidelity == Fidelity::Exact) return true;
  const double reach = std::abs(values.centre) + values.spread;
  // 16 bits, or an approximation, have no digits to spare.
  if ((is_narrow || fidelity == Fidelity::Lossy) && values.kind == Distribution::Kind::Cancelling)
    return false;
  return is_narrow ? reach >= 1e-2 && reach <= 700 : reach >= 1e-10 && reach <= 3e6;
}

/// The elements of the constant beside `input` in a sum or a comparison, negated for a sum.
std::vector<double> operand_centres(const Sketch& sketch, const Sketch::Input& input) {
  std::vector<double> centres;
  for (const Sketch::Node& node : sketch.nodes) {
    const ops::Traits traits = record_of(node.op).traits;
    // A factor does not cancel.
    if (node.inputs.size() != 2 || !traits.has_any(ops::kBroadcasting) ||
        traits.has_any(ops::kCheckUnderflow) || std::ranges::count(node.inputs, input.name) != 1)
      continue;
    const Sketch::Input* other = sketch.input_named(node.inputs[node.inputs[0] == input.name]);
    if (!other || !other->constant || !ir::Elements::readable(other->dtype)) continue;
    const ir::Elements elements(*other->constant);
    for (std::int64_t i = 0; i < elements.size(); ++i)
      centres.push_back(ir::to_double(elements[i]) * (node.op.type == "Add" ? -1 : 1));
    break;
  }
  std::erase_if(centres, [](double centre) { return !(std::abs(centre) < 1e9); });
  return centres;
}

double draw_number(const Distribution& values, double centre, Dice& dice) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  if (values.non_finite > 0 && dice.chance(values.non_finite))
    return dice.pick({kInfinity, -kInfinity, std::nan("")});
  if (values.around == Centre::EitherSign && dice.chance(0.5)) centre = -centre;
  if (values.at_centre > 0 && dice.chance(values.at_centre)) return centre;
  const double number = centre + dice.real(-values.spread, values.spread);
  return values.step > 0 ? (std::round(number / values.step) * values.step) + 0.0 : number;
}

ir::TensorRef draw_tensor(const Sketch& sketch, const Sketch::Input& input,
                          const Distribution& values, std::int64_t bound, Dice& dice) {
  const std::int64_t count = ir::element_count(input.dims()).value_or(0);
  if (input.dtype == DType::String) {
    std::vector<std::string> strings(count);
    std::ranges::generate(strings, [&] { return std::to_string(dice.between(0, 3)); });
    return ir::make_tensor(input.dims(), std::move(strings));
  }
  if (!ir::Elements::readable(input.dtype)) return nullptr;
  std::vector<double> centres;
  if (values.around == Centre::Operand) centres = operand_centres(sketch, input);
  if (centres.empty()) centres = {values.centre};

  const bool is_float = ir::is_float(input.dtype);
  const double largest = is_float ? ir::largest_float(input.dtype) : 0;
  const ir::IntegerRange range = ir::integer_range(is_float ? DType::Bool : input.dtype);
  const auto low = static_cast<double>(std::max(range.lowest, -bound));
  const auto high = static_cast<double>(std::min<std::uint64_t>(range.highest, bound - 1));
  const bool avoids_zero = !is_float && any_op_has(sketch, ops::kDivides);
  std::vector<ir::Number> numbers(count);
  for (std::int64_t i = 0; i < count; ++i) {
    double number = draw_number(values, centres[i % std::ssize(centres)], dice);
    if (is_float) {
      numbers[i] = std::isfinite(number) ? std::clamp(number, -largest, largest) : number;
    } else if (input.dtype == DType::Bool) {
      numbers[i] = std::int64_t{number > 0 ? 1 : 0};
    } else {
      number = std::isfinite(number) ? std::round(low < 0 ? number : std::abs(number)) : 0;
      if (number < low || number > high) number = std::round(dice.real(low, high));
      numbers[i] = static_cast<std::int64_t>(number == 0 && avoids_zero ? 1 : number);
    }
  }
  return ir::make_tensor(input.dtype, input.dims(), numbers);
}

/// Other values for one symbol or for all, of which the last may be large, or 0.
std::vector<SymbolSizes> other_sizes(const SymbolSizes& own, std::span<const double> numbers,
                                     Dice& dice) {
  std::vector<std::string> symbols;
  for (const auto& [symbol, size] : own) symbols.push_back(symbol);
  if (symbols.empty()) return {};
  std::vector<SymbolSizes> all(4, own);
  all[0][dice.pick(symbols)] = 1;
  ++all[1][dice.pick(symbols)];
  for (auto& [symbol, size] : all[2]) size = dice.between(1, 5);
  constexpr double kLargest = 300;
  const double number = numbers.empty() ? 0 : std::min(dice.pick(numbers), kLargest);
  all[3][dice.pick(symbols)] = dice.pick<std::int64_t>({0, 1, 7, std::llround(number) + 1});
  return all;
}

}  // namespace

std::string Stimulus::describe() const {
  std::string words = "for inputs ";
  if (values.around == Centre::Operand) {
    words += fmt::format("within {:g} of the constants that they meet", values.spread);
  } else if (values.centre != 0 && values.kind != Distribution::Kind::Ordinary) {
    words +=
        fmt::format("within {:.3g} of {}{:g}", values.spread,
                    values.around == Centre::EitherSign ? "plus or minus " : "", values.centre);
  } else {
    words += fmt::format("from {:g} to {:g}", values.centre - values.spread,
                         values.centre + values.spread);
  }
  if (values.non_finite > 0) words += ", NaN and infinity";
  for (std::string_view separator = ", with "; const auto& [symbol, size] : sizes)
    words += fmt::format("{}{}={}", std::exchange(separator, ", "), symbol, size);
  return words;
}

std::vector<Stimulus> choose_stimuli(const Sketch& sketch, Fidelity fidelity,
                                     std::span<const double> numbers, int extreme_count,
                                     Dice& dice) {
  // ONNX does not say what comes of an integer that overflows.
  const bool keeps_small =
      any_op_has(sketch, ops::kWrapsIntegers | ops::kMayInflate | ops::kSizedByData);
  const std::int64_t bound = keeps_small ? 6 : std::int64_t{1} << 40U;
  const SymbolSizes own = sketch.symbols();
  std::vector<Stimulus> stimuli;
  for (const Distribution& values :
       {kWide, kPositive, dice.pick({kUnit, kNegative, kTies}), dice.pick({kUnit, kTies})})
    stimuli.push_back({values, own, bound});
  for (SymbolSizes& sizes : other_sizes(own, numbers, dice))
    stimuli.push_back({dice.pick({kWide, kWide, kPositive}), std::move(sizes), bound});

  const bool is_exact = fidelity == Fidelity::Exact;
  if (is_exact && is_all_ieee(sketch))
    stimuli.push_back({{.spread = 6, .at_centre = 0.2, .non_finite = 0.4}, own, bound});
  const std::vector<double> marks = landmarks(sketch, numbers);
  const bool is_narrow = has_narrow_floats(sketch);
  for (int i = 0; i < extreme_count; ++i) {
    Distribution values = choose_extreme(marks, is_exact, dice);
    if (dice.chance(0.25)) values.spared = dice.between(0, std::numeric_limits<int>::max());
    if (suits(values, fidelity, is_narrow)) stimuli.push_back({values, own, bound});
  }
  return stimuli;
}

analysis::Session::Feeds draw_feeds(const Sketch& sketch, const Stimulus& stimulus, Dice& dice) {
  analysis::Session::Feeds feeds;
  std::uint64_t spared = stimulus.values.spared;
  for (Sketch::Input input : sketch.inputs) {
    if (input.constant) continue;
    for (auto& [size, symbol] : input.shape)
      size = symbol.empty() ? size : stimulus.sizes.at(symbol);
    const Distribution& values =
        std::exchange(spared, spared / 2) % 2 == 0 ? stimulus.values : kUnit;
    ir::TensorRef tensor = draw_tensor(sketch, input, values, stimulus.integer_bound, dice);
    if (!tensor) {
      throw analysis::RuntimeError(
          fmt::format("no values can be made up for input '{}'", input.name));
    }
    feeds.emplace_back(input.name, std::move(tensor));
  }
  return feeds;
}

}  // namespace regraft::verify
