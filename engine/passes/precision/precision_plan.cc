// Samples show what overflows on them, and the graph shows what may on other inputs. A value that
// may lie outside float16's range keeps its readers in float32, up to the op that brings it back:
// the square in a norm up to the division, a mask up to the Softmax, a position up to the Cos. What
// needs its digits, going by its readers, stays too.
//
// Bfloat16 has the range, but only eight bits. What would overflow float16 is where those are too
// few, so it follows the same plan with wider bounds for constants.

#include "engine/passes/precision/precision_plan.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "engine/passes/precision/precise_values.h"
#include "graph/facts/magnitudes.h"
#include "graph/ops/casts.h"
#include "graph/ops/op_info.h"

namespace regraft::engine {
namespace {

using ir::DType;
using ir::Node;
using ir::Value;

/// In the order in which they prevail.
enum class Range : std::uint8_t {
  Fits,
  Root,     ///< The root of a wide value. It fits, but may be too small to divide by.
  Inverse,  ///< One over a wide value or a root: a factor that normalizes.
  Wide,     ///< It may overflow, or has more digits than float16 does.
  Tiny,     ///< A constant with entries that would lose their digits.
  Huge,     ///< From a constant at or beyond the end of the range, as in a mask.
};

bool lacks_float16_kernel(const Node& node) {
  const auto lacks = ops::info_of(node).lacks_float16_kernel;
  return lacks && lacks(node);
}

/// Below this, the type has fewer digits.
double smallest_normal(DType half) { return std::ldexp(1, 1 - ir::info(half).exponent_bias); }

/// The magnitude below which an entry of a constant must not be rounded. Trained weights and biases
/// always have tiny entries, which count for nothing beside the others in a sum.
double least_entry(const ir::Tensor& tensor, DType half, std::span<const ir::Use> uses) {
  if (!analysis::is_trained(tensor)) return smallest_normal(half);
  double least = 0;
  for (const auto& [node, input] : uses) {
    if (!node->op) continue;
    if (node->is("Div") && input == 1) return smallest_normal(half);
    if (node->is("Mul") || node->is("Div") || node->is("Pow")) least = ir::float_spacing(half, 0);
  }
  return least;
}

/// Infinities stay what they are, and so do not count.
Range range_of(const ir::Tensor& tensor, DType half, std::span<const ir::Use> uses = {}) {
  if (tensor.dtype != DType::Float32) return Range::Fits;
  auto [smallest, largest] = *analysis::magnitudes(tensor);
  if (!std::isfinite(largest)) {
    const ir::Elements elements(tensor);
    largest = 0;
    for (std::int64_t i = 0; i < elements.size(); ++i) {
      const double magnitude = std::abs(ir::to_double(elements[i]));
      if (std::isfinite(magnitude)) largest = std::max(largest, magnitude);
    }
  }
  // A quarter of the largest number, which leaves room to add.
  if (largest > 1 / smallest_normal(half)) return Range::Huge;
  // Such a factor soon overflows, and such a term, as in a mask, takes the others' digits.
  if (tensor.size() == 1 && largest > 0x1p10) return Range::Wide;
  if (smallest >= smallest_normal(half)) return Range::Fits;
  return largest < smallest_normal(half) || smallest < least_entry(tensor, half, uses)
             ? Range::Tiny
             : Range::Fits;
}

class PrecisionPlanner {
 public:
  PrecisionPlanner(DType half, Editor& editor, const KeptNodes& kept, const Ranges& measured)
      : half_(half),
        editor_(editor),
        facts_(editor.facts()),
        kept_(kept),
        measured_(measured),
        precise_(find_precise_values(editor.model(), facts_)),
        traits_(editor.model().value_ids()) {}

  PrecisionPlan plan() && {
    visit(editor_.model().main_graph(), Range::Fits);
    // What only moves weights goes with the nodes that read them.
    for (const Node* node : nodes_ | std::views::reverse) {
      const auto is_wanted = [&](const Value* output) {
        return !output || is_read_halved(*output);
      };
      if (ops::has(*node, ops::kMovesElements) && !reads_data(*node) && can_be_halved(*node) &&
          std::ranges::all_of(node->outputs, is_wanted))
        halve(*node);
    }
    for (const Value* constant : constants_) {
      if (constant->uses.empty() || !is_read_halved(*constant)) continue;
      plan_.constants.push_back(constant);
      of(*constant).is_half = true;
    }
    for (const Node* node : nodes_) {
      const bool follows = ops::has(*node, ops::kReadsShape) && node->input(0) &&
                           is_float32(node->input(0)) && of(*node->input(0)).is_half;
      if (follows || halved_.contains(node)) plan_.nodes.push_back(node);
    }
    plan_.half = half_;
    return std::move(plan_);
  }

 private:
  struct Traits {
    bool is_data = false;  ///< It depends on the values of inputs, and not just on their shapes.
    bool is_half = false;  ///< It will be computed in the half type.
    Range range = Range::Fits;
    ir::TensorRef known;
  };

  Traits& of(const Value& value) { return traits_[value.id]; }
  bool is_float32(const Value* value) const {
    return value && facts_.of(*value).type.dtype == DType::Float32;
  }
  Range range_at(const Node& node, std::size_t input) {
    return node.input(input) ? of(*node.input(input)).range : Range::Fits;
  }

  Range widest(const ir::Values& values) {
    Range range = Range::Fits;
    for (const Value* value : values) range = value ? std::max(range, of(*value).range) : range;
    return range;
  }

  bool reads_data(const Node& node) {
    if (node.is_opaque() || node.has_subgraphs()) return true;
    if (ops::has(node, ops::kReadsShape)) return false;
    const std::size_t count = ops::has(node, ops::kCast) ? 1 : node.inputs.size();
    return std::ranges::any_of(node.inputs | std::views::take(count),
                               [&](const Value* input) { return input && of(*input).is_data; });
  }

  void note_constant(const Value& value) {
    const ir::TensorRef& tensor = facts_.of(value).constant;
    of(value) = {.range = range_of(*tensor, half_, value.uses), .known = tensor};
    if (is_float32(&value) && of(value).range == Range::Fits) constants_.push_back(&value);
  }

  void visit(const ir::Graph& graph, Range of_inputs) {
    for (const ir::Declaration& input : graph.inputs)
      of(*input.value) = {.is_data = true, .range = of_inputs};
    for (const Value* value : graph.initializers) {
      if (!value->initializer) continue;
      if (facts_.of(*value).constant) {
        note_constant(*value);
      } else {
        of(*value).range = range_of(*value->initializer, half_, value->uses);
      }
    }
    for (const Node& node : graph) visit(node);
  }

  void visit(const Node& node) {
    if (node.is("Constant") && node.output(0) && facts_.of(*node.output(0)).constant)
      return note_constant(*node.output(0));
    Range range = range_of_result(node);
    ir::for_each_subgraph(node, [&](const ir::Graph& graph) {
      visit(graph, widest(node.inputs));
      range = std::max(range, widest(graph.results->inputs));
    });
    nodes_.push_back(&node);
    const bool is_data = reads_data(node);
    for (const Value* output : node.outputs) {
      if (output) of(*output) = {is_data, false, is_float32(output) ? range : Range::Fits};
    }
    if (!is_data) return evaluate(node);
    if (ops::has(node, ops::kCast)) {
      const Value* source = node.input(0);
      if (source && node.output(0)) {
        of(*node.output(0)).is_half = of(*source).is_half || facts_.of(*source).type.dtype == half_;
      }
    } else if (can_be_halved(node) && gains_by_it(node)) {
      halve(node);
    } else if (std::ranges::any_of(node.outputs, [&](const Value* v) { return is_float32(v); }) &&
               !ops::has(node, ops::kMovesElements)) {
      plan_.kept.push_back(&node);
    }
  }

  /// Small expressions of constants, such as a scale, are judged by their values.
  void evaluate(const Node& node) {
    constexpr std::int64_t kMostElements = 4096;
    if (node.outputs.size() != 1 || !node.output(0)) return;
    const auto tensor_of = [&](const Value* value) {
      return of(*value).known ? of(*value).known : facts_.of(*value).tensor();
    };
    const auto is_at_hand = [&](const Value* input) {
      return !input || (tensor_of(input) && tensor_of(input)->size() <= kMostElements);
    };
    if (!is_float32(node.output(0)) || !std::ranges::all_of(node.inputs, is_at_hand)) return;
    Traits& result = of(*node.output(0));
    editor_.dry_run(*node.graph, [&](Edit& edit) {
      ir::Values inputs;
      for (const Value* input : node.inputs)
        inputs.push_back(input ? &edit.add_constant(tensor_of(input)) : nullptr);
      result.known = facts_.of(*edit.fold(edit.add_variant(node, inputs))[0]).constant;
    });
    if (result.known) result.range = range_of(*result.known, half_, node.output(0)->uses);
  }

  Range range_of_result(const Node& node) {
    const Range read = widest(node.inputs);
    if (ops::has(node, ops::kCast)) return range_of_cast(node);
    if (node.is("ConstantOfShape")) {
      const ir::Attribute* fill = node.attribute("value");
      const ir::TensorRef tensor = fill ? fill->single<ir::TensorRef>() : nullptr;
      return tensor ? range_of(*tensor, half_) : Range::Fits;
    }
    if (ops::has(node, ops::kBounded)) return Range::Fits;
    if (node.is("Div")) return range_of_quotient(node);
    // Exporters write "no bound" as the largest float.
    if (node.is("Clip") && read == Range::Huge) return range_at(node, 0);
    if (read == Range::Huge || ops::has(node, ops::kMovesElements)) return read;
    if (node.is("Reciprocal") || exponent_of(node) < 0) return Range::Inverse;
    if (node.is("Sqrt") || exponent_of(node) == 0.5)
      return read == Range::Fits ? read : Range::Root;
    if (is_widening(node)) return Range::Wide;
    if (read <= Range::Root || (ops::has(node, ops::kLinearLayer) && has_weights(node)))
      return Range::Fits;
    const auto normalizes = [&](std::size_t factor) {
      return range_at(node, factor) == Range::Inverse && node.input(1 - factor) &&
             of(*node.input(1 - factor)).is_data;
    };
    return node.is("Mul") && (normalizes(0) || normalizes(1)) ? Range::Fits : Range::Wide;
  }

  Range range_of_cast(const Node& node) {
    const DType from = node.input(0) ? facts_.of(*node.input(0)).type.dtype : DType::Unknown;
    if (ir::is_float(from)) return range_at(node, 0);
    return from != DType::Unknown && analysis::is_lossless(from, half_) ? Range::Fits : Range::Wide;
  }

  Range range_of_quotient(const Node& node) {
    const Range dividend = range_at(node, 0);
    const Range divisor = range_at(node, 1);
    if (dividend == Range::Huge || divisor == Range::Tiny) return Range::Huge;
    if (divisor == Range::Fits) return dividend <= Range::Root ? Range::Fits : Range::Wide;
    return node.input(0) && of(*node.input(0)).is_data ? Range::Fits : Range::Inverse;
  }

  /// 1 for all but a Pow to one known power.
  double exponent_of(const Node& node) {
    const ir::TensorRef power =
        node.is("Pow") && node.input(1) ? of(*node.input(1)).known : nullptr;
    return power && power->size() == 1 ? ir::to_double(ir::Elements(*power)[0]) : 1;
  }

  static bool is_widening(const Node& node) {
    return ops::has(node, ops::kWidening) || (node.is("Mul") && node.input(0) == node.input(1));
  }

  /// A trained layer is taken to give results of an ordinary size.
  bool has_weights(const Node& node) {
    constexpr std::int64_t kFewestWeights = 256;
    return std::ranges::any_of(node.inputs, [&](const Value* input) {
      const auto shape =
          input && !of(*input).is_data ? facts_.of(*input).static_shape() : std::nullopt;
      return shape && ir::element_count(*shape) >= kFewestWeights;
    });
  }

  bool fits_on_samples(const Node& node) const {
    // An eighth of the largest number, since other inputs may go further.
    constexpr double kHighest = 0x1p13;
    const auto fits = [&](const Value* value) {
      return measured_.of(value).are_within(kSmallestHalf, kHighest);
    };
    if (!std::ranges::all_of(node.inputs, fits) || !std::ranges::all_of(node.outputs, fits))
      return false;
    // Inside these ops there are products of the data, which not every runtime widens.
    const Peaks data = measured_.of(node.input(0));
    if (node.is("Attention")) return data.highest * measured_.of(node.input(1)).highest <= kHighest;
    return !(ops::has(node, ops::kNormalization) || node.is("LpNormalization")) ||
           data.are_within(std::sqrt(kSmallestHalf), std::sqrt(kHighest));
  }

  bool can_be_halved(const Node& node) {
    if (!analysis::is_deterministic(node, facts_) || ops::has(node, ops::kKeepsPrecision) ||
        lacks_float16_kernel(node) || is_widening(node) || node.is_unused() ||
        kept_.contains(node) || !fits_on_samples(node))
      return false;
    if (widest(node.inputs) > Range::Root || (node.is("Div") && range_at(node, 1) == Range::Root))
      return false;
    bool has_floats = false;
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      if (!node.inputs[i]) continue;
      const ir::Type& type = facts_.of(*node.inputs[i]).type;
      if (type.kind != ir::Type::Kind::Tensor || type.dtype == DType::Unknown) return false;
      if (!follows_precision(node, i, facts_)) continue;
      if (needs_digits(node, i, facts_)) return false;
      // As in x - Floor(x), the difference may be nothing but those digits.
      if (node.is("Sub") && precise_.contains(node.inputs[i])) return false;
      if (i >= node.op->schema->max_inputs() ||
          std::ranges::count(node.op->schema->input_dtypes(i), half_) == 0)
        return false;
      has_floats = true;
    }
    return has_floats && std::ranges::all_of(node.outputs, [&](const Value* output) {
             return !output || (facts_.of(*output).type.kind == ir::Type::Kind::Tensor &&
                                !precise_.contains(output));
           });
  }

  /// A Cast is not worth it just to move or compare data that is float32 anyway.
  bool gains_by_it(const Node& node) {
    const auto is_float = [&](const Value* value) { return is_float32(value); };
    if (!ops::has(node, ops::kMovesElements) && std::ranges::any_of(node.outputs, is_float))
      return true;
    bool reads_float32_data = false;
    for (const Value* input : node.inputs | std::views::filter(is_float)) {
      if (of(*input).is_half) return true;
      reads_float32_data = reads_float32_data || of(*input).is_data;
    }
    return !reads_float32_data;
  }

  void halve(const Node& node) {
    halved_.insert(&node);
    for (const Value* output : node.outputs) {
      if (is_float32(output)) of(*output).is_half = true;
    }
  }

  bool is_read_halved(const Value& value) const {
    return std::ranges::all_of(value.uses, [&](const ir::Use& use) {
      return ops::has(*use.node, ops::kReadsShape) ||
             (halved_.contains(use.node) && follows_precision(*use.node, use.input, facts_));
    });
  }

  DType half_;
  Editor& editor_;
  analysis::Facts& facts_;
  const KeptNodes& kept_;
  const Ranges& measured_;
  absl::flat_hash_set<const Value*> precise_;
  std::vector<Traits> traits_;
  std::vector<const Node*> nodes_;
  std::vector<const Value*> constants_;  ///< The float32 ones that fit.
  absl::flat_hash_set<const Node*> halved_;
  PrecisionPlan plan_;
};

}  // namespace

bool follows_precision(const Node& node, std::size_t input, const analysis::Facts& facts) {
  return node.input(input) && facts.of(*node.input(input)).type.dtype == DType::Float32 &&
         (input == 0 || !ops::has(node, ops::kOwnParameterTypes));
}

PrecisionPlan plan_halving(DType half, Editor& editor, const KeptNodes& kept,
                           const Ranges& measured) {
  return PrecisionPlanner(half, editor, kept, measured).plan();
}

}  // namespace regraft::engine
