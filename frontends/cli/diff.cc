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
  const auto is_audit_file = [](const auto& path) { return !is_stream(path) && is_audit(path); };
  if (is_audit_file(flags.first) || is_audit_file(flags.second))
    return diff_audits(input_source(flags.first), input_source(flags.second));
  const Model first = console.load_model(flags.first), second = console.load_model(flags.second);
  return console.with_progress("comparing", [&] { return diff(first, second); });
}

bool run_diff(const DiffFlags& flags, Console& console) {
  const Diff found = diff_files(flags, console);
  console.answer(found);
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
