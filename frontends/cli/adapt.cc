// `regraft adapt`

#include "regraft/adapt.h"

#include <fmt/format.h>

#include <cstdio>
#include <optional>

#include "frontends/cli/commands.h"

namespace regraft::cli {
namespace {

struct AdaptFlags : AdaptJob {
  TargetFlags target;
  std::optional<std::int64_t> most_calls;
};

bool run_adapt(AdaptFlags flags, Console& console) {
  RewriteJob& rewrite = flags.rewrite;
  require_output(rewrite.output, rewrite.dry_run);
  for (const auto* path : {&rewrite.output, &rewrite.audit_paths.json, &rewrite.audit_paths.report,
                           &flags.save_target, &flags.answers}) {
    if (is_stream(*path))
      throw Error("", "adapt writes only files; for one that is called '-', write ./-");
  }
  const Target target = console.load_target(flags.target.target, flags.target.options);
  Model model = console.load_model(rewrite.model);

  flags.max_calls = flags.most_calls.value_or(flags.max_calls);
  flags.on_news = [&](std::string_view sentence) { console.tell(sentence); };
  rewrite.compare = console.following(rewrite.compare);
  rewrite.options.detailed_audit =
      !rewrite.audit_paths.json.empty() || !rewrite.audit_paths.report.empty();
  const Adapted adapted = run_job(flags, model, target, console);
  console.answer([&] { return Json::parse(adapted.to_json()); },
                 [&] { fmt::print("{}", adapted.to_text()); });
  const bool is_taken = adapted.outcome == Adapted::Outcome::Taken;
  if (!is_taken) console.tell_failure(adapted.to_text());
  return is_taken;
}

void declare_adapt(Flags& flags, AdaptFlags& given) {
  add_model(flags, given.rewrite.model);
  flags.path({"-o,--output", "FILE", "Where the result goes; it may be MODEL itself"},
             given.rewrite.output);
  add_rewrite_flags(flags, given.rewrite, given.target);
  flags.path({"--save-target", "FILE", "Write a target there that has the limits and their fixes"},
             given.save_target);
  flags.path({"--answers", "FILE", "Keep the converter's answers there, and not in OUTPUT.answers"},
             given.answers);
  flags.value({"--max-calls", "N",
               fmt::format("Call the converter at most so often; {} by default", given.max_calls)},
              given.most_calls, parse_size);
}

}  // namespace

Command adapt_command() {
  return make_command("adapt", "Find out what a converter refuses, fix that, and write its target",
                      "model.onnx -o out.onnx --runner ./convert.sh --save-target my-npu.yaml",
                      declare_adapt, run_adapt);
}

}  // namespace regraft::cli
