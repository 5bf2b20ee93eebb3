#include "matcher/builtins/chain.h"

#include <algorithm>

#include "graph/ops/operands.h"
#include "matcher/builtins/operators.h"

namespace regraft::matcher {
namespace {

bool has_attributes_of(const ir::Node& node, const ir::Node& other, analysis::Facts& facts) {
  return std::ranges::all_of(other.attributes, [&](const ir::Attribute& attribute) {
    return equal(ops::read_operand(node, attribute.name, facts).value_or(Unknown()),
                 ops::read_operand(other, attribute.name, facts).value_or(Unknown()),
                 facts) == true;
  });
}

/// An optional input changes what a node does, and one more of a variadic input does not.
bool have_like_inputs(const ir::Node& a, const ir::Node& b) {
  const ir::Schema& schema = *a.op->schema;
  const auto is_there = [](const ir::Value* input) { return input != nullptr; };
  return schema.max_inputs() > schema.declared_inputs() ||
         std::ranges::equal(a.inputs, b.inputs, {}, is_there, is_there);
}

bool is_link(const ir::Value& value, analysis::Facts& facts) {
  if (!value.producer || value.uses.size() != 1) return false;
  const ir::Node& maker = *value.producer;
  const ir::Node& reader = *value.uses[0].node;
  return maker.op == reader.op && maker.graph == reader.graph && maker.outputs.size() == 1 &&
         !maker.is_opaque() && !reader.is_opaque() && have_like_inputs(maker, reader) &&
         has_attributes_of(maker, reader, facts) && has_attributes_of(reader, maker, facts);
}

}  // namespace

Datum chain_inputs(const ir::Value& end, analysis::Facts& facts) {
  if (!end.producer || is_link(end, facts)) return Unknown();
  Datum::List inputs;
  std::vector<const ir::Value*> pending(end.producer->inputs.rbegin(), end.producer->inputs.rend());
  while (!pending.empty()) {
    const ir::Value* input = pending.back();
    pending.pop_back();
    if (input && is_link(*input, facts)) {
      const ir::Values& earlier = input->producer->inputs;
      pending.insert(pending.end(), earlier.rbegin(), earlier.rend());
    } else {
      inputs.emplace_back(input);
    }
  }
  return inputs;
}

}  // namespace regraft::matcher
