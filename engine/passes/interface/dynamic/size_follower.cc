#include "engine/passes/interface/dynamic/size_follower.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "engine/edit/size_builder.h"
#include "engine/passes/interface/dynamic/size_fixes.h"
#include "graph/ops/vendor_op.h"

namespace regraft::engine {
namespace {

using analysis::Fact;
using ir::Dim;
using ir::Node;
using ir::Value;

/// A refusal that names its node already.
struct Stuck : Refusal {
  using Refusal::Refusal;
};

bool has_known_contents(const Fact& fact) {
  return fact.contents && std::ranges::count(*fact.contents, Dim()) == 0;
}

FreeParts parts_on(std::size_t axis, FreeParts parts) {
  std::erase_if(parts, [&](const FreePart& part) { return part.axis != axis; });
  return parts;
}

std::set<std::size_t> axes_of(const FreeParts& parts) {
  std::set<std::size_t> axes;
  for (const FreePart& part : parts) axes.insert(part.axis);
  return axes;
}

}  // namespace

SizeFollower::SizeFollower(Editor& editor, const Author& author, Dim size, bool is_batch)
    : editor_(editor),
      author_(author),
      facts_(editor.facts()),
      dims_(facts_.dims()),
      size_(size),
      is_batch_(is_batch) {
  // A fix must not make use of what a later node was known to hold.
  ir::for_each_node(editor.model().main_graph(), [&](const Node& node) {
    for (const Value* output : node.outputs) {
      if (!output) continue;
      unvisited_.emplace(output, facts_.of(*output));
      facts_.assume(*output, {});
    }
  });
}

void SizeFollower::start_at(const Value& input, std::size_t axis) {
  Trace trace{old(input), parts_of(input)};
  trace.parts.push_back({axis, old_shape(input)[axis], size_});
  settle(input, std::move(trace));
}

void SizeFollower::follow() {
  const ir::Graph& graph = editor_.model().main_graph();
  follow(graph);
  for (const Value* output : is_batch_ ? graph.results->inputs : ir::Values()) {
    if (holds_size(output))
      throw Refusal(fmt::format("output '{}' is computed from its size", output->name));
    if (!parts_of(*output).empty() && parts_of(*output)[0].outer != 1)
      throw Refusal(fmt::format("output '{}' would interleave its entries", output->name));
  }
}

void SizeFollower::follow(const ir::Graph& graph) {
  std::vector<const Node*> nodes;
  for (const Node& node : graph) nodes.push_back(&node);
  for (const Node* node : nodes) {
    if (!node->graph) continue;
    Step step{node};
    for (const Value* output : node->outputs)
      step.outputs.push_back({output ? unvisited_.at(output) : Fact()});
    const std::string name = ir::describe(*node);
    try {
      follow(step);
      for (std::size_t i = 0; i < step.outputs.size(); ++i) {
        if (step.node->output(i)) settle(*step.node->output(i), std::move(step.outputs[i]));
      }
    } catch (const Stuck&) {
      throw;
    } catch (const Refusal& problem) {
      throw Stuck(fmt::format("at {}, {}", name, problem.what()));
    }
  }
}

void SizeFollower::follow(Step& step) {
  const Node& node = *step.node;
  bool depends = false;
  ir::for_each_dependency(node, [&](const Value& value) { depends |= traces_.contains(&value); });
  if (!depends) return ir::for_each_subgraph(node, [&](const ir::Graph& inner) { follow(inner); });
  if (node.op->function)
    throw Refusal("it goes into a function; --enable inline-functions in an earlier run");
  if (node.is_opaque() && !ops::vendor_op(node)) throw Refusal("nothing is known of that op");
  if (computes_sizes(step) || follow_shape_operand(step)) return;
  if (is_batch_) restore_sizes(step);
  if (step.node->is("If")) return follow_if(step);
  if (step.node->is("Loop")) return follow_loop(step);
  if (step.node->has_subgraphs()) throw Refusal("it cannot be followed through that op");
  if (!follow_gather(step)) follow_axes(step);
}

/// Whether the node only does arithmetic on sizes, which inference follows.
bool SizeFollower::computes_sizes(Step& step) {
  const Node& node = *step.node;
  if (node.has_subgraphs() || node.outputs.size() != 1 || !node.output(0)) return false;
  if (reads_free_part(step) && !ops::has(node, ops::kReadsShape)) return false;
  facts_.infer_draft(node, *node.graph);
  const Fact inferred = facts_.of(*node.output(0));
  facts_.assume(*node.output(0), {});
  Trace& result = step.outputs[0];
  if (!has_known_contents(inferred) || inferred.type != result.old.type) return false;
  result.holds_size = inferred.contents != result.old.contents;
  if (result.holds_size) facts_.assume(*node.output(0), inferred);
  return true;
}

/// Each entry of a batch has to see the size that it saw alone.
void SizeFollower::restore_sizes(Step& step) {
  if (!reads_size(step)) return;
  replace_node(step, [&](Edit& edit) {
    ir::Values inputs = step.node->inputs;
    for (const Value*& input : inputs) {
      if (!holds_size(input)) continue;
      const Fact& was = old(*input);
      if (const ir::TensorRef tensor = was.tensor()) {
        input = &edit.add_constant(tensor);
      } else if (has_known_contents(was) && was.rank() <= 1) {
        input = &compute_sizes(*was.contents, was.rank() == 1, was.type.dtype,
                               edit.changes().size_sources, edit);
      } else {
        throw Refusal(fmt::format("what '{}' held is not known", input->name));
      }
    }
    return edit.add_variant(*step.node, std::move(inputs)).outputs;
  });
}

void SizeFollower::follow_axes(Step& step) {
  struct Stretch {
    FreePart part;
    Dim size;
    bool broadcasts;
  };
  std::map<std::pair<std::size_t, std::size_t>, Stretch> stretches;  // By input and axis.
  for (std::size_t input = 0; input < step.node->inputs.size(); ++input) {
    if (!step.node->input(input)) continue;
    const Value& value = step.input(input);
    for (const std::size_t axis : axes_of(parts_of(value))) {
      const AxisRole role =
          step.node->is_opaque() || facts_.check(*step.node).empty()
              ? ops::role_of_axis({{*step.node, facts_}, input, axis, old_shape(value)[axis]})
              : AxisRole();
      if (role.kind == AxisRole::Kind::Ignored) continue;
      if (role.kind == AxisRole::Kind::Fixed) {
        throw Refusal(
            fmt::format("axis {} of '{}' cannot be proved to take another size", axis, value.name));
      }
      if (is_batch_ && role.kind != AxisRole::Kind::Apart)
        throw Refusal("the entries of the batch would act on each other");
      for (const AxisRole::Partner& partner : role.partners) {
        if (!must_fix(step, input, axis, role, partner)) continue;
        stretches.insert(
            {{partner.input, partner.axis},
             {parts_on(axis, parts_of(value))[0], shape(value)[axis], partner.broadcasts}});
      }
      pass_on(step, input, axis, role);
    }
  }
  if (!stretches.empty()) {
    replace_node(step, [&](Edit& edit) {
      ir::Values inputs = step.node->inputs;
      for (const auto& [place, stretch] : stretches) {
        const auto [input, axis] = place;
        const Value*& operand = inputs[input];
        if (is_batch_ && stretch.part.was == 1 && stretch.part.outer == 1) {
          operand = &repeated(*operand, axis, size_, edit);
          continue;
        }
        operand = &first_entry(*operand, axis, edit);
        if (!stretch.broadcasts) operand = &repeated(*operand, axis, stretch.size, edit);
      }
      return edit.add_variant(*step.node, std::move(inputs)).outputs;
    });
  }
  if (!is_batch_) take_inferred_sizes(step);
}

/// Gives the results the free parts of one axis. The size of one that is resized is left unknown.
void SizeFollower::pass_on(Step& step, std::size_t input, std::size_t axis, const AxisRole& role) {
  const Value& value = step.input(input);
  for (std::size_t i = 0; i < step.outputs.size(); ++i) {
    Trace& output = step.outputs[i];
    const std::size_t result = role.result(i);
    if (!step.node->output(i) || result == AxisRole::kNowhere) continue;
    if (result >= old_shape(output).size())
      throw Refusal("its result has another rank than it should");
    if (!parts_on(result, output.parts).empty()) continue;
    if (role.kind == AxisRole::Kind::Resized) {
      output.parts.push_back({result, old_shape(output)[result], Dim()});
      continue;
    }
    // Inference may not have known that they are the same.
    (*output.old.type.shape)[result] = old_shape(value)[axis];
    for (FreePart part : parts_on(axis, parts_of(value))) {
      part.axis = result;
      output.parts.push_back(part);
    }
  }
}

/// Whether the partner of a free axis has the old size in it. Throws unless that can be fixed.
bool SizeFollower::must_fix(const Step& step, std::size_t input, std::size_t axis,
                            const AxisRole& role, const AxisRole::Partner& partner) {
  const Value& value = step.input(input);
  const Value& other = step.input(partner.input);
  if (partner.axis >= shape(other).size())
    throw Refusal("an input has another rank than it should");
  const FreeParts parts = parts_on(axis, parts_of(value));
  const FreeParts others = parts_on(partner.axis, parts_of(other));
  const Dim was = old_shape(value)[axis];
  const Dim other_was = old_shape(other)[partner.axis];
  const bool is_as_long = shape(other)[partner.axis] == shape(value)[axis];
  if (!others.empty()) {
    // Two sizes that were the same, and both follow the new one, are for the runtime to compare.
    if (is_batch_ ? is_as_long && others[0].outer == parts[0].outer
                  : dims_.equal(was, other_was) != false)
      return false;
  } else if (is_as_long || (partner.broadcasts && other_was == 1)) {
    return false;
  } else if (role.kind == AxisRole::Kind::Apart && other_was == was &&
             (!is_batch_ || parts_of(other).empty())) {
    const bool serves_each_entry = is_batch_ && parts[0].was == 1 && parts[0].outer == 1;
    if (serves_each_entry || is_uniform(other, partner.axis, facts_)) return true;
  }
  throw Refusal(fmt::format("axis {} of '{}' has to match axis {} of '{}', which is {}", axis,
                            value.name, partner.axis, other.name,
                            facts_.to_string(facts_.of(other).type)));
}

/// For what is no batch: a node that resizes an axis, or reads the size, is taken at its word.
void SizeFollower::take_inferred_sizes(Step& step) {
  facts_.infer_draft(*step.node, *step.node->graph);
  for (std::size_t i = 0; i < step.outputs.size(); ++i) {
    const Value* value = step.node->output(i);
    if (!value) continue;
    Trace& output = step.outputs[i];
    const std::optional<ir::Shape>& inferred = facts_.of(*value).type.shape;
    if (output.parts.empty() && !reads_size(step)) {
      // It has used up the free axis, so the elements that were known may now be others.
      output.holds_size = output.old.contents.has_value();
      continue;
    }
    if (!inferred || inferred->size() != old_shape(output).size())
      throw Refusal("the rank of its result is not known");
    for (std::size_t axis = 0; reads_size(step) && axis < inferred->size(); ++axis) {
      if ((*inferred)[axis] != old_shape(output)[axis] && (*inferred)[axis].is_symbol() &&
          parts_on(axis, output.parts).empty())
        output.parts.push_back({axis, old_shape(output)[axis], Dim()});
    }
    for (FreePart& part : output.parts) {
      if (part.now.is_known()) continue;
      const Dim size = (*inferred)[part.axis];
      part.now = size.is_symbol() ? size : dims_.fresh(analysis::Dims::Origin::Inner);
      part.source = value;
    }
    output.holds_size = output.parts.empty();
  }
}

void SizeFollower::follow_if(Step& step) {
  if (reads_free_part(step)) throw Refusal("its condition has that dimension");
  bool is_first = true;
  ir::for_each_subgraph(*step.node, [&](const ir::Graph& branch) {
    follow(branch);
    for (std::size_t i = 0; i < std::min(step.outputs.size(), branch.results->inputs.size()); ++i) {
      const Value& result = *branch.results->inputs[i];
      if (holds_size(&result)) throw Refusal("a branch returns the size");
      if (!is_first && step.outputs[i].parts != parts_of(result))
        throw Refusal("its branches do not have it in the same place");
      step.outputs[i].parts = parts_of(result);
      for (FreePart& part : step.outputs[i].parts) part.source = step.node->output(i);
    }
    is_first = false;
  });
}

/// What is carried has to come back with the dimension where it was.
void SizeFollower::follow_loop(Step& step) {
  const Node& node = *step.node;
  const ir::Attribute* attribute = node.attribute("body");
  const ir::Graph* body = attribute ? attribute->single<const ir::Graph*>() : nullptr;
  if (!body || node.inputs.size() < 2 || body->inputs.size() != node.inputs.size() ||
      body->results->inputs.size() != node.outputs.size() + 1 ||
      node.outputs.size() + 2 < node.inputs.size())
    throw Refusal("its body does not fit it");
  if (reads_size(step)) throw Refusal("it reads the size");
  for (std::size_t i = 0; i < node.inputs.size(); ++i) {
    if (!node.inputs[i] || parts_of(step.input(i)).empty()) continue;
    if (i < 2) throw Refusal("its count or its condition has that dimension");
    settle(*body->inputs[i].value, {old(*body->inputs[i].value), parts_of(step.input(i))});
  }
  follow(*body);
  for (std::size_t i = 0; i < body->results->inputs.size(); ++i) {
    const Value& result = *body->results->inputs[i];
    const bool is_carried = i + 1 < body->inputs.size();
    FreeParts parts = parts_of(result);
    if (holds_size(&result) || (is_carried && parts != parts_of(*body->inputs[i + 1].value)))
      throw Refusal(
          fmt::format("'{}' would change its shape from one round to the next", result.name));
    for (FreePart& part : parts) {
      part.axis += is_carried ? 0 : 1;
      part.source = node.output(i - 1);
    }
    if (i > 0) step.outputs[i - 1].parts = std::move(parts);
  }
}

/// Gives a value its facts in the freed model.
void SizeFollower::settle(const Value& value, Trace trace) {
  if (!trace.parts.empty()) {
    const ir::Shape& was = old_shape(trace);
    if (is_batch_ && trace.parts.size() > 1)
      throw Refusal(fmt::format("'{}' would have the batch twice", value.name));
    const bool has_axes = *axes_of(trace.parts).rbegin() < was.size();
    const ir::Shape now = has_axes ? freed_shape(was, trace.parts, dims_) : ir::Shape{Dim()};
    if (std::ranges::count(now, Dim()) > 0)
      throw Refusal(fmt::format("the shape of '{}' is not known well enough", value.name));
    facts_.assume(value, {.type = ir::Type::tensor(trace.old.type.dtype, now)});
    for (const FreePart& part : trace.parts) {
      if (!value.graph->owner) first_with_size_.try_emplace(was[part.axis], &value, part.axis);
    }
  } else if (!trace.holds_size) {
    return facts_.assume(value, std::move(trace.old));
  }
  traces_.insert_or_assign(&value, std::move(trace));
}

void SizeFollower::replace_node(Step& step, absl::FunctionRef<ir::Values(Edit&)> build,
                                const Value* source) {
  const Node* successor = nullptr;
  const EditResult result = editor_.apply(author_, *step.node, [&](Edit& edit) {
    for (const Value* input : step.node->inputs) {
      if (!input) continue;
      edit.offer_sizes_of(*input);
      for (const FreePart& part : parts_of(*input)) {
        if (part.source && part.source->graph) edit.offer_sizes_of(*part.source);
      }
    }
    if (source) edit.offer_sizes_of(*source);
    const ir::Values outputs = build(edit);
    edit.replace_outputs(*step.node, outputs);
    successor = (*std::ranges::find_if(outputs, std::identity()))->producer;
  });
  if (!result) throw Refusal("it cannot be fixed: " + *result.refusal);
  step.node = successor;
  for (const Value* output : successor->outputs) {
    if (output) facts_.assume(*output, {});
  }
}

const FreeParts& SizeFollower::parts_of(const Value& value) const {
  static const FreeParts kNone;
  const auto trace = traces_.find(&value);
  return trace == traces_.end() ? kNone : trace->second.parts;
}

const Fact& SizeFollower::old(const Value& value) const {
  const auto trace = traces_.find(&value);
  return trace == traces_.end() ? facts_.of(value) : trace->second.old;
}

const ir::Shape& SizeFollower::old_shape(const Value& value) const {
  if (old(value).type.shape) return *old(value).type.shape;
  throw Refusal(fmt::format("the rank of '{}' is not known", value.name));
}

const ir::Shape& SizeFollower::old_shape(const Trace& trace) {
  if (trace.old.type.shape) return *trace.old.type.shape;
  throw Refusal("the rank of its result is not known");
}

bool SizeFollower::holds_size(const Value* value) const {
  const auto trace = traces_.find(value);
  return trace != traces_.end() && trace->second.holds_size;
}

bool SizeFollower::reads_size(const Step& step) const {
  return std::ranges::any_of(step.node->inputs,
                             [&](const Value* input) { return holds_size(input); });
}

bool SizeFollower::reads_free_part(const Step& step) const {
  return std::ranges::any_of(
      step.node->inputs, [&](const Value* input) { return input && !parts_of(*input).empty(); });
}

}  // namespace regraft::engine
