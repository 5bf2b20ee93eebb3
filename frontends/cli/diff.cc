// `regraft diff`

#include "regraft/diff.h"

#include <fmt/format.h>

#include "frontends/cli/commands.h"

namespace regraft::cli {
namespace {

struct DiffFlags {
  std::filesystem::path first, second;
};

Diff diff_files(const DiffFlags& flags, Console& console) {
  if (is_audit(flags.first) || is_audit(flags.second))
    return diff_audits(flags.first, flags.second);
  const Model first = console.load_model(flags.first), second = console.load_model(flags.second);
  return console.with_progress("comparing", [&] { return diff(first, second); });
}

bool run_diff(const DiffFlags& flags, Console& console) {
  const Diff found = diff_files(flags, console);
  console.answer([&] { return frontend::to_json(found); },
                 [&] { fmt::print("{}", found.to_text()); });
  return found.is_empty();
}

void declare_diff(Flags& flags, DiffFlags& given) {
  flags.path({"A", "", "A model or an audit"}, given.first);
  flags.path({"B", "", "Another of the same kind"}, given.second);
}

}  // namespace

Command diff_command() {
  return make_command("diff", "Compare two models by structure, or two audits by rule",
                      "old.onnx new.onnx", declare_diff, run_diff);
}

}  // namespace regraft::cli
