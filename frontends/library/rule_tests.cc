#include "regraft/rule_tests.h"

#include <fmt/format.h>

#include "engine/load/loader.h"
#include "frontends/library/state.h"
#include "verify/rules/examples.h"
#include "verify/rules/fuzz/fuzz.h"
#include "verify/rules/shadow.h"

namespace regraft {

const engine::Target& Target::State::with_examples() const {
  std::call_once(reloading, [&] {
    reloaded = engine::load_target(target.reference, target.options, target.additions);
  });
  return reloaded;
}

RuleTest test_rule(const Target& target, std::string_view id, const RuleTestOptions& options) {
  const engine::Target& whole = Access::state(target).with_examples();
  const verify::RuleRef rule = whole.find_rule(id);
  if (!rule) throw Error("", fmt::format("target '{}' has no rule '{}'", target.name(), id));
  const std::unique_lock lock(Access::state(target).worker_in_use, std::try_to_lock);
  if (options.time_limit && !(*options.time_limit > 0))
    throw Error("", fmt::format("a time limit cannot be {}", *options.time_limit));
  const std::vector<std::filesystem::path>& custom_ops = options.runtime.custom_ops;
  const verify::WorkerRef worker =
      lock && custom_ops.empty()
          ? Access::state(target).worker
          : std::make_shared<analysis::Worker>(analysis::Limits(), nullptr, custom_ops);
  verify::Context context({.time_limit = options.time_limit, .runtime = options.runtime}, 0);
  std::optional<verify::UserRuntime> named = verify::UserRuntime::named_in(context);
  verify::UserRuntime* runtime = named ? &*named : nullptr;
  RuleTest test =
      verify::run_examples(rule, worker, options, options.whole_target ? &whole : nullptr, runtime);
  if (const verify::RuleRef earlier = verify::find_shadowing_rule(rule, whole.rules)) {
    test.warnings.push_back(
        fmt::format("wherever it matches, '{}' ({}) is tried first and matches too; move it up, or "
                    "give it a higher priority",
                    earlier->author.id, earlier->author.source));
  }
  if (options.fuzz > 0) test.fuzz = verify::fuzz(rule, options.fuzz, options.seed, worker, runtime);
  // The library has rules for subgraphs, which the fuzzer cannot make. Our own tests vary those.
  if (test.fuzz && test.fuzz->tried == 0 &&
      rule->author.kind == engine::Author::Kind::BuiltinRule) {
    test.fuzz.reset();
    test.warnings.emplace_back(
        "the fuzzer cannot make graphs for it, so only its examples are tested");
  }
  if (runtime && runtime->has_only_accepted())
    test.warnings.push_back(runtime->name() +
                            " has only accepted the results: it wrote no outputs");
  if (options.strict && test.failures.empty() &&
      (test.fuzz ? test.fuzz->fired : test.examples) == 0)
    test.failures.push_back({rule->author.source, "nothing has tested the rule"});
  return test;
}

}  // namespace regraft
