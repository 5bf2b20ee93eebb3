#include "engine/driver/schedule.h"

#include <algorithm>
#include <utility>

namespace regraft::engine {
namespace {

using Stages = std::vector<Stage>;

/// Whether the stage suits any runtime, and so depends on no choice of opset or precision.
bool only_simplifies(const Stage& stage) {
  return std::ranges::all_of(stage.rules, [](const auto& rule) {
    return rule->author.kind == Author::Kind::BuiltinRule &&
           rule->author.source.starts_with("common/");
  });
}

bool only_annotates(const Stage& stage) {
  return stage.rules.empty() && std::ranges::all_of(stage.passes, [](const ConfiguredPass& pass) {
           return pass.author.id == infer_shapes_pass().id;
         });
}

/// The first stage that may be meant for one runtime.
Stages::iterator after_simplifying(Stages& stages) {
  // The rules of `--rules` run again at the end.
  const bool has_user_stages = stages.size() > 1 && stages.back().name == kUserLastStage;
  return std::find_if_not(stages.begin() + (has_user_stages ? 1 : 0), stages.end(),
                          only_simplifies);
}

/// Rules fold less into float16 weights, and may write an op out in steps that overflow. So the
/// precision changes last, unless the user's own files may be waiting for it.
Stages::iterator place_for_precision(const Target& target, Stages& stages) {
  auto place = target.names_float16 ? after_simplifying(stages) : stages.end();
  while (place != stages.begin() && only_annotates(place[-1])) --place;
  return place;
}

}  // namespace

Stages schedule(const Target& target, const RewriteOptions& options) {
  RequestedPasses requested = requested_passes(options);
  Stages stages = target.stages;
  const auto insert = [&](Stages::iterator place, std::vector<ConfiguredPass>& passes) {
    if (!passes.empty()) stages.insert(place, Stage{"requested", {}, std::move(passes)});
  };
  if (!requested.among.empty()) insert(place_for_precision(target, stages), requested.among);
  insert(stages.begin(), requested.before);
  insert(stages.end(), requested.after);
  return stages;
}

}  // namespace regraft::engine
