// `regraft verify`

#include "verify.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "commands.h"
#include "crash_notice.h"
#include "progress.h"
#include "regraft/regraft.h"
#include "support/text.h"

namespace regraft::cli {

using Verdict = Comparison::Verdict;

Json to_json(const Comparison& comparison) {
  constexpr std::array kVerdicts{"agree", "differ", "not verified"};
  Json json{{"verdict", kVerdicts[static_cast<std::size_t>(comparison.verdict)]},
            {"reason", comparison.reason.empty() ? Json() : Json(comparison.reason)},
            {"runs", comparison.runs},
            {"outputs", Json::array()},
            {"notes", comparison.notes}};
  for (const auto& [name, error, allowed, agrees] : comparison.outputs) {
    json["outputs"].push_back({{"name", name},
                               {"largest_error", std::isinf(error) ? Json("inf") : Json(error)},
                               {"allowed", allowed},
                               {"agrees", agrees}});
  }
  if (const auto& culprit = comparison.culprit) {
    json["culprit"] = {{"step", culprit->step},
                       {"rule", culprit->rule},
                       {"source", culprit->source},
                       {"nodes", culprit->nodes}};
  }
  return json;
}

void print_comparison(const Comparison& comparison) {
  for (const std::string& note : comparison.notes) print_line("Note: " + note);
  if (!comparison.outputs.empty()) {
    Table table{{"output", "largest error", "allowed"}};
    for (const auto& [name, error, allowed, agrees] : comparison.outputs) {
      table.push_back({name, fmt::format("{:.2g}", error), fmt::format("{:.2g}", allowed),
                       agrees ? "" : "differs"});
    }
    print_table(table, "<>><");
    print_line("");
  }
  if (comparison.verdict == Verdict::Differ)
    return print_line(fmt::format("The models differ: {}.", comparison.reason));
  if (comparison.verdict == Verdict::NotVerified) {
    print_line(fmt::format("Not verified: {}.", comparison.reason));
    if (comparison.reason.find("input") != std::string::npos)
      print_line("Give what the model needs with --input NAME=FILE.npy, --shape or --dim.");
    return;
  }
  std::vector<std::string> sizes;
  for (const std::string& run : comparison.runs) {
    if (!run.empty() && std::ranges::count(sizes, run) == 0) sizes.push_back(run);
  }
  print_line(fmt::format("Verified: the models agree in {}{}",
                         counted(comparison.runs.size(), "run"), sizes.empty() ? "." : ", with"));
  for (const std::string& run : sizes) print_line("  " + run);
}

namespace {

struct VerifyFlags {
  std::filesystem::path original, other;
  CompareOptions options;
  std::optional<Fidelity> fidelity;
  bool json = false;
};

bool run(VerifyFlags flags) {
  flags.options.fidelity = flags.fidelity.value_or(flags.options.fidelity);
  const Model original = load_with_progress(flags.original);
  const Model other = load_with_progress(flags.other);
  const CrashNotice notice;
  const Comparison comparison =
      with_progress("verifying", [&] { return compare(original, other, flags.options); });
  flags.json ? print_json(to_json(comparison)) : print_comparison(comparison);
  if (!flags.json && comparison.verdict == Verdict::Differ)
    print_line("If regraft made the second, 'regraft rewrite --verify' finds the rule at fault.");
  return comparison.verdict == Verdict::Agree;
}

void declare(Flags& flags, VerifyFlags& given) {
  flags.path({"ORIGINAL", "", "A .onnx or .onnxtxt file"}, given.original);
  flags.path({"OTHER", "", "The model that is to stand in for it"}, given.other);
  flags.assignments({"--dim", "NAME=SIZE", "Run at this size of a named dimension"},
                    given.options.dims, parse_size);
  flags.assignments({"--shape", "INPUT=SIZE,SIZE,...", "Run at this shape of an input"},
                    given.options.shapes, parse_shape);
  add_compare_flags(flags, given.options);
  add_fidelity_flag(flags, "Sets the tolerance; rounding if left out", given.fidelity);
  flags.toggle("--json", "Print the result as JSON", given.json);
}

}  // namespace

Command verify_command() {
  return make_command("verify", "Run two models, and say whether they agree",
                      "model.onnx out.onnx --dim seq=128", declare, run);
}

}  // namespace regraft::cli
