// `regraft verify`

#include <fmt/format.h>

#include "frontends/cli/commands.h"
#include "frontends/library/jobs/verdict.h"

namespace regraft::cli {
namespace {

struct VerifyFlags {
  std::filesystem::path original, other;
  CompareOptions options;
  std::optional<Fidelity> fidelity;
};

bool run_verify(VerifyFlags flags, Console& console) {
  flags.options.fidelity = flags.fidelity.value_or(flags.options.fidelity);
  const Model original = console.load_model(flags.original);
  const Model other = console.load_model(flags.other);
  Comparison comparison;
  console.take(Console::Step::Verifying,
               [&] { comparison = compare(original, other, console.following(flags.options)); });
  const auto print_text = [&] {
    fmt::print("{}", frontend::to_text(comparison));
    if (comparison.verdict == Comparison::Verdict::Differ)
      print_line("If regraft made the second, 'regraft rewrite --verify' finds the rule at fault.");
  };
  console.answer([&] { return frontend::to_json(comparison); }, print_text);
  return comparison.verdict == Comparison::Verdict::Agree;
}

void declare_verify(Flags& flags, VerifyFlags& given) {
  flags.path({"ORIGINAL", "", "A .onnx or .onnxtxt file"}, given.original);
  flags.path({"OTHER", "", "The model to compare with it"}, given.other);
  add_compare_flags(flags, given.options, /*pins=*/false);
  add_fidelity_flag(flags, "Sets the tolerance; rounding if left out", given.fidelity);
}

}  // namespace

Command verify_command() {
  return make_command("verify", "Run two models, and say whether they agree",
                      "model.onnx out.onnx --dim seq=128", declare_verify, run_verify);
}

}  // namespace regraft::cli
