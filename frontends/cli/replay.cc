// `regraft replay`

#include <fmt/format.h>

#include <optional>

#include "frontends/cli/commands.h"
#include "graph/platform/standard_streams.h"

namespace regraft::cli {
namespace {

struct ReplayFlags : ReplayJob {
  std::filesystem::path model;
  bool dry_run = false;
};

bool run_replay(ReplayFlags flags, Console& console) {
  require_output(flags.output, flags.dry_run);
  std::optional<ReservedOutput> stream;
  if (is_stream(flags.output) && !flags.dry_run) stream.emplace();
  if (flags.dry_run || stream) flags.output.clear();
  flags.audit = input_source(flags.audit.path);
  Model model = console.load_model(flags.model);
  const Replayed replayed = run_job(flags, model, console);
  console.answer(replayed);
  const bool is_same = replayed.differences.empty();
  if (is_same && stream) stream->write(model.to_bytes());
  if (!is_same) console.tell_failure(replayed.to_text());
  return is_same;
}

void declare_replay(Flags& flags, ReplayFlags& given) {
  flags.path({"AUDIT", "", "What 'rewrite --audit' wrote"}, given.audit.path);
  add_model(flags, given.model);
  flags.path({"-o,--output", "FILE", "Where the result goes, if it is the same"}, given.output);
  flags.list({"--files", "DIR", "Look for the run's rule, target and data files there too"},
             given.folders);
  flags.toggle("--dry-run", "Do everything but write the model", given.dry_run);
}

}  // namespace

Command replay_command() {
  return make_command("replay", "Repeat the run of an audit, or say what differs",
                      "audit.json model.onnx -o out.onnx", declare_replay, run_replay);
}

}  // namespace regraft::cli
