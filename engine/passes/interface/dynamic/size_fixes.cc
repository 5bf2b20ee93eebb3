#include "engine/passes/interface/dynamic/size_fixes.h"

#include <algorithm>
#include <numeric>

#include "engine/edit/node_emitter.h"
#include "graph/ops/op_info.h"

namespace regraft::engine {
namespace {

using ir::Dim;
using ir::Value;
using matcher::Datum;

const Value* sizes(std::span<const Dim> list, Edit& edit) {
  return &emit_value(Datum::list_of(list), ir::DType::Int64, "a size", edit);
}

/// 1 for every axis of the value but `axis`, with `leading` more in front.
const Value* ones_but(std::size_t axis, Dim size, const Value& value, Edit& edit,
                      std::size_t leading = 0) {
  std::vector<Dim> list(*edit.facts().of(value).rank() + leading, 1);
  list[axis] = size;
  return sizes(list, edit);
}

bool has_equal_entries(const ir::Tensor& tensor, std::size_t axis) {
  if (ir::info(tensor.dtype).bits % 8 != 0 || !tensor.strings.empty()) return false;
  const std::uint64_t entry =
      ir::raw_size(tensor.dtype, *ir::element_count(std::span(tensor.dims).subspan(axis + 1)));
  const std::uint64_t block = entry * tensor.dims[axis];
  const std::string raw = tensor.raw().read();
  // A block repeats its first entry if it equals itself when it is shifted by one.
  for (std::uint64_t start = 0; start < raw.size(); start += block) {
    if (raw.compare(start, block - entry, raw, start + entry, block - entry) != 0) return false;
  }
  return true;
}

bool is_uniform_from_back(const Value& value, std::size_t from_back, const analysis::Facts& facts,
                          int& budget) {
  const analysis::Fact& fact = facts.of(value);
  if (!fact.type.shape || --budget < 0) return false;
  const ir::Shape& shape = *fact.type.shape;
  if (shape.size() < from_back || shape[shape.size() - from_back] == 1) return true;
  if (fact.constant) return has_equal_entries(*fact.constant, shape.size() - from_back);
  if (!value.producer) return false;
  const ir::Node& node = *value.producer;
  const auto holds_for = [&](const Value* input) {
    return input && is_uniform_from_back(*input, from_back, facts, budget);
  };
  if (node.is("ConstantOfShape")) return true;
  if (ops::is_broadcasting(node)) return std::ranges::all_of(node.inputs, holds_for);
  // What is interpolated from equal entries, as from a global pool's, is uniform too.
  const bool scales = ops::has(node, ops::kSizedByScales) &&
                      node.text("coordinate_transformation_mode") != "tf_crop_and_resize";
  return (ops::has(node, ops::kCopies) || scales || node.is("Slice")) && holds_for(node.input(0));
}

}  // namespace

const Value& with_entries(const Value& operand, const std::vector<Dim>& entries, Edit& edit) {
  if (std::ranges::count(entries, Dim()) == 0) return *sizes(entries, edit);
  std::vector<ir::Number> is_known;
  std::vector<Dim> known;
  for (const Dim entry : entries) {
    is_known.emplace_back(std::int64_t{entry.is_known() ? 1 : 0});
    known.push_back(entry.is_known() ? entry : 0);
  }
  const ir::TensorRef mask = ir::make_tensor(ir::DType::Bool, {std::ssize(entries)}, is_known);
  return *add_op(edit, "Where", {&edit.add_constant(mask), sizes(known, edit), &operand});
}

bool is_uniform(const Value& value, std::size_t axis, const analysis::Facts& facts) {
  int budget = 32;
  return is_uniform_from_back(value, *facts.of(value).rank() - axis, facts, budget);
}

const Value& first_entry(const Value& value, std::size_t axis, Edit& edit) {
  const auto list = [](std::size_t only) { return Datum::List{static_cast<std::int64_t>(only)}; };
  return *add_op(edit, "Slice", {&value},
                 {{"starts", list(0)}, {"ends", list(1)}, {"axes", list(axis)}});
}

const Value& repeated(const Value& value, std::size_t axis, Dim times, Edit& edit) {
  const bool can_expand = (*edit.facts().of(value).type.shape)[axis] == 1 && edit.opset("") >= 8;
  return *add_op(edit, can_expand ? "Expand" : "Tile",
                 {&value, ones_but(axis, times, value, edit)});
}

const Value& reshape_by_rows(const Value& data, Dim before, Dim rows, ir::Shape to,
                             std::size_t axis, Edit& edit) {
  const auto turned = [&](const Value* value, const ir::Shape& shape, std::size_t place) {
    std::vector<std::int64_t> perm(shape.size());
    std::iota(perm.begin(), perm.end(), 0);
    std::rotate(perm.begin(), perm.begin() + 1, perm.begin() + static_cast<int>(place) + 1);
    value = add_op(edit, "Reshape", {value, sizes(shape, edit)});
    return place == 0 ? value
                      : add_op(edit, "Transpose", {value}, {{"perm", Datum::list_of(perm)}});
  };
  analysis::Dims& dims = edit.facts().dims();
  const Dim after = dims.divide_exactly(dims.product(to), before);
  const Value* in_front = before == 1 ? &data : turned(&data, {before, rows, after}, 1);
  to.erase(to.begin() + axis);
  to.insert(to.begin(), rows);
  return *turned(in_front, to, axis);
}

const Value& gather_by_rows(const ir::Node& node, std::size_t axis, Dim rows,
                            const ir::Shape& result, Edit& edit) {
  ir::Shape shape = *edit.facts().of(*node.inputs[0]).type.shape;
  shape[axis] = edit.facts().dims().divide_exactly(shape[axis], rows);
  shape.insert(shape.begin() + axis, rows);
  const Value* data = add_op(edit, "Reshape", {node.inputs[0], sizes(shape, edit)});
  const Value* indices = node.inputs[1];
  const Value* gathered = nullptr;
  if (node.is("Gather")) {
    gathered =
        add_op(edit, "Gather", {data, indices}, {{"axis", static_cast<std::int64_t>(axis + 1)}});
  } else {
    indices = add_op(edit, "Expand", {indices, ones_but(0, rows, *indices, edit, /*leading=*/1)});
    gathered = add_op(edit, "GatherND", {data, indices}, {{"batch_dims", std::int64_t{1}}});
  }
  return *add_op(edit, "Reshape", {gathered, sizes(result, edit)});
}

}  // namespace regraft::engine
