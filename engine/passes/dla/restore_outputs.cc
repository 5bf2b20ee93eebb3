// Has every output below rank 4 that a Reshape makes come from a Squeeze instead, so that all that
// lies before the outputs' adapters has rank 4 where it can.

#include <algorithm>

#include "engine/edit/node_emitter.h"
#include "engine/passes/dla/rank_tolerance.h"
#include "engine/passes/pass.h"
#include "graph/ir/interface.h"
#include "graph/ops/comparison.h"
#include "graph/ops/operands.h"
#include "graph/sizes/reshape_target.h"
#include "graph/values/convert.h"

namespace regraft::engine {
namespace {

using analysis::kPromotedRank;
using ir::Node;
using ir::Value;
using matcher::Datum;
using ops::leading_axes;

/// The axes of size 1 without which `from` is `to`; leading ones by preference.
std::optional<Datum::List> dropped_unit_axes(const ir::Shape& from, const ir::Shape& to) {
  Datum::List axes;
  auto wanted = to.rbegin();
  for (std::int64_t axis = std::ssize(from) - 1; axis >= 0; --axis) {
    if (wanted != to.rend() && from[axis] == *wanted) {
      ++wanted;
    } else if (from[axis] == 1) {
      axes.insert(axes.begin(), axis);
    } else {
      return std::nullopt;
    }
  }
  return wanted == to.rend() ? std::optional(std::move(axes)) : std::nullopt;
}

/// The same Reshape, to a shape with `count` ones in front.
const Value* reshape_with_leading_ones(const Node& reshape, std::int64_t count, Edit& edit) {
  analysis::Facts& facts = edit.facts();
  const Value* data = reshape.inputs[0];
  const std::int64_t allowzero = reshape.integer("allowzero", 0);
  ir::Shape shape = *facts.of(*reshape.outputs[0]).type.shape;
  shape.insert(shape.begin(), count, 1);

  if (const auto constant =
          analysis::constant_reshape_target(facts.of(*data).type.shape, shape, facts.dims())) {
    return add_op(edit, "Reshape", {data, Datum::list_of(*constant)});
  }
  const Datum target = analysis::from_fact(facts.of(*reshape.inputs[1]));
  if (allowzero == 0 && analysis::contains(target, std::int64_t{0}, facts) != false) {
    const auto is_from_inputs = [&](ir::Dim size) { return facts.dims().is_from_inputs(size); };
    if (reshape.op->schema->attribute("allowzero") && std::ranges::all_of(shape, is_from_inputs)) {
      return add_op(edit, "Reshape", {data, Datum::list_of(shape)},
                    {{"allowzero", std::int64_t{1}}});
    }
    // An entry that may copy a size has to move together with that size.
    data = add_op(edit, "Unsqueeze", {data}, {{"axes", leading_axes(count)}});
  }
  const Value* longer =
      add_op(edit, "Concat", {Datum::List(count, std::int64_t{1}), reshape.inputs[1]},
             {{"axis", std::int64_t{0}}});
  return add_op(edit, "Reshape", {data, longer},
                {{"allowzero", allowzero != 0 ? Datum(allowzero) : matcher::None()}});
}

void restore(const Node& reshape, Editor& editor, const Author& author) {
  const Value& output = *reshape.outputs[0];
  const std::optional<ir::Shape> from = editor.facts().of(*reshape.inputs[0]).type.shape;
  const std::optional<ir::Shape> to = editor.facts().of(output).type.shape;
  // One that changes nothing stays: a Squeeze with empty axes would remove every unit dimension.
  if (!to || std::ssize(*to) >= kPromotedRank || from == to) return;
  editor.apply(author, reshape, [&](Edit& edit) {
    const Value* data = reshape.inputs[0];
    std::optional<Datum::List> axes = from ? dropped_unit_axes(*from, *to) : std::nullopt;
    if (!axes) {
      axes = leading_axes(kPromotedRank - std::ssize(*to));
      data = reshape_with_leading_ones(reshape, std::ssize(*axes), edit);
    }
    edit.replace(output, *add_op(edit, "Squeeze", {data}, {{"axes", *axes}}));
  });
}

void restore_outputs(Editor& editor, const Author& author) {
  editor.walk(editor.model().main_graph(), [&](const Node& node) {
    if (node.is("Reshape") && node.input(0) && node.input(1) && node.output(0) &&
        analysis::is_model_output(*node.outputs[0])) {
      restore(node, editor, author);
    }
  });
}

}  // namespace

Pass restore_outputs_pass() {
  return {.id = "restore-outputs",
          .why = "Makes each output below rank 4 that came from a Reshape come from a Squeeze.",
          .configure = without_options<restore_outputs>};
}

}  // namespace regraft::engine
