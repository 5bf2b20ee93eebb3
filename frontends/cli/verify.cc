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
  /// Only its declarations count, so no rule is above its limit.
  TargetFlags target{.target = "none", .options = {.fidelity = Fidelity::Lossy}};
};

bool run_verify(VerifyFlags flags, Console& console) {
  flags.options.fidelity = flags.fidelity.value_or(flags.options.fidelity);
  const Target target = console.load_target(flags.target.target, flags.target.options);
  const Model original = console.load_model(flags.original);
  const Model other = console.load_model(flags.other);
  Comparison comparison;
  console.take(Console::Step::Verifying, [&] {
    comparison = compare(original, other, target, console.following(flags.options));
  });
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
  flags.text({"--target", "NAME|FILE", "Run the ops that this target declares by their meanings"},
             given.target.target);
  flags.list({"--rules", "FILE|DIR", "The same for the ops that these files declare"},
             given.target.options.rules);
  flags.assignments({"--set", "NAME=VALUE", "Give one of their parameters a value"},
                    given.target.options.parameters, parse_text);
  add_compare_flags(flags, given.options, /*pins=*/false);
  add_fidelity_flag(flags, "Sets the tolerance; rounding if left out", given.fidelity);
}

}  // namespace

Command verify_command() {
  return make_command("verify", "Run two models, and say whether they agree",
                      "model.onnx out.onnx --dim seq=128", declare_verify, run_verify);
}

}  // namespace regraft::cli
