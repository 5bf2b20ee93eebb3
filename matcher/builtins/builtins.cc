#include "matcher/builtins/builtins.h"

#include <absl/strings/str_split.h>
#include <re2/re2.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "graph/facts/magnitudes.h"
#include "graph/facts/thresholds.h"
#include "graph/ir/interface.h"
#include "graph/ops/casts.h"
#include "graph/sizes/reshape_target.h"
#include "graph/values/convert.h"
#include "matcher/builtins/chain.h"
#include "matcher/builtins/operators.h"
#include "matcher/builtins/region.h"

namespace regraft::matcher {
namespace {

using analysis::Facts;
using Arguments = Builtin::Arguments;
using List = Datum::List;

/// For a function of one list.
template <Datum (*Function)(const List&, Facts&)>
Datum on_list(Arguments arguments, Facts& facts) {
  return arguments[0].list() ? Function(*arguments[0].list(), facts) : Datum();
}

Datum length(const List& list, Facts& /*facts*/) { return std::ssize(list); }
Datum reversed(const List& list, Facts& /*facts*/) { return List(list.rbegin(), list.rend()); }

template <Truth (*Combine)(Truth, Truth), bool OfNothing>
Datum quantify(const List& list, Facts& /*facts*/) {
  Truth result = OfNothing;
  for (const Datum& item : list) result = Combine(result, item.truth());
  return result;
}

template <Operator Op, std::int64_t OfNothing>
Datum accumulate(const List& list, Facts& facts) {
  Datum result = OfNothing;
  for (const Datum& item : list) result = arithmetic(Op, result, item, facts.dims());
  return result;
}

Datum cumsum(const List& list, Facts& facts) {
  List sums;
  for (const Datum& item : list)
    sums.push_back(sums.empty() ? item
                                : arithmetic(Operator::Add, sums.back(), item, facts.dims()));
  return sums;
}

Datum sorted(const List& list, Facts& facts) {
  const auto is_ordered = [](const Datum& item) {
    return item.number() && !std::isnan(*item.number());
  };
  if (!std::ranges::all_of(list, is_ordered)) return Unknown();
  List result = list;
  std::ranges::stable_sort(result, [&](const Datum& a, const Datum& b) {
    return compare(Operator::Less, a, b, facts) == true;
  });
  return result;
}

Datum enumerate(const List& list, Facts& /*facts*/) {
  List pairs;
  for (const Datum& item : list) pairs.emplace_back(List{std::ssize(pairs), item});
  return pairs;
}

template <bool Largest>
Datum extreme(Arguments arguments, Facts& facts) {
  const Arguments items =
      arguments.size() == 1 && arguments[0].list() ? *arguments[0].list() : arguments;
  if (items.empty()) return Unknown();
  Datum best = items[0];
  for (const Datum& item : items) {
    if (compare(Largest ? Operator::Greater : Operator::Less, item, best, facts) == true) {
      best = item;
    } else if (compare(Largest ? Operator::LessEqual : Operator::GreaterEqual, item, best, facts) !=
               true) {
      best = Largest ? facts.dims().max(item.dim(), best.dim())
                     : facts.dims().min(item.dim(), best.dim());
    }
  }
  return best;
}

Datum absolute(Arguments arguments, Facts& facts) {
  if (const auto* real = arguments[0].get<Real>())
    return Real{std::abs(real->value), real->stored_as};
  return facts.dims().max(arguments[0].dim(), facts.dims().multiply(arguments[0].dim(), -1));
}

Datum range(Arguments arguments, Facts& /*facts*/) {
  if (!std::ranges::all_of(arguments,
                           [](const Datum& bound) { return bound.integer().has_value(); }))
    return Unknown();
  const std::int64_t stop = *arguments[arguments.size() == 1 ? 0 : 1].integer();
  const std::int64_t step = arguments.size() == 3 ? *arguments[2].integer() : 1;
  const std::int64_t start = arguments.size() == 1 ? 0 : *arguments[0].integer();
  // Seen at once, since a list that is given up is not counted among a rule's steps.
  if (step == 0 || (static_cast<long double>(stop) - start) / step > kLongestList) return Unknown();
  List numbers;
  for (std::int64_t next = start; step > 0 ? next < stop : next > stop;) {
    numbers.emplace_back(next);
    if (__builtin_add_overflow(next, step, &next)) break;
  }
  return numbers;
}

Datum zip(Arguments arguments, Facts& /*facts*/) {
  const auto fits = [&](const Datum& each) {
    return each.list() && each.list()->size() == arguments[0].list()->size();
  };
  if (arguments.empty() || !std::ranges::all_of(arguments, fits)) return Unknown();
  List rows;
  for (std::size_t i = 0; i < arguments[0].list()->size(); ++i) {
    List row;
    for (const Datum& each : arguments) row.push_back((*each.list())[i]);
    rows.emplace_back(std::move(row));
  }
  return rows;
}

Datum index(Arguments arguments, Facts& facts) {
  if (!arguments[0].list()) return Unknown();
  for (std::int64_t i = 0; i < std::ssize(*arguments[0].list()); ++i) {
    const Truth found = equal((*arguments[0].list())[i], arguments[1], facts);
    if (found != false) return found ? Datum(i) : Datum();
  }
  return Unknown();
}

Datum provable(Arguments arguments, Facts& /*facts*/) { return arguments[0].truth() == true; }

Datum is_constant(Arguments arguments, Facts& facts) {
  return std::ranges::all_of(arguments, [&](const Datum& each) {
    if (each.list()) return is_constant(*each.list(), facts).truth() == true;
    return each.value() ? facts.of(*each.value()).constant != nullptr : !each.is_unknown();
  });
}

template <bool (*Holds)(const Datum&, Facts&)>
Datum all_sizes(Arguments arguments, Facts& facts) {
  return std::ranges::all_of(arguments, [&](const Datum& each) {
    return each.list() ? all_sizes<Holds>(*each.list(), facts).truth().value_or(false)
                       : Holds(each, facts);
  });
}

bool is_static(const Datum& size, Facts& /*facts*/) { return size.number().has_value(); }
bool is_from_inputs(const Datum& size, Facts& facts) {
  return facts.dims().is_from_inputs(size.dim());
}
bool is_from_shapes(const Datum& size, Facts& facts) {
  return facts.dims().is_from_shapes(size.dim());
}

Datum reshape_target(Arguments arguments, Facts& facts) {
  if (!arguments[0].is_tensor() || !arguments[1].list()) return None();
  ir::Shape wanted;
  for (const Datum& size : *arguments[1].list()) wanted.push_back(size.dim());
  const auto target = analysis::constant_reshape_target(fact_of(arguments[0], facts).type.shape,
                                                        wanted, facts.dims());
  return target ? Datum::list_of(*target) : None();
}

Datum elements(Arguments arguments, Facts& facts) {
  const ir::TensorRef tensor =
      arguments[0].is_tensor() ? fact_of(arguments[0], facts).tensor() : nullptr;
  return tensor ? analysis::elements_of(*tensor) : Datum();
}

Datum tensor(Arguments arguments, Facts& /*facts*/) {
  const auto* dtype = arguments[1].get<ir::DType>();
  ir::TensorRef made = dtype ? to_tensor(arguments[0], *dtype) : nullptr;
  return made ? Datum(std::move(made)) : Datum();
}

Datum broadcast(Arguments arguments, Facts& facts) {
  // The pattern is in the innermost graph that has one of the tensors, or in one inside that.
  const ir::Graph* graph = nullptr;
  for (const Datum& each : arguments) {
    const ir::Graph* home = each.value() ? each.value()->graph : nullptr;
    if (home && (!graph || ir::is_within(home, *graph))) graph = home;
  }
  ir::Shape result;
  for (const Datum& each : arguments) {
    std::optional<ir::Shape> shape =
        each.is_tensor() ? fact_of(each, facts).type.shape : std::nullopt;
    if (each.list() || each.is_none()) shape.emplace();
    if (!shape) return Unknown();
    for (const Datum& size : each.list() ? *each.list() : List()) shape->push_back(size.dim());
    result = facts.dims().broadcast(result, *shape);
    for (ir::Dim& dim : result) dim = graph ? facts.simplify(dim, *graph) : dim;
  }
  return Datum::list_of(result);
}

Datum lossless(Arguments arguments, Facts& /*facts*/) {
  const auto* from = arguments[0].get<ir::DType>();
  const auto* to = arguments[1].get<ir::DType>();
  return from && to ? Datum(analysis::is_lossless(*from, *to)) : Datum();
}

template <bool (*Holds)(ir::DType)>
Datum dtype_is(Arguments arguments, Facts& /*facts*/) {
  const auto* dtype = arguments[0].get<ir::DType>();
  return dtype ? Datum(Holds(*dtype)) : Datum();
}

template <bool (*Holds)(const ir::Value&)>
Datum value_is(Arguments arguments, Facts& /*facts*/) {
  return arguments[0].value() && Holds(*arguments[0].value());
}

Datum inputs_of_chain(Arguments arguments, Facts& facts) {
  return arguments[0].value() ? chain_inputs(*arguments[0].value(), facts) : Datum();
}

Datum region_of(Arguments arguments, Facts& facts) {
  std::vector<std::string> borders;
  for (const Datum& op : arguments.subspan(1)) {
    if (!op.get<std::string>()) return Unknown();
    borders.push_back(*op.get<std::string>());
  }
  return arguments[0].value() ? region(*arguments[0].value(), borders, facts) : Datum();
}

Datum use_count(Arguments arguments, Facts& /*facts*/) {
  return arguments[0].value() ? std::ssize(arguments[0].value()->uses) : 0;
}

template <bool (*Finds)(const ir::Value&, const Facts&)>
Datum search_from(Arguments arguments, Facts& facts) {
  return arguments[0].value() && Finds(*arguments[0].value(), facts);
}

ir::TensorRef constant_of(const Datum& datum, const Facts& facts) {
  return datum.is_tensor() ? fact_of(datum, facts).constant : nullptr;
}

template <double analysis::Magnitudes::* Which>
Datum magnitude(Arguments arguments, Facts& facts) {
  if (arguments[0].is_none()) return Real{analysis::Magnitudes().*Which};
  const ir::TensorRef tensor = constant_of(arguments[0], facts);
  const auto found = tensor ? analysis::magnitudes(*tensor) : std::nullopt;
  return found ? Datum(Real{(*found).*Which}) : Datum();
}

Datum is_trained(Arguments arguments, Facts& facts) {
  const ir::TensorRef tensor = constant_of(arguments[0], facts);
  return tensor && analysis::is_trained(*tensor);
}

bool is_supported(const Datum& datum, const Runs& runs, Facts& facts) {
  if (datum.list()) {
    return std::ranges::all_of(*datum.list(),
                               [&](const Datum& each) { return is_supported(each, runs, facts); });
  }
  const ir::Value* value = datum.value();
  return !value || !value->producer || facts.of(*value).constant || runs(*value->producer, facts);
}

Datum opset_requested(Arguments /*arguments*/, Facts& facts) { return facts.is_opset_requested; }

Datum split(Arguments arguments, Facts& /*facts*/) {
  const auto* text = arguments[0].get<std::string>();
  const auto* separator = arguments[1].get<std::string>();
  if (!text || !separator) return Unknown();
  return Datum::list_of(std::vector<std::string>(absl::StrSplit(*text, *separator)));
}

Datum made_by(Arguments arguments, Facts& /*facts*/) {
  const ir::Value* value = arguments[0].value();
  return value && value->producer ? Datum(value->producer->op->full_name()) : None();
}

Datum matches(Arguments arguments, Facts& /*facts*/) {
  const auto* text = arguments[0].get<std::string>();
  const auto* pattern = arguments[1].get<std::string>();
  if (!text || !pattern) return Unknown();
  const RE2 regex(*pattern, RE2::Quiet);
  return regex.ok() ? Datum(RE2::FullMatch(*text, regex)) : Datum();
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
  constexpr StaticType kList = kAny.list();
  constexpr StaticType kNumbers = kNumber.list();
  const auto supported = [runs = std::move(runs)](Arguments arguments, Facts& facts) -> Datum {
    return is_supported(Datum::list_of(arguments), runs, facts);
  };
  // clang-format off
  std::vector<Builtin> table = {
      {"abs(number)", "The absolute value.",
       {kNumber}, kNumber, absolute},
      {"all(list)", "Whether every item is true.",
       {kList}, kBool, on_list<quantify<both, true>>},
      {"any(list)", "Whether some item is true.",
       {kList}, kBool, on_list<quantify<at_least_one, false>>},
      {"broadcast(*tensors)", "The shape that tensors or shapes have together, if they broadcast.",
       {kAny}, kNumbers, broadcast},
      {"chain_inputs(tensor)",
       "The inputs of the chain of equal ops that ends in it; unknown if the chain continues.",
       {kTensor}, kTensor.list(), inputs_of_chain},
      {"const(*tensors)", "Whether each is a constant, or absent.",
       {kAny}, kBool, is_constant},
      {"cumsum(list)", "For each item, the sum up to and including it.",
       {kNumbers}, kNumbers, on_list<cumsum>},
      {"elements(tensor)", "The elements of a constant in one list, whatever its rank.",
       {kTensor}, kList, elements},
      {"enumerate(list)", "A pair of index and item for each item.",
       {kList}, kList.list(), on_list<enumerate>},
      {"from_inputs(*sizes)", "Whether the shapes of the model's inputs determine each size, or list of sizes.",
       {kAny}, kBool, all_sizes<is_from_inputs>, /*takes_unknown=*/true},
      {"from_shapes(*sizes)", "Whether no data can change each size, or list of sizes: true after a Conv, false after a NonZero.",
       {kAny}, kBool, all_sizes<is_from_shapes>, /*takes_unknown=*/true},
      {"index(list, item)", "Where the item first occurs.",
       {kList, kAny}, kNumber, index},
      {"is_float(dtype)", "Whether an element type is a floating-point one, of any width.",
       {kDType}, kBool, dtype_is<ir::is_float>},
      {"is_input(tensor)", "Whether it is an input of the model.",
       {kTensor}, kBool, value_is<analysis::is_model_input>},
      {"is_integer(dtype)", "Whether an element type is an integer one; bool is not.",
       {kDType}, kBool, dtype_is<ir::is_integer>},
      {"is_output(tensor)", "Whether it is an output of the model.",
       {kTensor}, kBool, value_is<analysis::is_model_output>},
      {"is_sensitive(tensor)", "Whether it is thresholded, or may reach a pole or a factor above 256.",
       {kTensor}, kBool, search_from<analysis::is_sensitive>},
      {"is_thresholded(tensor)", "Whether it may reach a comparison, a rounding or another step, where a last digit can decide.",
       {kTensor}, kBool, search_from<analysis::is_thresholded>},
      {"is_trained(tensor)", "Whether it is a constant of many different fractions, as trained weights are.",
       {kTensor}, kBool, is_trained},
      {"largest_magnitude(tensor)", "The largest absolute value in a float constant of any size; 0 if it is absent.",
       {kTensor}, kNumber, magnitude<&analysis::Magnitudes::largest>},
      {"len(list)", "How many items there are.",
       {kList}, kNumber, on_list<length>},
      {"lossless(from, to)", "Whether the second element type holds every value of the first.",
       {kDType, kDType}, kBool, lossless},
      {"made_by(tensor)", "The op that makes it, with its domain, as a string; or none.",
       {kTensor}, kString, made_by},
      {"matches(text, regex)", "Whether an RE2 pattern matches the whole text.",
       {kString, kString}, kBool, matches, /*takes_unknown=*/false, check_regex},
      {"max(first, *others)", "The largest of several numbers, or of one list.",
       {kAny, kNumber}, kNumber, extreme<true>},
      {"min(first, *others)", "The smallest of several numbers, or of one list.",
       {kAny, kNumber}, kNumber, extreme<false>},
      {"opset_requested()", "Whether the run has `--opset`, even if the model had that opset already.",
       {}, kBool, opset_requested},
      {"prod(list)", "The product; 1 for an empty list.",
       {kNumbers}, kNumber, on_list<accumulate<Operator::Multiply, 1>>},
      {"provable(condition)", "The condition, but false where that is unknown.",
       {kBool}, kBool, provable, /*takes_unknown=*/true},
      {"range(start, stop?, step?)", "A list of integers, as in Python.",
       {kNumber, kNumber, kNumber}, kNumbers, range},
      {"region(tensor, *ops)",
       "The values that are connected to it as far as nodes of these ops; unknown if there is another way out.",
       {kTensor, kString}, kTensor.list(), region_of},
      {"reshape_target(tensor, shape)", "The constant, with 0 and -1, that reshapes the tensor to the shape; or none.",
       {kTensor, kNumbers}, kNumbers, reshape_target, /*takes_unknown=*/true},
      {"reversed(list)", "The items, last first.",
       {kList}, kList, on_list<reversed>},
      {"smallest_magnitude(tensor)", "The smallest absolute value other than 0 in a float constant; `inf` if there is none.",
       {kTensor}, kNumber, magnitude<&analysis::Magnitudes::smallest>},
      {"sorted(list)", "The numbers, smallest first.",
       {kNumbers}, kNumbers, on_list<sorted>},
      {"split(text, separator)", "The pieces between separators; with an empty one, the characters.",
       {kString, kString}, kString.list(), split},
      {"static(*sizes)", "Whether each size, or list of sizes, is a plain number and not a symbol.",
       {kAny}, kBool, all_sizes<is_static>, /*takes_unknown=*/true},
      {"sum(list)", "The sum; 0 for an empty list.",
       {kNumbers}, kNumber, on_list<accumulate<Operator::Add, 0>>},
      {"supported(*tensors)",
       "Whether the target's `supports` accept the node that makes each; true of an input, a constant or an absent one.",
       {kAny}, kBool, supported},
      {"tensor(values, dtype)", "A constant of that element type, from a number or nested lists.",
       {kAny, kDType}, kTensor, tensor},
      {"use_count(tensor)", "How many inputs of nodes, and outputs of graphs, read it; 0 if it is absent.",
       {kTensor}, kNumber, use_count},
      {"zip(*lists)", "A list of the items at each index; unknown if the lengths differ.",
       {kList}, kList.list(), zip},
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
