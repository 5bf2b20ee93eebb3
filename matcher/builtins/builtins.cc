#include "matcher/builtins/builtins.h"

#include <absl/strings/str_split.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <limits>

#include "graph/facts/integer_bounds.h"
#include "graph/facts/loops.h"
#include "graph/facts/magnitudes.h"
#include "graph/facts/thresholds.h"
#include "graph/ir/interface.h"
#include "graph/ops/casts.h"
#include "graph/sizes/reshape_target.h"
#include "graph/values/convert.h"
#include "matcher/builtins/chain.h"
#include "matcher/builtins/ends.h"
#include "matcher/builtins/lists.h"
#include "matcher/builtins/numbers.h"
#include "matcher/builtins/region.h"
#include "matcher/builtins/weights.h"

namespace regraft::matcher {
namespace {

using Arguments = Builtin::Arguments;

View provable(Arguments arguments, Context& /*context*/) { return arguments[0].truth() == true; }

/// For a function that asks something of each argument, and of each item of a list.
template <bool (*Holds)(View, analysis::Facts&)>
View of_all(Arguments arguments, Context& context) {
  return std::ranges::all_of(arguments, [&](View each) {
    return each.is_list() ? of_all<Holds>(each.items(), context).truth().value_or(false)
                          : Holds(each, context.facts);
  });
}

bool is_constant(View each, analysis::Facts& facts) {
  return each.value() ? facts.of(*each.value()).constant != nullptr : !each.is_unknown();
}

bool is_from_constants(View each, analysis::Facts& facts) {
  // The way up from a tensor may be as long as the model.
  constexpr std::size_t kMostValues = 128;
  if (!each.value()) return !each.is_unknown();
  std::vector<const ir::Value*> values = {each.value()};
  for (std::size_t next = 0; next < values.size(); ++next) {
    const auto& fact = facts.of(*values[next]);
    if (fact.constant || fact.integers()) continue;
    const ir::Node* node = values[next]->producer;
    if (!node || node->inputs.empty() || node->has_subgraphs()) return false;
    for (const ir::Value* input : node->inputs) {
      if (input && std::ranges::find(values, input) == values.end()) values.push_back(input);
    }
    if (values.size() > kMostValues) return false;
  }
  return true;
}

bool is_static(View size, analysis::Facts& /*facts*/) { return size.is_number(); }
bool is_from_inputs(View size, analysis::Facts& facts) {
  return facts.dims().is_from_inputs(size.dim());
}
bool is_from_shapes(View size, analysis::Facts& facts) {
  return facts.dims().is_from_shapes(size.dim());
}

ir::Shape as_shape(View sizes) {
  ir::Shape shape;
  for (const View size : sizes.items()) shape.push_back(size.dim());
  return shape;
}

View reshape_target(Arguments arguments, Context& context) {
  if (!arguments[0].is_tensor() || !arguments[1].is_list()) return None();
  const auto target =
      analysis::constant_reshape_target(FactOf(arguments[0], context.facts)->type.shape,
                                        as_shape(arguments[1]), context.facts.dims());
  return target ? context.arena.list_of(*target) : None();
}

View elements(Arguments arguments, Context& context) {
  const ir::TensorRef tensor =
      arguments[0].is_tensor() ? FactOf(arguments[0], context.facts)->tensor() : nullptr;
  return tensor ? context.arena.view_of(analysis::elements_of(*tensor)) : View();
}

View tensor(Arguments arguments, Context& context) {
  const ir::DType dtype = arguments[1].dtype();
  ir::TensorRef made =
      dtype == ir::DType::Unknown ? nullptr : to_tensor(to_datum(arguments[0]), dtype);
  return made ? context.arena.view_of(std::move(made)) : View();
}

View broadcast(Arguments arguments, Context& context) {
  analysis::Facts& facts = context.facts;
  // The pattern is in the innermost graph that has one of the tensors, or in one inside that.
  const ir::Graph* graph = nullptr;
  for (const View each : arguments) {
    const ir::Graph* home = each.value() ? each.value()->graph : nullptr;
    if (home && (!graph || ir::is_within(home, *graph))) graph = home;
  }
  ir::Shape result;
  for (const View each : arguments) {
    std::optional<ir::Shape> shape;
    if (each.is_tensor()) shape = FactOf(each, facts)->type.shape;
    if (each.is_list() || each.is_none()) shape = as_shape(each);
    if (!shape) return Unknown();
    result = facts.dims().broadcast(result, *shape);
    for (ir::Dim& dim : result) dim = graph ? facts.simplify(dim, *graph) : dim;
  }
  return context.arena.list_of(result);
}

View lossless(Arguments arguments, Context& /*context*/) {
  if (std::ranges::count(arguments, ir::DType::Unknown, &View::dtype) > 0) return Unknown();
  return analysis::is_lossless(arguments[0].dtype(), arguments[1].dtype());
}

template <bool (*Holds)(ir::DType)>
View dtype_is(Arguments arguments, Context& /*context*/) {
  const ir::DType dtype = arguments[0].dtype();
  return dtype == ir::DType::Unknown ? View() : Holds(dtype);
}

template <bool (*Holds)(const ir::Value&)>
View value_is(Arguments arguments, Context& /*context*/) {
  return arguments[0].value() && Holds(*arguments[0].value());
}

View inputs_of_chain(Arguments arguments, Context& context) {
  const ir::Value* end = arguments[0].value();
  return end ? context.arena.view_of(chain_inputs(*end, context.facts)) : View();
}

View region_of(Arguments arguments, Context& context) {
  std::vector<std::string> borders;
  for (const View op : arguments.subspan(1)) {
    if (!op.is_text()) return Unknown();
    borders.emplace_back(op.text());
  }
  const ir::Value* start = arguments[0].value();
  return start ? context.arena.view_of(region(*start, borders, context.facts)) : View();
}

View use_count(Arguments arguments, Context& /*context*/) {
  return arguments[0].value() ? std::ssize(arguments[0].value()->uses) : 0;
}

template <bool (*Finds)(const ir::Value&, const analysis::Facts&)>
View search_from(Arguments arguments, Context& context) {
  return arguments[0].value() && Finds(*arguments[0].value(), context.facts);
}

ir::TensorRef constant_of(View view, const analysis::Facts& facts) {
  return view.is_tensor() ? FactOf(view, facts)->constant : nullptr;
}

template <double analysis::Magnitudes::* Which>
View magnitude(Arguments arguments, Context& context) {
  if (arguments[0].is_none()) return Real{analysis::Magnitudes().*Which};
  const ir::TensorRef tensor = constant_of(arguments[0], context.facts);
  const auto found = tensor ? analysis::magnitudes(*tensor) : std::nullopt;
  return found ? View(Real{(*found).*Which}) : View();
}

View integer_bounds(Arguments arguments, Context& context) {
  if (!arguments[0].value()) return Unknown();
  const auto [low, high] = analysis::IntegerBounds(context.facts).of(*arguments[0].value());
  return context.arena.list_of(std::array<View, 2>{low, high});
}

View is_trained(Arguments arguments, Context& context) {
  const ir::TensorRef tensor = constant_of(arguments[0], context.facts);
  return tensor && analysis::is_trained(*tensor);
}

bool is_supported(View view, const Runs& runs, analysis::Facts& facts) {
  const ir::Value* value = view.value();
  if (value) return !value->producer || facts.of(*value).constant || runs(*value->producer, facts);
  return std::ranges::all_of(view.items(),
                             [&](View each) { return is_supported(each, runs, facts); });
}

View node_count(Arguments arguments, Context& context) {
  // The count of an inner loop may become known once the outer one is unrolled.
  constexpr std::int64_t kAssumedTrips = 16;
  const ir::Graph* subgraph = arguments[0].boxed() ? arguments[0].boxed()->subgraph() : nullptr;
  return subgraph ? analysis::unrolled_size(*subgraph, context.facts, kAssumedTrips) : View();
}

View trips(Arguments arguments, Context& context) {
  const ir::Value* result = arguments[0].value();
  return result && result->producer ? analysis::trip_count(*result->producer, context.facts)
                                    : View();
}

View opset_requested(Arguments /*arguments*/, Context& context) {
  return context.facts.is_opset_requested;
}

View split(Arguments arguments, Context& context) {
  if (!std::ranges::all_of(arguments, &View::is_text)) return Unknown();
  const std::vector<std::string_view> pieces =
      absl::StrSplit(arguments[0].text(), arguments[1].text());
  const std::span<View> items = context.arena.allocate(pieces.size());
  std::ranges::transform(pieces, items.begin(), [](std::string_view piece) { return View(piece); });
  return View(items);
}

View made_by(Arguments arguments, Context& context) {
  const ir::Value* value = arguments[0].value();
  if (!value || !value->producer) return None();
  const ir::Op& op = *value->producer->op;
  return op.domain.empty() && op.overload.empty() ? View(op.type)
                                                  : context.arena.view_of(op.full_name());
}

View has_attribute(Arguments arguments, Context& /*context*/) {
  if (!arguments[1].is_text()) return Unknown();
  const ir::Value* value = arguments[0].value();
  return value && value->producer && value->producer->attribute(arguments[1].text());
}

View is_pinned(Arguments arguments, Context& context) {
  const ir::Graph* graph = arguments[0].value() ? arguments[0].value()->graph : nullptr;
  while (graph && graph->owner) graph = graph->owner->graph;
  if (!graph || graph->function) return Unknown();
  return std::ranges::all_of(graph->inputs, [&](const ir::Declaration& input) {
    return !input.value->graph || context.facts.of(*input.value).static_shape();
  });
}

View matches(Arguments arguments, Context& /*context*/) {
  if (!std::ranges::all_of(arguments, &View::is_text)) return Unknown();
  const RE2 regex(arguments[1].text(), RE2::Quiet);
  return regex.ok() ? View(RE2::FullMatch(arguments[0].text(), regex)) : View();
}

std::string check_regex(std::size_t index, const Datum& literal) {
  if (index != 1 || !literal.get<std::string>()) return {};
  const RE2 regex(*literal.get<std::string>(), RE2::Quiet);
  return regex.ok() ? std::string() : "this is not a regular expression: " + regex.error();
}

}  // namespace

std::size_t Builtin::fewest_arguments() const {
  return parameters.size() - std::ranges::count(signature, '?') -
         std::ranges::count(signature, '*');
}

std::size_t Builtin::most_arguments() const {
  return signature.find('*') == std::string::npos ? parameters.size()
                                                  : std::numeric_limits<std::size_t>::max();
}

Builtins standard_builtins(Runs runs) {
  using Reads = Builtin::Reads;
  using Action = Builtin::Action;
  constexpr StaticType kList = kAny.list();
  constexpr StaticType kNumbers = kNumber.list();
  const auto supported = [runs = std::move(runs)](Arguments arguments, Context& context) -> View {
    return is_supported(View(arguments), runs, context.facts);
  };
  // clang-format off
  std::vector<Builtin> table = {
      {"abs(number)", "The absolute value.",
       {kNumber}, kNumber, numbers::absolute, Reads::Arguments},
      {"all(list)", "Whether every item is true.",
       {kList}, kBool, lists::all, Reads::Arguments},
      {"any(list)", "Whether some item is true.",
       {kList}, kBool, lists::any, Reads::Arguments},
      {"broadcast(*tensors)", "The shape that tensors or shapes have together, if they broadcast.",
       {kAny}, kNumbers, broadcast, Reads::Arguments},
      {"ceil(number)", "The smallest integer that is not less.",
       {kNumber}, kNumber, numbers::ceiling, Reads::Arguments},
      {"chain_inputs(tensor)",
       "The inputs of the chain of equal ops that ends in it; unknown if the chain continues.",
       {kTensor}, kTensor.list(), inputs_of_chain, Reads::Graph},
      {"const(*tensors)", "Whether each is a constant, or absent.",
       {kAny}, kBool, of_all<is_constant>, Reads::Arguments},
      {"cumsum(list)", "For each item, the sum up to and including it.",
       {kNumbers}, kNumbers, lists::cumsum, Reads::Arguments},
      {"elements(tensor)", "The elements of a constant in one list, whatever its rank.",
       {kTensor}, kList, elements, Reads::Elements},
      {"enumerate(list)", "A pair of index and item for each item.",
       {kList}, kList.list(), lists::enumerate, Reads::Arguments},
      {"floor(number)", "The largest integer that is not greater.",
       {kNumber}, kNumber, numbers::floor, Reads::Arguments},
      {"fold(tensor)", "In a rewrite, the constant that it comes to, even if that is large or quantized.",
       {kTensor}, kTensor, weights::fold, Reads::Graph, /*takes_unknown=*/false, Action::Folds},
      {"from_constants(*tensors)",
       "Whether each is absent, or computed from constants and fixed shapes alone, with 128 values at most.",
       {kAny}, kBool, of_all<is_from_constants>, Reads::Graph},
      {"from_inputs(*sizes)", "Whether the shapes of the model's inputs determine each size, or list of sizes.",
       {kAny}, kBool, of_all<is_from_inputs>, Reads::Arguments, /*takes_unknown=*/true},
      {"from_shapes(*sizes)", "Whether no data can change each size, or list of sizes: true after a Conv, false after a NonZero.",
       {kAny}, kBool, of_all<is_from_shapes>, Reads::Arguments, /*takes_unknown=*/true},
      {"has_attribute(tensor, name)", "Whether the node that makes it writes the attribute out, even at its default.",
       {kTensor, kString}, kBool, has_attribute, Reads::Arguments},
      {"index(list, item)", "Where the item first occurs.",
       {kList, kAny}, kNumber, lists::index, Reads::Arguments},
      {"initializers(tensor)", "The constant initializers in use in its graph, and in the graphs around that.",
       {kTensor}, kTensor.list(), weights::initializers, Reads::Graph},
      {"input(which)", "The model's input of that name, or at that position; in a guard, none if it has no such input.",
       {kAny}, kTensor, one_end<End::Input>, Reads::Graph},
      {"inputs()", "The model's inputs that have no default.",
       {}, kTensor.list(), all_ends<End::Input>, Reads::Graph},
      {"int(number)", "The integer without its fraction, or the one that a string spells.",
       {kAny}, kNumber, numbers::truncate, Reads::Arguments},
      {"integer_bounds(tensor)", "The least and the greatest integer that it may hold; int64's own extremes if nothing is known.",
       {kTensor}, kNumbers, integer_bounds, Reads::Graph},
      {"is_float(dtype)", "Whether an element type is a floating-point one, of any width.",
       {kDType}, kBool, dtype_is<ir::is_float>, Reads::Arguments},
      {"is_input(tensor)", "Whether it is an input of the model.",
       {kTensor}, kBool, value_is<analysis::is_model_input>, Reads::Arguments},
      {"is_integer(dtype)", "Whether an element type is an integer one; bool is not.",
       {kDType}, kBool, dtype_is<ir::is_integer>, Reads::Arguments},
      {"is_output(tensor)", "Whether it is an output of the model.",
       {kTensor}, kBool, value_is<analysis::is_model_output>, Reads::Arguments},
      {"is_pinned(tensor)", "Whether all the inputs of its model have fixed shapes; unknown in a function.",
       {kTensor}, kBool, is_pinned, Reads::Graph},
      {"is_sensitive(tensor)", "Whether it is thresholded, or may reach a pole or a factor above 256.",
       {kTensor}, kBool, search_from<analysis::is_sensitive>, Reads::Graph},
      {"is_thresholded(tensor)", "Whether it may reach a comparison, a rounding or another step, where a last digit can decide.",
       {kTensor}, kBool, search_from<analysis::is_thresholded>, Reads::Graph},
      {"is_trained(tensor)", "Whether it is a constant of many different fractions, as trained weights are.",
       {kTensor}, kBool, is_trained, Reads::Elements},
      {"is_transpose(a, b)", "Whether one constant matrix, of any size, is the transpose of the other.",
       {kTensor, kTensor}, kBool, weights::is_transpose, Reads::Elements},
      {"keys(map)", "The keys, sorted.",
       {kMap}, kString.list(), lists::keys, Reads::Elements},
      {"largest_magnitude(tensor)", "The largest absolute value in a float constant of any size; 0 if it is absent.",
       {kTensor}, kNumber, magnitude<&analysis::Magnitudes::largest>, Reads::Elements},
      {"len(list)", "How many items a list or a map has.",
       {kList}, kNumber, lists::length, Reads::Length},
      {"log2(number)", "The logarithm to base 2.",
       {kNumber}, kNumber, numbers::log2, Reads::Arguments},
      {"lossless(from, to)", "Whether the second element type holds every value of the first.",
       {kDType, kDType}, kBool, lossless, Reads::Arguments},
      {"made_by(tensor)", "The op that makes it, with its domain, as a string; or none.",
       {kTensor}, kString, made_by, Reads::Arguments},
      {"matches(text, regex)", "Whether an RE2 pattern matches the whole text.",
       {kString, kString}, kBool, matches, Reads::Elements, /*takes_unknown=*/false, Action::None,
       check_regex, /*steps=*/100},
      {"max(first, *others)", "The largest of several numbers, or of one list.",
       {kAny, kNumber}, kNumber, lists::largest, Reads::Arguments},
      {"min(first, *others)", "The smallest of several numbers, or of one list.",
       {kAny, kNumber}, kNumber, lists::smallest, Reads::Arguments},
      {"new_input(name, dtype, shape)", "In a rewrite, adds an input to the model. A size may also be a name in quotes, or none.",
       {kString, kDType, kList}, kTensor, new_input, Reads::Graph, /*takes_unknown=*/true, Action::AddsInput},
      {"new_output(name, tensor)", "In a rewrite, makes the tensor an output of the model.",
       {kString, kAny}, kTensor, new_output, Reads::Graph, /*takes_unknown=*/true, Action::AddsOutput},
      {"node_count(subgraph)",
       "How many nodes it has with its loops unrolled, besides Constants and Identities; at least 1.",
       {kAny}, kNumber, node_count, Reads::Graph},
      {"opset_requested()", "Whether the run has `--opset`, even if the model had that opset already.",
       {}, kBool, opset_requested, Reads::Arguments},
      {"output(which)", "The model's output of that name, or at that position; in a guard, none if it has no such output.",
       {kAny}, kTensor, one_end<End::Output>, Reads::Graph},
      {"outputs()", "The model's outputs.",
       {}, kTensor.list(), all_ends<End::Output>, Reads::Graph},
      {"prod(list)", "The product; 1 for an empty list.",
       {kNumbers}, kNumber, lists::product, Reads::Arguments},
      {"provable(condition)", "The condition, but false where that is unknown.",
       {kBool}, kBool, provable, Reads::Arguments, /*takes_unknown=*/true},
      {"range(start, stop?, step?)", "A list of integers, as in Python.",
       {kNumber, kNumber, kNumber}, kNumbers, lists::range, Reads::Elements},
      {"region(tensor, *ops)",
       "The values that are connected to it as far as nodes of these ops; unknown if there is another way out.",
       {kTensor, kString}, kTensor.list(), region_of, Reads::Graph},
      {"reshape_target(tensor, shape)", "The constant, with 0 and -1, that reshapes the tensor to the shape; or none.",
       {kTensor, kNumbers}, kNumbers, reshape_target, Reads::Arguments, /*takes_unknown=*/true},
      {"reversed(list)", "The items, last first.",
       {kList}, kList, lists::reversed, Reads::Arguments},
      {"round(number)", "The nearest integer; for a half, the even one.",
       {kNumber}, kNumber, numbers::round, Reads::Arguments},
      {"smallest_magnitude(tensor)", "The smallest absolute value other than 0 in a float constant; `inf` if there is none.",
       {kTensor}, kNumber, magnitude<&analysis::Magnitudes::smallest>, Reads::Elements},
      {"sorted(list)", "The numbers, smallest first.",
       {kNumbers}, kNumbers, lists::sorted, Reads::Arguments},
      {"split(text, separator)", "The pieces between separators; with an empty one, the characters.",
       {kString, kString}, kString.list(), split, Reads::Elements},
      {"sqrt(number)", "The square root.",
       {kNumber}, kNumber, numbers::square_root, Reads::Arguments},
      {"static(*sizes)", "Whether each size, or list of sizes, is a plain number and not a symbol.",
       {kAny}, kBool, of_all<is_static>, Reads::Arguments, /*takes_unknown=*/true},
      {"sum(list)", "The sum; 0 for an empty list.",
       {kNumbers}, kNumber, lists::sum, Reads::Arguments},
      {"supported(*tensors)",
       "Whether the target's `supports` accept the node that makes each; true of an input, a constant or an absent one.",
       {kAny}, kBool, supported, Reads::Target},
      {"tensor(values, dtype)", "A constant of that element type, from a number or nested lists.",
       {kAny, kDType}, kTensor, tensor, Reads::Elements},
      {"trip_count(tensor)", "How often the Loop or Scan that makes it runs its body; unknown if it may stop early.",
       {kTensor}, kNumber, trips, Reads::Graph},
      {"use_count(tensor)", "How many inputs of nodes, and outputs of graphs, read it; 0 if it is absent.",
       {kTensor}, kNumber, use_count, Reads::Arguments},
      {"zip(*lists)", "A list of the items at each index; unknown if the lengths differ.",
       {kList}, kList.list(), lists::zip, Reads::Arguments},
  };
  // clang-format on
  Builtins builtins;
  for (Builtin& builtin : table) {
    std::string name = builtin.name();
    builtins.emplace(std::move(name), std::make_shared<Builtin>(std::move(builtin)));
  }
  return builtins;
}

}  // namespace regraft::matcher
