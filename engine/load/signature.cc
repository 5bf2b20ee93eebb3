#include "engine/load/signature.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "graph/ir/graph.h"
#include "graph/ir/schema_table.h"
#include "graph/values/convert.h"
#include "matcher/compile/constant_value.h"
#include "matcher/syntax/parser.h"

namespace regraft::engine {
namespace {

using ir::AttributeType;
using matcher::Expr;
using matcher::StaticType;
using Arity = ir::Schema::Arity;

constexpr auto kAttributeTypes = std::to_array<std::pair<AttributeType, StaticType>>({
    {AttributeType::Int, matcher::kNumber},
    {AttributeType::Float, matcher::kNumber},
    {AttributeType::String, matcher::kString},
    {AttributeType::Ints, matcher::kNumber.list()},
    {AttributeType::Floats, matcher::kNumber.list()},
    {AttributeType::Strings, matcher::kString.list()},
    {AttributeType::Tensor, matcher::kTensor},
    {AttributeType::Graph, matcher::kAny},
});

class SignatureReader {
 public:
  explicit SignatureReader(matcher::Diagnostics& diagnostics) : diagnostics_(diagnostics) {}

  WrittenSignature read(const matcher::Statement& line) && {
    ir::Signature& signature = written_.signature;
    const Expr& call = line.value;
    signature.domain = ir::canonical_domain(call.domain.value_or(""));
    signature.type = call.name;
    if (!ir::Schema::history(signature.domain, call.name).empty() ||
        (signature.domain.empty() && ir::opcode_of(call.name) != 0)) {
      diagnostics_.error(
          call.name_span,
          fmt::format("ONNX defines {0}; give yours a domain, as in com.example.{0}", call.name));
    }
    for (const Expr& argument : call.operands) {
      if (argument.kind == Expr::Kind::Keyword) {
        add_attribute(argument);
      } else if (argument.kind == Expr::Kind::DoubleStar && argument.operands[0].is_wildcard()) {
        signature.takes_other_attributes = true;
      } else if (!signature.attributes.empty()) {
        diagnostics_.error(argument.span, "inputs must come before attributes");
      } else if (const Expr* name = add_port(argument, signature.inputs)) {
        const bool is_run = signature.inputs.back().arity == Arity::Variadic;
        add_parameter(*name, is_run ? matcher::kTensor.list() : matcher::kTensor);
      }
    }
    for (const Expr& target : line.targets) {
      const Expr* name = add_port(target, signature.outputs);
      if (name && std::ranges::count(written_.outputs, name->name, &Expr::name) > 0)
        report_repeated(*name);
      if (name) written_.outputs.push_back(*name);
    }
    return std::move(written_);
  }

 private:
  void report_repeated(const Expr& name) const {
    diagnostics_.error(name.span, fmt::format("'{}' is declared twice", name.name));
  }

  void add_parameter(const Expr& name, StaticType type) {
    const auto is_it = [&](const auto& earlier) { return earlier.name.name == name.name; };
    if (std::ranges::any_of(written_.parameters, is_it)) report_repeated(name);
    written_.parameters.push_back({name, type});
  }

  /// Returns its name, or null after a mistake.
  const Expr* add_port(const Expr& port, std::vector<ir::Signature::Port>& ports) const {
    Arity arity = Arity::Single;
    if (port.kind == Expr::Kind::Optional) arity = Arity::Optional;
    if (port.kind == Expr::Kind::Star) arity = Arity::Variadic;
    const Expr& name = arity == Arity::Single ? port : port.operands[0];
    if (name.kind != Expr::Kind::Name || name.is_wildcard()) {
      diagnostics_.error(port.span, "expected a name: 'x', 'x?' if it may be absent, or '*xs'");
    } else if (!ports.empty() && ports.back().arity == Arity::Variadic) {
      diagnostics_.error(port.span, fmt::format("'*{}' must be the last", ports.back().name));
    } else {
      ports.push_back({name.name, arity});
      return &name;
    }
    return nullptr;
  }

  void add_attribute(const Expr& keyword) {
    const Expr& value = keyword.operands[0];
    const bool may_be_absent = value.kind == Expr::Kind::Optional;
    const std::string_view word = (may_be_absent ? value.operands[0] : value).span.text();
    ir::Signature::Attribute attribute{.name = keyword.name};
    const auto* type = std::ranges::find(kAttributeTypes, word, [](const auto& each) {
      return ir::attribute_type_name(each.first);
    });
    if (type != kAttributeTypes.end()) {
      attribute.is_required = !may_be_absent;
    } else if (const std::optional<matcher::Datum> constant = matcher::constant_value(value)) {
      attribute.default_value = analysis::to_attribute(keyword.name, *constant, std::nullopt);
    }
    if (attribute.default_value) {
      type = std::ranges::find(kAttributeTypes, attribute.default_value->type,
                               [](const auto& each) { return each.first; });
    }
    if (type == kAttributeTypes.end()) {
      return diagnostics_.error(
          value.span,
          "expected a default, or a type: int, float, string, ints, floats, strings, tensor or "
          "graph, with '?' if the attribute may be absent");
    }
    attribute.type = type->first;
    written_.signature.attributes.push_back(std::move(attribute));
    add_parameter({.kind = Expr::Kind::Name, .span = keyword.name_span, .name = keyword.name},
                  type->second);
  }

  matcher::Diagnostics& diagnostics_;
  WrittenSignature written_;
};

}  // namespace

std::optional<WrittenSignature> read_signature(const matcher::Span& text,
                                               matcher::Diagnostics& diagnostics) {
  const std::size_t errors_before = diagnostics.error_count();
  const auto lines = parse_statements(text, diagnostics);
  if (!lines) return std::nullopt;
  const Expr& call = lines->front().value;
  if (lines->size() != 1 || !call.is_op_call() || call.is_optional_call) {
    diagnostics.error(text,
                      "expected an op with its inputs and attributes, such as "
                      "'com.acme.Leaky(x, slope=0.5)'");
    return std::nullopt;
  }
  WrittenSignature written = SignatureReader(diagnostics).read(lines->front());
  if (diagnostics.error_count() > errors_before) return std::nullopt;
  return written;
}

}  // namespace regraft::engine
