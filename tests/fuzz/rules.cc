// Fuzzes the rule syntax: YAML, the parser and the checks. Any text gives an `Error` or rules, and
// those rules then run on their own examples, which exercises the matcher and the guards.

#include <cstdint>

#include "engine/driver/driver.h"
#include "engine/load/rule_file.h"
#include "engine/load/supports.h"
#include "engine/load/target_file.h"
#include "graph/io/decode.h"
#include "graph/io/text_format.h"

namespace regraft::engine {
namespace {

using Text = std::shared_ptr<const matcher::SourceFile>;

void run_on_examples(const std::shared_ptr<const Rule>& rule) {
  const Target alone{.stages = {{.name = "fuzz", .rules = {rule}}}};
  for (const Example& example : rule->examples) {
    const std::string text =
        R"(<ir_version: 10, opset_import: ["" : 18]> example )" + std::string(example.given.text());
    ir::Model model = ir::decode_model(ir::parse_text_model(text, "given"), "given");
    run_target(model, alone, {.stop_after = 4, .detailed_audit = true});
  }
}

void try_target(const Text& source, const LoadContext& context) {
  const TargetFile file = read_target_file(source, builtin_passes(), context.diagnostics);
  context.parameters.set(file.fields["set"]);
  if (const auto definitions = read_definitions(file.fields, context))
    read_supports(file.fields["supports"], *definitions);
}

void try_rules(const Text& source) {
  static const matcher::Builtins builtins =
      matcher::standard_builtins([](const ir::Node&, analysis::Facts&) { return false; });
  Diagnostics diagnostics;
  Parameters parameters(diagnostics);
  const auto find_none = [&](const Span& reference) {
    diagnostics.error(reference, "there are no other files");
    return nullptr;
  };
  Declarations declarations(diagnostics);
  const LoadContext context{builtins, parameters, declarations, diagnostics, find_none};
  const std::optional<RuleFile> file = read_rule_file(source, context, /*may_be_target=*/true);
  if (!file) try_target(source, context);
  std::move(parameters).finish();
  declarations.finish();
  std::move(diagnostics).finish();
  if (file) std::ranges::for_each(file->rules, run_on_examples);
}

}  // namespace
}  // namespace regraft::engine

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    regraft::engine::try_rules(std::make_shared<regraft::matcher::SourceFile>(
        "fuzz.yaml", std::string(reinterpret_cast<const char*>(data), size)));
  } catch (const regraft::Error&) {  // NOLINT(bugprone-empty-catch): a fair answer to any text.
  }
  return 0;
}
