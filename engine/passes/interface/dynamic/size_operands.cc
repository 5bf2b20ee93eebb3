// The part of `SizeFollower` for the ops that are told a shape, in which exporters fix sizes.

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "engine/passes/interface/dynamic/size_fixes.h"
#include "engine/passes/interface/dynamic/size_follower.h"
#include "graph/ops/node_facts.h"
#include "graph/ops/operands.h"

namespace regraft::engine {

using ir::Dim;
using ir::Node;
using ir::Shape;
using ir::Value;

namespace {

/// The input from which an op that scales takes the sizes of its result, if it does.
std::optional<std::size_t> sizes_instead_of_scales(const Node& node, const analysis::Facts& facts) {
  for (std::size_t i = 0; ops::has(node, ops::kSizedByScales) && i < node.inputs.size(); ++i) {
    if (node.input(i) && ops::has_role(node, i, ops::kShape) &&
        !ops::is_placeholder(node, i, facts))
      return i;
  }
  return std::nullopt;
}

}  // namespace

bool SizeFollower::follow_shape_operand(Step& step) {
  const Node& node = *step.node;
  if (!node.input(0) || !node.output(0)) return false;
  const bool has_free_data = !parts_of(step.input(0)).empty();
  if (node.is("Flatten") && has_free_data) {
    follow_flatten(step);
  } else if (node.is("Reshape") && node.input(1) && has_free_data) {
    follow_reshape(step);
  } else if (node.is("Expand") && node.input(1) && !holds_size(node.input(0))) {
    follow_expand(step, node.input(0), 1);
  } else if (node.is("ConstantOfShape")) {
    follow_expand(step, nullptr, 0);
  } else if (const auto sizes = sizes_instead_of_scales(node, facts_); sizes && has_free_data) {
    follow_resize(step, *sizes);
  } else {
    return false;
  }
  return true;
}

void SizeFollower::follow_flatten(Step& step) {
  const Shape& from = old_shape(step.input(0));
  const std::int64_t written = step.node->integer("axis", 1);
  const std::size_t split = written < 0 ? written + from.size() : written;
  for (const FreePart& part : parts_of(step.input(0))) {
    const auto placed =
        lies_in(part.axis < split ? 0 : 1, part, from, old_shape(step.outputs[0]), dims_);
    if (!placed) throw Refusal("the shape of its result is not known well enough");
    step.outputs[0].parts.push_back(*placed);
  }
}

void SizeFollower::follow_reshape(Step& step) {
  const Value& data = step.input(0);
  const Shape& from = old_shape(data);
  const Shape& to = old_shape(step.outputs[0]);
  auto [entries, were] = entries_of(step.input(1));
  const bool is_computed = holds_size(step.node->input(1));
  if (entries.size() != to.size()) throw Refusal("the rank of its result is not known");

  FreeParts& parts = step.outputs[0].parts;
  for (const FreePart& part : parts_of(data)) {
    // The target itself may say where it goes: by computing the size, or by leaving a 1 open.
    std::optional<FreePart> placed;
    for (std::size_t axis = 0; axis < to.size() && !placed; ++axis) {
      if (entries[axis] != were[axis] || (entries[axis] == -1 && to[axis] == part.was))
        placed = lies_in(axis, part, from, to, dims_);
    }
    if (!placed) placed = place_in(part, from, to, dims_);
    if (placed) parts.push_back(*placed);
  }
  const bool is_placed = parts.size() == parts_of(data).size();
  if (!is_batch_ && is_computed && (!is_placed || std::ranges::count(entries, Dim()) > 0)) {
    parts.clear();
    return take_inferred_sizes(step);
  }
  if (!is_placed) {
    throw Refusal(fmt::format("no one axis of the result can be proved to hold it: {} becomes {}",
                              facts_.to_string(old(data).type),
                              facts_.to_string(step.outputs[0].old.type)));
  }

  if (is_batch_ && !is_computed && follow_disguised_transpose(step)) return;

  const Shape wanted = freed_shape(to, parts, dims_);
  const bool zero_copies = step.node->integer("allowzero", 0) == 0;
  for (std::size_t axis = 0; axis < to.size(); ++axis) {
    const bool copies_a_free_axis = zero_copies &&
                                    (entries[axis] == 0 || !entries[axis].is_known()) &&
                                    axis < from.size() && shape(data)[axis] != from[axis];
    if (wanted[axis] == to[axis] && (copies_a_free_axis || entries[axis] != were[axis]))
      entries[axis] = to[axis];
  }
  for (const FreePart& part : parts)
    entries[part.axis] = reshape_entry(step, entries, part.axis, wanted[part.axis]);
  set_entries(step, 1, entries);
}

/// Optimizers write a Transpose that moves an axis of size 1 as a Reshape. Taken at its word, that
/// would interleave the entries of the batch, or pass them to a recurrent op as steps.
bool SizeFollower::follow_disguised_transpose(Step& step) {
  const Value& data = step.input(0);
  const FreePart part = parts_of(data)[0];
  const Shape to = old_shape(step.outputs[0]);
  FreePart& placed = step.outputs[0].parts[0];
  const bool is_sequence = std::ranges::any_of(step.node->output(0)->uses, [](const ir::Use& use) {
    const Node& reader = *use.node;
    return ops::has(reader, ops::kRecurrent) && use.input == 0 && reader.integer("layout", 0) == 0;
  });
  const std::size_t axis = is_sequence ? 1 : std::ranges::find(to, Dim(1)) - to.begin();
  if (part.was != 1 || axis >= to.size() || to[axis] != 1 ||
      (is_sequence ? placed.axis == axis : placed.outer == 1))
    return false;
  placed = {axis, part.was, part.now};
  const Dim before =
      dims_.multiply(dims_.product(std::span(old_shape(data)).first(part.axis)), part.outer);
  replace_node(step, [&](Edit& edit) {
    return ir::Values{&reshape_by_rows(data, before, size_, to, axis, edit)};
  });
  return true;
}

/// The cheapest way for a Reshape's target to ask for `size`.
Dim SizeFollower::reshape_entry(const Step& step, const Entries& entries, std::size_t axis,
                                Dim size) {
  if (!size.is_known()) throw Refusal("the shape of its result is not known well enough");
  if (entries[axis] == -1 || entries[axis] == size) return entries[axis];
  const Shape& input = shape(step.input(0));
  if (step.node->integer("allowzero", 0) == 0 && axis < input.size() && input[axis] == size)
    return 0;
  const auto is_plain = [](Dim entry) { return entry.is_constant() && entry.value() > 0; };
  const auto others = std::ranges::count_if(entries, is_plain) - (is_plain(entries[axis]) ? 1 : 0);
  return others + 1 == std::ssize(entries) ? -1 : size;
}

/// Without `data`, it is a ConstantOfShape.
void SizeFollower::follow_expand(Step& step, const Value* data, std::size_t operand) {
  auto [entries, were] = entries_of(step.input(operand));
  Trace& result = step.outputs[0];
  const std::size_t rank = old_shape(result).size();
  const Shape from = data ? old_shape(*data) : Shape();
  if (rank != std::max(from.size(), entries.size()))
    throw Refusal("the rank of its result is not known");
  for (FreePart part : data ? parts_of(*data) : FreeParts()) {
    part.axis += rank - from.size();
    (*result.old.type.shape)[part.axis] = from[part.axis + from.size() - rank];
    result.parts.push_back(part);
  }
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const std::size_t from_back = entries.size() - i;
    const std::size_t axis = rank - from_back;
    const Dim was = from_back <= from.size() ? from[from.size() - from_back] : 1;
    const Dim now = from_back <= from.size() ? shape(*data)[from.size() - from_back] : 1;
    const bool follows = entries[i] != were[i];
    if (now != was) {
      if (entries[i] == now || (follows && !is_batch_)) continue;
      if (were[i] != was && were[i] != 1)
        throw Refusal(fmt::format("axis {} of '{}' is expanded to another size", axis, data->name));
      entries[i] = 1;
    } else if (follows && was == 1 &&
               (!is_batch_ || (entries[i] == size_ && result.parts.empty()))) {
      result.parts.push_back({axis, old_shape(result)[axis], is_batch_ ? size_ : Dim()});
    } else if (follows && is_batch_) {
      if (!were[i].is_known()) throw Refusal("the shape of its result is not known well enough");
      entries[i] = were[i];
    }
  }
  set_entries(step, operand, entries);
  if (!is_batch_) take_inferred_sizes(step);
}

/// An exporter has fixed the size of an earlier tensor there, or else a multiple of the data's.
std::pair<Dim, const Value*> SizeFollower::freed_target(const Step& step, std::size_t axis,
                                                        Dim was) {
  const Value& data = step.input(0);
  const Dim own = old_shape(data)[axis];
  if (was == own) return {shape(data)[axis], nullptr};
  if (const auto first = first_with_size_.find(was); first != first_with_size_.end()) {
    const auto [source, place] = first->second;
    return {shape(*source)[place], source};
  }
  if (!was.is_constant() || !own.is_constant() || was.value() <= 0 || own == 0) return {};
  const auto [times, parts] = dims_.cancel(was, own);
  if (times != 1 && parts.value() > 2) return {};
  editor_.warn(fmt::format("{} made a size of {} from one of {}, and now keeps that ratio",
                           ir::describe(*step.node), was.value(), own.value()));
  return {dims_.floor_divide(dims_.multiply(shape(data)[axis], times), parts), nullptr};
}

void SizeFollower::follow_resize(Step& step, std::size_t operand) {
  const Value& data = step.input(0);
  auto [entries, were] = entries_of(step.input(operand));
  const Entries axes = *ops::NodeFacts{*step.node, facts_}.integers("axes", Entries());
  const auto entry_for = [&](std::size_t axis) -> std::size_t {
    if (axes.empty()) return axis;
    return std::ranges::find_if(
               axes,
               [&](Dim each) { return ops::normalize_axis(each, shape(data).size()) == axis; }) -
           axes.begin();
  };
  const Entries written = entries;
  if (is_batch_) entries = were;
  const Value* source = nullptr;
  for (const FreePart& part : parts_of(data)) {
    const Dim was = old_shape(data)[part.axis];
    AxisRole role = ops::role_of_axis({{*step.node, facts_}, 0, part.axis, was});
    if (role.kind == AxisRole::Kind::Fixed)
      throw Refusal("what it does with that axis depends on the others");
    const std::size_t i = entry_for(part.axis);
    const bool is_listed = i < entries.size();
    if (is_listed && were[i] == was && (is_batch_ || part.axis < 2)) {
      entries[i] = shape(data)[part.axis];
      role.kind = AxisRole::Kind::Apart;
    } else if (is_listed &&
               (is_batch_ || written[i].is_constant() || !holds_size(step.node->input(operand)))) {
      if (!is_batch_) std::tie(entries[i], source) = freed_target(step, part.axis, were[i]);
      if (is_batch_ || !entries[i].is_known()) {
        throw Refusal(
            fmt::format("axis {} of '{}' is given a fixed size, which is neither that of an "
                        "earlier tensor nor a simple multiple of its own",
                        part.axis, data.name));
      }
    }
    pass_on(step, 0, part.axis, role);
  }
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (written[i].is_known() && !entries[i].is_known())
      throw Refusal("the shape of its result is not known well enough");
  }
  set_entries(step, operand, entries, source);
  if (!is_batch_) take_inferred_sizes(step);
}

/// Indices into an axis that starts with the batch were made for one entry, and serve each.
bool SizeFollower::follow_gather(Step& step) {
  const Node& node = *step.node;
  const bool is_nd = node.is("GatherND") && node.integer("batch_dims", 0) == 0;
  if (!is_batch_ || !(is_nd || node.is("Gather")) || !node.input(0) || !node.input(1) ||
      parts_of(step.input(0)).empty() || !parts_of(step.input(1)).empty())
    return false;
  const FreePart part = parts_of(step.input(0))[0];
  const auto axis = ops::normalize_axis(node.integer("axis", 0), shape(step.input(0)).size());
  if (part.axis != axis || part.was != 1 || part.outer != 1 ||
      old_shape(step.input(1)).size() < (is_nd ? 2U : 1U))
    return false;
  Trace& result = step.outputs[0];
  result.parts = {part};
  const Shape wanted = freed_shape(old_shape(result), result.parts, dims_);
  replace_node(step, [&](Edit& edit) {
    return ir::Values{&gather_by_rows(node, part.axis, size_, wanted, edit)};
  });
  return true;
}

std::pair<SizeFollower::Entries, SizeFollower::Entries> SizeFollower::entries_of(
    const Value& operand) const {
  const auto length = old(operand).static_shape();
  if (!length || length->size() != 1 || length->front() > analysis::kMostTrackedElements ||
      !parts_of(operand).empty())
    throw Refusal(fmt::format("the length of '{}' is not known", operand.name));
  const Entries unknown(length->front());
  return {facts_.of(operand).contents.value_or(unknown), old(operand).contents.value_or(unknown)};
}

void SizeFollower::set_entries(Step& step, std::size_t operand, const Entries& entries,
                               const Value* source) {
  if (entries == entries_of(step.input(operand)).first) return;
  replace_node(
      step,
      [&](Edit& edit) {
        ir::Values inputs = step.node->inputs;
        inputs[operand] = &with_entries(*inputs[operand], entries, edit);
        return edit.add_variant(*step.node, std::move(inputs)).outputs;
      },
      source);
}

}  // namespace regraft::engine
