#include "engine/driver/functions.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "engine/declared/common_function.h"
#include "engine/declared/meaning.h"
#include "engine/declared/op_declaration.h"
#include "engine/driver/driver.h"

namespace regraft::engine {
namespace {

/// For a model that imports none.
constexpr std::int64_t kUsualOpset = 21;
constexpr std::int64_t kFunctionsSince = 8, kIntegerConstantsSince = 9;

/// Nothing if the opset lacks one of its ops, or gives one another meaning.
std::optional<ir::Model> written_at(std::int64_t opset, const ir::Node& node,
                                    analysis::Facts& facts) try {
  Meaning meaning(node, facts, opset);
  if (meaning.is_outdated()) return std::nullopt;
  return std::move(meaning).finish();
} catch (const Refusal&) {
  return std::nullopt;
}

ir::Model converted_to(std::int64_t opset, const ir::Node& node, analysis::Facts& facts) {
  ir::Model model = Meaning(node, facts, ir::Schema::newest_opset("")).finish();
  const Target none{.precompiled = OpDeclaration::of(*node.op->declared).precompiled};
  RewriteOptions options{.detailed_audit = false};
  options.opset = opset;
  try {
    run_target(model, none, options);
  } catch (const Error& error) {
    throw Refusal(fmt::format("at opset {}, {}", opset, error.diagnostics().front().message));
  }
  return model;
}

WrittenCall write_call(const ir::Node& node, analysis::Facts& facts) try {
  WrittenCall call{&node, node.attributes, meaning_as_function(node, facts)};
  for (const ir::Signature::Attribute& formal : node.op->declared->signature.attributes) {
    if (formal.default_value && !node.attribute(formal.name))
      call.attributes.push_back(*formal.default_value);
  }
  return call;
} catch (const Refusal& refusal) {
  throw Error({locate(
      OpDeclaration::of(*node.op->declared).text,
      fmt::format("no function can be written for {}: {}", ir::describe(node), refusal.what()))});
}

/// Runtimes differ on overloads, and some take one for another. So where one function cannot serve
/// all the calls, the others get other names.
std::vector<Edit::NewFunction> functions_for(const std::vector<WrittenCall>& calls,
                                             Editor& editor) {
  const ir::Op& op = *calls.front().node->op;
  const std::optional<ir::FunctionBody> common = common_function(calls);
  ir::Names names;
  for (const ir::Function& function : editor.model().functions()) {
    if (function.domain == op.domain) names.add(function.name);
  }
  for (const auto& [name, declared] : *editor.model().declared_ops()) {
    if (name.first == op.domain && name.second != op.type) names.add(name.second);
  }
  std::vector<Edit::NewFunction> functions;
  std::map<std::string, std::size_t> places;
  for (const WrittenCall& call : calls) {
    const auto [place, is_new] =
        places.try_emplace(common ? "" : call.body.encoded("", ""), functions.size());
    if (is_new) functions.push_back({op.domain, names.fresh(op.type), common.value_or(call.body)});
    functions[place->second].calls.emplace_back(call.node, call.attributes);
  }
  if (functions.size() > 1) {
    editor.warn(locate(
        OpDeclaration::of(*op.declared).text,
        fmt::format("no one function fits all nodes of {}, so some are renamed, to "
                    "{}{}",
                    op.full_name(), functions[1].name, functions.size() > 2 ? " and so on" : ""),
        Severity::Warning));
  }
  return functions;
}

void emit_functions(Editor& editor, const Author& author) {
  const ir::Model& model = editor.model();
  std::map<std::string, std::vector<WrittenCall>> calls;
  model.for_each_node([&](const ir::Node& node) {
    if (node.op->declared && node.op->declared->emits_function && !node.op->function)
      calls[node.op->full_name()].push_back(write_call(node, editor.facts()));
  });
  if (calls.empty()) return;
  editor.change_interface(author, model.main_graph(), [&](InterfaceEdit& edit) {
    if (model.ir_version < kFunctionsSince) edit.change_ir_version(kFunctionsSince);
    for (const auto& [name, of_op] : calls) {
      for (Edit::NewFunction& function : functions_for(of_op, editor))
        edit.add_function(std::move(function));
    }
  });
}

}  // namespace

ir::FunctionBody meaning_as_function(const ir::Node& node, analysis::Facts& facts) try {
  if (node.depends_on_caller()) throw Refusal("it depends on its function's caller");
  if (const std::string misfit = node.op->declared->misfit(node); !misfit.empty())
    throw Refusal(misfit);
  const std::int64_t own = facts.model().opset("");
  const std::int64_t opset = own == 0 ? kUsualOpset : own;
  std::optional<ir::Model> model = written_at(opset, node, facts);
  if (!model) model = converted_to(opset, node, facts);
  const auto is_integral = [](const ir::Value* value) {
    return value->initializer && !ir::is_float(value->initializer->dtype);
  };
  if (opset < kIntegerConstantsSince &&
      std::ranges::any_of(model->main_graph().initializers, is_integral))
    throw Refusal(fmt::format("a Constant holds only floats at opset {}; add --opset", opset));
  return ir::FunctionBody::of(model->main_graph(), opset);
} catch (const Refusal& refusal) {
  if (!node.graph || !node.graph->function) throw;
  throw Refusal(fmt::format("{}; add --enable inline-functions", refusal.what()));
}

std::optional<Stage> function_stage(const Target& target) {
  if (!target.declared_ops) return std::nullopt;
  for (const auto& [name, op] : *target.declared_ops) {
    if (!op->emits_function) continue;
    const Author author{"emit-functions", source_of(OpDeclaration::of(*op).text)};
    return Stage{"functions", {}, {{author, emit_functions, /*runs_once=*/true}}};
  }
  return std::nullopt;
}

}  // namespace regraft::engine
