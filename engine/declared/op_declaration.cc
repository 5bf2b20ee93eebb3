#include "engine/declared/op_declaration.h"

#include <algorithm>

#include "engine/declared/meaning.h"
#include "graph/ops/inference.h"
#include "graph/ops/operands.h"
#include "matcher/run/evaluate.h"

namespace regraft::engine {
namespace {

using matcher::Datum;

/// An attribute holds an element type as its number.
ir::DType stated_dtype(const Datum& datum) {
  const std::int64_t number = datum.integer().value_or(0);
  return number > 0 && number <= std::ssize(ir::all_dtypes()) ? static_cast<ir::DType>(number)
                                                              : ir::DType::Unknown;
}

std::optional<ir::Shape> stated_shape(const Datum& datum) {
  if (!datum.list() || std::ssize(*datum.list()) > ir::kHighestRank) return std::nullopt;
  ir::Shape shape;
  for (const Datum& item : *datum.list()) {
    const ir::Dim size = item.dim();
    shape.push_back(size.is_constant() && size.value() < 0 ? ir::Dim() : size);
  }
  return shape;
}

std::vector<ir::Type> stated_types(const matcher::Code& code, const matcher::Frame& frame,
                                   analysis::Facts& facts) {
  const std::vector<Datum> stated = matcher::run_body(code, frame, facts, /*builder=*/nullptr);
  std::vector<ir::Type> types;
  for (std::size_t i = 0; i < stated.size(); i += 2)
    types.push_back(ir::Type::tensor(stated_dtype(stated[i]), stated_shape(stated[i + 1])));
  return types;
}

}  // namespace

std::vector<ir::Type> OpDeclaration::infer(const ir::Node& node, analysis::Facts& facts,
                                           std::string& error) const try {
  if (std::string problem = misfit(node); !problem.empty()) {
    // A model may be for a later release of the runtime than a built-in file knows.
    if (!is_builtin) error = std::move(problem);
    return {};
  }
  if (!code) return {};
  if (!has_meaning) return stated_types(*code, bind(node, node.inputs, facts), facts);
  return Meaning(node, facts, ir::Schema::newest_opset("")).types();
} catch (const Invalid& invalid) {
  error = std::string("in its meaning, ") + invalid.what();
  return {};
} catch (const Refusal&) {  // The meaning needs what is not known.
  return {};
}

std::string OpDeclaration::name() const {
  return ir::Op{.domain = signature.domain, .type = signature.type}.full_name();
}

matcher::Frame OpDeclaration::bind(const ir::Node& node, const ir::Values& inputs,
                                   analysis::Facts& facts) const {
  matcher::Frame frame((*code)->slot_count);
  const auto* name = (*code)[(*code)->names].data();
  std::span<const ir::Value* const> left(inputs);
  for (const ir::Signature::Port& port : signature.inputs) {
    frame[(name++)->slot] = port.arity == ir::Schema::Arity::Variadic
                                ? Datum::list_of(left)
                                : Datum(left.empty() ? nullptr : left.front());
    left = left.subspan(std::min<std::size_t>(left.size(), 1));
  }
  for (const ir::Signature::Attribute& attribute : signature.attributes)
    frame[(name++)->slot] = ops::read_operand(node, attribute.name, facts);
  return frame;
}

}  // namespace regraft::engine
