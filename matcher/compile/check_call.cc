#include "matcher/compile/check_call.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <limits>
#include <set>

#include "graph/ops/operands.h"
#include "graph/support/text.h"
#include "graph/values/convert.h"
#include "matcher/compile/constant_value.h"

namespace regraft::matcher {
namespace {

using Kind = Expr::Kind;

struct OpVersion {
  std::string_view type;
  ir::Schema schema;
  const ops::OpInfo* info;
  const ir::DeclaredOp* declared = nullptr;
};

/// The shape of a call, apart from what its arguments are.
struct SortedArguments {
  std::size_t positional = 0;
  bool has_run = false;
  bool has_rest = false;
  std::vector<const Expr*> keywords;
};

SortedArguments classify(const Expr& call, const Compilation& compilation) {
  SortedArguments arguments;
  std::set<std::string_view> seen;
  for (const Expr& argument : call.operands) {
    if (argument.kind == Kind::Keyword) {
      if (!seen.insert(argument.name).second)
        compilation.error(argument.name_span, fmt::format("'{}' is given twice", argument.name));
      arguments.keywords.push_back(&argument);
    } else if (argument.kind == Kind::DoubleStar) {
      arguments.has_rest = true;
    } else if (arguments.has_rest || !arguments.keywords.empty()) {
      compilation.error(argument.span, "inputs must come before keywords");
    } else if (argument.kind == Kind::Star) {
      arguments.has_run = true;
    } else {
      ++arguments.positional;
    }
  }
  return arguments;
}

bool fits_inputs(const SortedArguments& arguments, const OpVersion& version) {
  std::set<std::size_t> by_keyword;
  for (const Expr* keyword : arguments.keywords) {
    if (const auto index = ops::slot_of(version.schema, *version.info, keyword->name).input)
      by_keyword.insert(*index);
  }
  if (arguments.positional > version.schema.max_inputs()) return false;
  if (!by_keyword.empty() && *by_keyword.begin() < arguments.positional) return false;
  for (std::size_t i = arguments.positional; i < version.schema.min_inputs() && !arguments.has_run;
       ++i) {
    if (!by_keyword.contains(i) && version.schema.input(i).arity != ir::Schema::Arity::Optional)
      return false;
  }
  return true;
}

std::string missing_attribute(const SortedArguments& arguments, const OpVersion& version) {
  for (const std::string& name : version.schema.attribute_names()) {
    const auto is_it = [&](const Expr* keyword) {
      return ops::same_operand(*version.info, keyword->name, name);
    };
    if (version.schema.attribute(name)->required && std::ranges::none_of(arguments.keywords, is_it))
      return name;
  }
  return {};
}

/// `Conv(X, W, B?)`
std::string signature(const OpVersion& version) {
  constexpr std::array<std::string_view, 3> kBefore{"", "", "*"}, kAfter{"", "?", ""};
  std::vector<std::string> inputs;
  for (std::size_t i = 0; i < version.schema.declared_inputs(); ++i) {
    const auto arity = static_cast<std::size_t>(version.schema.input(i).arity);
    inputs.push_back(
        fmt::format("{}{}{}", kBefore[arity], version.schema.input(i).name, kAfter[arity]));
  }
  return fmt::format("{}({})", version.type, fmt::join(inputs, ", "));
}

StaticType attribute_type(const ops::OperandInfo& operand, ir::AttributeType type) {
  using enum ir::AttributeType;
  switch (type) {
    case Int: return operand.has(ops::kDType) ? kDType : kNumber;
    case Float: return kNumber;
    case Ints:
    case Floats: return kNumber.list();
    case String: return kString;
    case Strings: return kString.list();
    default: return kAny;
  }
}

/// Empty for an op that neither ONNX defines nor a file declares.
std::vector<OpVersion> versions_of(const OpName& op, const Signatures* signatures) {
  if (const ir::DeclaredOp* declared = signatures ? signatures->find(op) : nullptr)
    return {{op.type, declared->schema(), &ops::info_of(""), declared}};
  std::vector<OpVersion> versions;
  for (const ir::Schema& schema : ir::Schema::history(op.domain, op.type))
    versions.push_back({op.type, schema, &ops::info_of(op.type)});
  return versions;
}

/// Of all these ops. Empty if one has none, since that may take anything.
std::vector<OpVersion> versions_of(std::span<const OpName> ops, const Signatures* signatures) {
  std::vector<OpVersion> all;
  for (const OpName& op : ops) {
    const std::vector<OpVersion> own = versions_of(op, signatures);
    if (own.empty()) return {};
    all.insert(all.end(), own.begin(), own.end());
  }
  return all;
}

std::vector<std::string> declared_types(std::string_view domain, const Signatures& signatures) {
  std::vector<std::string> types;
  for (const auto& [name, op] : *signatures.declared) {
    if (name.first == domain) types.push_back(name.second);
  }
  return types;
}

/// The type of an operand that some version of the op has; nothing if none has it.
std::optional<StaticType> operand_type(std::span<const OpVersion> versions, std::string_view name) {
  std::optional<StaticType> type;
  for (const OpVersion& version : versions) {
    const ops::Slot slot = ops::slot_of(version.schema, *version.info, name);
    if (slot.attribute)
      return attribute_type({*version.info, name}, version.schema.attribute(*slot.attribute)->type);
    if (slot.input) type = kAny;
  }
  return type;
}

/// Every keyword that some version of the op takes.
std::vector<std::string> operand_names(std::span<const OpVersion> versions) {
  std::vector<std::string> names;
  for (const OpVersion& version : versions) {
    std::ranges::move(version.schema.attribute_names(), std::back_inserter(names));
    for (std::size_t i = 1; i < version.schema.declared_inputs(); ++i)
      names.emplace_back(version.schema.input(i).name);
  }
  return names;
}

/// Static types do not tell a whole number from a fraction, and a late call has had none checked.
void check_literal(const Expr& keyword, const OpVersion& version, const Compilation& compilation) {
  const auto attribute = version.schema.attribute(keyword.name);
  const std::optional<Datum> value = constant_value(keyword.operands[0]);
  if (!attribute || attribute->type == ir::AttributeType::Tensor || !value || value->is_none() ||
      analysis::to_attribute(keyword.name, *value, attribute->type))
    return;
  compilation.error(keyword.operands[0].span,
                    fmt::format("'{}' of {} is of type {}, and cannot be this", keyword.name,
                                version.type, ir::attribute_type_name(attribute->type)));
}

/// False if some keyword belongs to none of the ops.
bool check_keywords(const Expr& call, const SortedArguments& arguments,
                    std::span<const OpVersion> versions, const Compilation& compilation) {
  bool are_known = true;
  for (const Expr* keyword : arguments.keywords) {
    if (versions.size() == 1 && versions[0].declared)
      check_literal(*keyword, versions[0], compilation);
    const auto takes_any = [](const OpVersion& version) {
      return version.declared && version.declared->signature.takes_other_attributes;
    };
    if (operand_type(versions, keyword->name) || std::ranges::any_of(versions, takes_any)) continue;
    are_known = false;
    const std::vector<std::string> names = operand_names(versions);
    std::string advice = did_you_mean(keyword->name, names);
    if (advice.empty() && !names.empty()) {
      advice = fmt::format("; it takes {}", fmt::join(std::set(names.begin(), names.end()), ", "));
    }
    compilation.error(keyword->name_span,
                      fmt::format("{} has no attribute '{}'{}", call.name, keyword->name, advice));
  }
  return are_known;
}

void check_against(std::vector<OpVersion> versions, const Expr& call, std::size_t output_count,
                   Side side, const Compilation& compilation) {
  const SortedArguments arguments = classify(call, compilation);
  if (versions.empty()) return;
  const bool keywords_are_known = check_keywords(call, arguments, versions, compilation);

  const OpVersion newest = versions.front();
  if (std::ranges::none_of(
          versions, [&](const OpVersion& v) { return output_count <= v.schema.max_outputs(); })) {
    compilation.error(call.name_span,
                      fmt::format("{} has at most {}, not {}", call.name,
                                  counted(newest.schema.max_outputs(), "output"), output_count));
  }
  if (!keywords_are_known) return;
  std::erase_if(versions,
                [&](const OpVersion& version) { return !fits_inputs(arguments, version); });
  if (versions.empty()) {
    return compilation.error(
        call.span, fmt::format("wrong number of inputs: {} is given {}, but it is {}", call.name,
                               counted(arguments.positional, "input"), signature(newest)));
  }
  const auto is_complete = [&](const OpVersion& version) {
    return missing_attribute(arguments, version).empty();
  };
  if (arguments.has_rest || std::ranges::any_of(versions, is_complete)) return;
  const std::string missing = missing_attribute(arguments, versions.front());
  if (side == Side::Rewrite)
    return compilation.error(call.span, fmt::format("{} needs '{}'", call.name, missing));
  compilation.warning(
      call.span, fmt::format("every {0} has '{1}', so this never matches one; add {1}=_ or **_",
                             call.name, missing));
}

/// A built-in file declares all the ops of its domain, but a later release may have more. A user
/// may declare only some.
void report_undeclared(const OpCall& call, const Signatures& signatures, Diagnostics& diagnostics) {
  const OpName& op = call.ops.front();
  const std::string advice = did_you_mean(op.type, declared_types(op.domain, signatures));
  const bool is_complete = std::ranges::any_of(*signatures.declared, [&](const auto& entry) {
    return entry.first.first == op.domain && entry.second->is_builtin;
  });
  if (advice.empty() && !is_complete) return;
  const bool is_error = is_complete && !advice.empty() && call.side == Side::Rewrite;
  diagnostics.add(
      locate(call.expr.name_span,
             fmt::format("{} has no declared op '{}'{} If the name is right, add the op "
                         "to 'declare'",
                         op.domain, op.type, advice.empty() ? "." : advice),
             is_error ? Severity::Error : Severity::Warning));
}

}  // namespace

std::vector<OpName> resolve_ops(std::string_view domain, const Span& name,
                                const Definitions& definitions) {
  const OpName op{std::string(ir::canonical_domain(domain)), std::string(name.text())};
  const auto found = definitions.classes().find(op.type);
  if (domain.empty() && found != definitions.classes().end()) return found->second;
  const Signatures* signatures = definitions.signatures();
  if (ir::Schema::newest_opset(op.domain) == 0 || !versions_of(op, signatures).empty()) return {op};

  std::vector<std::string> known = ir::Schema::op_types(op.domain);
  for (const auto& [class_name, members] : definitions.classes()) known.push_back(class_name);
  if (signatures)
    std::ranges::move(declared_types(op.domain, *signatures), std::back_inserter(known));
  const std::string advice = did_you_mean(op.type, known);
  definitions.diagnostics().error(
      name, fmt::format(
                "unknown op '{}'{}", op.type,
                advice.empty()
                    ? fmt::format("; an op of another domain is written as com.example.{}", op.type)
                    : advice));
  return {};
}

void check_op_call(const Expr& call, std::span<const OpName> ops, std::size_t output_count,
                   Side side, const Scope& scope) {
  std::vector<OpVersion> versions = versions_of(ops, scope.definitions().signatures());
  if (versions.empty() && !ops.empty())
    scope.definitions().postpone({call, {ops.begin(), ops.end()}, output_count, side});
  if (side == Side::Rewrite && ops.size() == 1)
    scope.compilation().made_ops.emplace_back(ops.front(), call.name_span);
  check_against(std::move(versions), call, output_count, side, scope.compilation());
}

void check_late_call(const OpCall& call, const Signatures& signatures, Diagnostics& diagnostics) {
  std::vector<OpVersion> versions = versions_of(call.ops, &signatures);
  if (!versions.empty()) {
    check_against(std::move(versions), call.expr, call.output_count, call.side, {diagnostics});
  } else if (call.ops.size() == 1) {
    report_undeclared(call, signatures, diagnostics);
  }
}

StaticType keyword_type(std::span<const OpName> ops, std::string_view keyword,
                        const Definitions& definitions) {
  std::optional<StaticType> common;
  for (const OpName& op : ops) {
    const auto type = operand_type(versions_of(op, definitions.signatures()), keyword);
    if (type) common = common ? either(*common, *type) : type;
  }
  return common.value_or(kAny);
}

}  // namespace regraft::matcher
