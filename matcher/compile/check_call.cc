#include "matcher/compile/check_call.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <limits>
#include <set>

#include "graph/ops/operands.h"
#include "graph/support/text.h"

namespace regraft::matcher {
namespace {

using Kind = Expr::Kind;

struct OpVersion {
  std::string_view type;
  ir::Schema schema;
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
    if (const auto index =
            ops::slot_of(version.schema, ops::info_of(version.type), keyword->name).input)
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
      return ops::same_operand(ops::info_of(version.type), keyword->name, name);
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

/// The type of an operand that some version of the op has; nothing if none has it.
std::optional<StaticType> operand_type(std::span<const ir::Schema> history,
                                       std::string_view op_type, std::string_view name) {
  const ops::OpInfo& op = ops::info_of(op_type);
  std::optional<StaticType> type;
  for (const ir::Schema& schema : history) {
    const ops::Slot slot = ops::slot_of(schema, op, name);
    if (slot.attribute) return attribute_type({op, name}, schema.attribute(*slot.attribute)->type);
    if (slot.input) type = kAny;
  }
  return type;
}

/// Every keyword that some version of the op takes.
std::vector<std::string> operand_names(std::span<const ir::Schema> history) {
  std::vector<std::string> names;
  for (const ir::Schema& schema : history) {
    std::ranges::move(schema.attribute_names(), std::back_inserter(names));
    for (std::size_t i = 1; i < schema.declared_inputs(); ++i)
      names.emplace_back(schema.input(i).name);
  }
  return names;
}

/// False if some keyword belongs to none of the ops.
bool check_keywords(const Expr& call, const SortedArguments& arguments, std::span<const OpName> ops,
                    const Compilation& compilation) {
  bool are_known = true;
  for (const Expr* keyword : arguments.keywords) {
    std::vector<std::string> names;
    const auto has_it = [&](const OpName& op) {
      const std::vector<ir::Schema> history = ir::Schema::history(op.domain, op.type);
      if (operand_type(history, op.type, keyword->name)) return true;
      std::ranges::move(operand_names(history), std::back_inserter(names));
      return false;
    };
    if (std::ranges::any_of(ops, has_it)) continue;
    are_known = false;
    std::string advice = did_you_mean(keyword->name, names);
    if (advice.empty() && !names.empty()) {
      advice = fmt::format("; it takes {}", fmt::join(std::set(names.begin(), names.end()), ", "));
    }
    compilation.error(keyword->name_span,
                      fmt::format("{} has no attribute '{}'{}", call.name, keyword->name, advice));
  }
  return are_known;
}

}  // namespace

std::vector<OpName> resolve_ops(std::string_view domain, const Span& name,
                                const Definitions& definitions) {
  const OpName op{std::string(ir::canonical_domain(domain)), std::string(name.text())};
  const auto found = definitions.classes().find(op.type);
  if (domain.empty() && found != definitions.classes().end()) return found->second;
  if (ir::Schema::newest_opset(op.domain) == 0 || !ir::Schema::history(op.domain, op.type).empty())
    return {op};

  std::vector<std::string> known = ir::Schema::op_types(op.domain);
  for (const auto& [class_name, members] : definitions.classes()) known.push_back(class_name);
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
                   Side side, const Compilation& compilation) {
  const SortedArguments arguments = classify(call, compilation);
  std::vector<OpVersion> versions;
  for (const OpName& op : ops) {
    const std::vector<ir::Schema> history = ir::Schema::history(op.domain, op.type);
    if (history.empty()) return;  // A custom op may take anything.
    for (const ir::Schema& schema : history) versions.push_back({op.type, schema});
  }
  if (versions.empty()) return;
  const bool keywords_are_known = check_keywords(call, arguments, ops, compilation);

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

StaticType keyword_type(std::span<const OpName> ops, std::string_view keyword) {
  std::optional<StaticType> common;
  for (const OpName& op : ops) {
    const auto type = operand_type(ir::Schema::history(op.domain, op.type), op.type, keyword);
    if (type) common = common ? either(*common, *type) : type;
  }
  return common.value_or(kAny);
}

}  // namespace regraft::matcher
