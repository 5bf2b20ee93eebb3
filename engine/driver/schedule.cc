#include "engine/driver/schedule.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <ranges>
#include <utility>

#include "engine/driver/functions.h"
#include "engine/driver/lowering_stage.h"
#include "engine/passes/opset/convert_opset.h"

namespace regraft::engine {
namespace {

using Stages = std::vector<Stage>;
using Passes = std::vector<ConfiguredPass>;

/// Whether the stage suits any runtime, opset and precision, and does no harm if it is repeated.
bool only_simplifies(const Stage& stage) {
  static const auto kPasses = std::to_array(
      {freeze_initializers_pass().id, inline_functions_pass().id, fold_constants_pass().id,
       share_shapes_pass().id, cse_pass().id, prune_pass().id, infer_shapes_pass().id});
  const auto is_common = [](const auto& rule) {
    return rule->author.kind == Author::Kind::BuiltinRule &&
           rule->author.source.starts_with("common/");
  };
  const auto cleans_up = [](const ConfiguredPass& pass) {
    return std::ranges::count(kPasses, pass.author.id) > 0;
  };
  return std::ranges::all_of(stage.rules, is_common) &&
         std::ranges::all_of(stage.passes, cleans_up);
}

bool only_annotates(const Stage& stage) {
  return stage.rules.empty() && std::ranges::all_of(stage.passes, [](const ConfiguredPass& pass) {
           return pass.author.id == infer_shapes_pass().id;
         });
}

/// The stages before the first that may be meant for one runtime.
std::ranges::subrange<Stages::iterator> simplifying_stages(Stages& stages) {
  // The rules of `--rules` come first, but they run again at the end.
  const bool has_user_stages = stages.size() > 1 && stages.back().name == kUserLastStage;
  const auto first = stages.begin() + (has_user_stages ? 1 : 0);
  return {first, std::find_if_not(first, stages.end(), only_simplifies)};
}

Stage requested_stage(Passes passes) { return {"requested", {}, std::move(passes)}; }

/// Rules fold less into float16 weights, and may write an op out in steps that overflow. So the
/// precision changes last, unless the user's own files may be waiting for it.
void add_precision(Passes passes, bool is_awaited, Stages& stages) {
  auto place = is_awaited ? simplifying_stages(stages).end() : stages.end();
  while (place != stages.begin() && only_annotates(place[-1])) --place;
  stages.insert(place, requested_stage(std::move(passes)));
}

/// `--opset` wins over the opsets that suit the target.
void drop_opset_limits(Stages& stages) {
  for (Stage& stage : stages) {
    std::erase_if(stage.passes, [](const ConfiguredPass& pass) {
      const auto* conversion = pass.run.target<ConvertOpset>();
      return conversion && conversion->oldest;
    });
  }
}

/// Simplifies, runs the passes, and simplifies again.
void add_after_first_round(Passes passes, Stages& stages) {
  const auto simplifying = simplifying_stages(stages);
  Stages first_round;
  std::ranges::remove_copy_if(simplifying, std::back_inserter(first_round), only_annotates);
  first_round.push_back(requested_stage(std::move(passes)));
  stages.insert(simplifying.begin(), first_round.begin(), first_round.end());
}

/// The first conversion to an opset below this one.
Passes::iterator find_conversion_below(std::int64_t opset, Passes& passes) {
  return std::ranges::find_if(passes, [&](const ConfiguredPass& pass) {
    const auto* conversion = pass.run.target<ConvertOpset>();
    return conversion && conversion->opset < opset;
  });
}

/// Simplifying removes many of the nodes that an older opset lacks. So the flag's conversion waits
/// for that if it must, and what it has written out is then simplified too.
void let_opset_wait(std::int64_t opset, Passes& flags, Stages& stages) {
  const auto early = find_conversion_below(opset, flags);
  if (early == flags.end() || simplifying_stages(stages).empty()) return;
  Passes late{*early};
  early->run.target<ConvertOpset>()->may_wait = true;
  // The IR version has to suit the new opset, and not the old one.
  const auto ir_version = std::ranges::find(flags, set_ir_version_pass().id,
                                            [](const auto& pass) { return pass.author.id; });
  if (ir_version != flags.end()) {
    late.push_back(std::move(*ir_version));
    flags.erase(ir_version);
  }
  add_after_first_round(std::move(late), stages);
}

/// Splits a stage at a conversion to an opset below this one, and puts the lowerings in between.
Stages with_lowerings(Stages stages, std::int64_t opset, const Target& target) {
  Stages all;
  for (Stage& stage : stages) {
    const auto pass = find_conversion_below(opset, stage.passes);
    const auto* conversion =
        pass == stage.passes.end() ? nullptr : pass->run.target<ConvertOpset>();
    if (conversion && !conversion->may_wait) {
      if (!stage.rules.empty() || pass != stage.passes.begin())
        all.push_back({stage.name, stage.rules, {stage.passes.begin(), pass}});
      all.push_back(lowering_stage(conversion->opset, target));
      const auto has_run = [](const ConfiguredPass& earlier) { return earlier.runs_once; };
      stage.passes.erase(std::remove_if(stage.passes.begin(), pass, has_run), pass);
    }
    all.push_back(std::move(stage));
  }
  return all;
}

}  // namespace

Stages schedule(const Target& target, const RewriteOptions& options, std::int64_t opset) {
  auto [before, among, after] = requested_passes(options);
  Stages stages = target.stages;
  if (options.opset) drop_opset_limits(stages);
  if (options.precision == "float32") {
    // Functions are inlined by then, and the rules still get to fold into the wider weights.
    add_after_first_round(std::move(among), stages);
  } else if (!among.empty()) {
    add_precision(std::move(among), target.names_float16, stages);
  }
  let_opset_wait(opset, before, stages);
  if (!before.empty()) stages.insert(stages.begin(), requested_stage(std::move(before)));
  if (std::optional<Stage> functions = function_stage(target))
    stages.push_back(std::move(*functions));
  if (!after.empty()) stages.push_back(requested_stage(std::move(after)));
  return with_lowerings(std::move(stages), std::max(opset, options.opset.value_or(0)), target);
}

}  // namespace regraft::engine
