#include "frontends/library/additions.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <set>

#include "engine/passes/surgery.h"
#include "frontends/library/views.h"

namespace regraft {
namespace {

engine::Pass pass_of(const CustomPass& custom) {
  const auto configure = [custom](const engine::Arguments& arguments) -> engine::RunPass {
    std::map<std::string, matcher::Datum> given;
    for (const std::string& key : custom.options) {
      if (const engine::Yaml yaml = arguments.written(key)) given[key] = engine::read_datum(yaml);
    }
    return [run = custom.run, given](engine::Editor& editor, const engine::Author& author) {
      Keywords options;
      for (const auto& [key, datum] : given) options[key] = *Views::of(datum, editor.facts());
      editor.walk_graphs([&](const ir::Graph& graph) {
        Views::lend<Graph>([&](Graph& handle) { run(handle, options); }, editor, author, graph);
      });
    };
  };
  std::vector<engine::Option> options;
  for (const std::string& key : custom.options) options.push_back({.name = key});
  return {.id = custom.id,
          .why = custom.why,
          .options = std::move(options),
          .configure = configure,
          .fidelity = custom.fidelity};
}

matcher::Builtin function_of(const CustomGuard& guard) {
  const auto call = [holds = guard.holds](matcher::Builtin::Arguments arguments,
                                          matcher::Context& context) -> matcher::View {
    const std::optional<Operand> operands =
        Views::of(to_datum(matcher::View(arguments)), context.facts);
    return operands ? holds(*operands->list()) : std::nullopt;
  };
  const std::vector<std::string_view> parameters(guard.arity, "_");
  return {.signature = fmt::format("{}({})", guard.name, fmt::join(parameters, ", ")),
          .parameters = std::vector(guard.arity, matcher::kAny),
          .result = matcher::kBool,
          .call = call};
}

}  // namespace

engine::Additions additions_of(const Extensions& extensions) {
  std::set<std::string> seen;
  const auto admit = [&](std::string_view kind, const std::string& name, const char* form,
                         bool has_function) {
    const std::string what = fmt::format("the {} '{}'", kind, name);
    if (!RE2::FullMatch(name, form))
      throw Error("", fmt::format("{} needs a name of the form {}", what, form));
    if (!has_function) throw Error("", what + " has no function");
    if (!seen.insert(what).second) throw Error("", what + " is given twice");
  };
  engine::Additions additions;
  for (const CustomPass& pass : extensions.passes) {
    admit("pass", pass.id, "[A-Za-z0-9_.-]+", pass.run != nullptr);
    additions.passes.push_back(pass_of(pass));
  }
  for (const CustomGuard& guard : extensions.guards) {
    admit("guard", guard.name, "[a-z][A-Za-z0-9_]*", guard.holds != nullptr);
    additions.functions[guard.name] = std::make_shared<matcher::Builtin>(function_of(guard));
  }
  return additions;
}

}  // namespace regraft
