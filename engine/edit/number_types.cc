#include "engine/edit/number_types.h"

#include <algorithm>

#include "graph/ops/casts.h"
#include "graph/ops/op_info.h"
#include "graph/values/convert.h"

namespace regraft::engine {
namespace {

using ir::DType;
using matcher::Datum;

bool fits_schema(const ir::Op& op, std::span<const Datum> inputs) {
  return op.schema && !op.declared && inputs.size() <= op.schema->max_inputs();
}

/// Whether the whole numbers in `datum` stay what they are in a floating-point type.
bool keeps_integers(DType dtype, const Datum& datum) {
  if (datum.list())
    return std::ranges::all_of(*datum.list(),
                               [&](const Datum& item) { return keeps_integers(dtype, item); });
  return !datum.integer() || analysis::holds_exactly(dtype, *datum.number());
}

}  // namespace

std::optional<DType> dictated_dtype(const ir::Op& op, std::span<const Datum> inputs,
                                    std::size_t index, DType wanted, const analysis::Facts& facts) {
  if (!fits_schema(op, inputs) || inputs[index].is_tensor() || inputs[index].is_none())
    return std::nullopt;
  const ir::Schema& schema = *op.schema;
  if (const std::vector<DType> allowed = schema.input_dtypes(index); allowed.size() == 1)
    return allowed[0];
  const std::string_view variable = schema.input(index).type_variable;
  std::optional<DType> shared;
  for (std::size_t i = 0; i < inputs.size() && shared.value_or(DType::Unknown) == DType::Unknown;
       ++i) {
    if (inputs[i].is_tensor() && schema.input(i).type_variable == variable)
      shared = analysis::fact_of(inputs[i], facts).type.dtype;
  }
  const bool is_open = shared.value_or(DType::Unknown) == DType::Unknown;
  return is_open && wanted != DType::Unknown && schema.output(0).type_variable == variable ? wanted
                                                                                           : shared;
}

DType dtype_for_number(const ir::Op& op, std::span<const Datum> inputs, std::size_t index,
                       DType wanted, const analysis::Facts& facts) {
  if (const std::optional<DType> dictated = dictated_dtype(op, inputs, index, wanted, facts))
    return *dictated;
  if (!fits_schema(op, inputs)) return analysis::natural_dtype(inputs[index]);
  Datum::List peers;
  std::vector<DType> candidates;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (op.schema->input(i).type_variable == op.schema->input(index).type_variable)
      peers.push_back(inputs[i]);
    // Pow's base and exponent each follow the other.
    const DType dtype =
        inputs[i].is_tensor() ? analysis::fact_of(inputs[i], facts).type.dtype : DType::Unknown;
    if (ir::is_float(dtype) && keeps_integers(dtype, inputs[index])) candidates.push_back(dtype);
  }
  const DType natural = analysis::natural_dtype(peers);
  // A number that is about to be cast is rounded once, by that.
  if (ops::info_of(op).traits.has_any(ops::kCast) && index == 0)
    return natural == DType::Float32 ? DType::Float64 : natural;
  candidates.insert(candidates.end(), {natural, DType::Float32});
  const std::vector<DType> allowed = op.schema->input_dtypes(index);
  const auto chosen = std::ranges::find_first_of(candidates, allowed);
  return chosen == candidates.end() ? natural : *chosen;
}

bool is_typed_by_numbers(const ir::Op& op, std::span<const Datum> inputs) {
  if (!fits_schema(op, inputs)) return false;
  bool has_number = false;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].is_none() ||
        op.schema->input(i).type_variable != op.schema->output(0).type_variable)
      continue;
    if (inputs[i].is_tensor()) return false;
    has_number = true;
  }
  return has_number;
}

}  // namespace regraft::engine
