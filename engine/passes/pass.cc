#include "engine/passes/pass.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

namespace regraft::engine {

std::span<const Pass> builtin_passes() {
  static const std::vector<Pass> kPasses{
#define REGRAFT_PASS(name) name##_pass(),
#include "engine/passes/passes.def"
#undef REGRAFT_PASS
  };
  return kPasses;
}

std::vector<const Option*> flag_options() {
  std::multimap<int, const Option*> by_order;
  for (const Pass& pass : builtin_passes()) {
    for (const Option& each : pass.options) {
      if (!each.flag.empty()) by_order.emplace(pass.order, &each);
    }
  }
  std::vector<const Option*> options;
  for (const auto& [order, each] : by_order) options.push_back(each);
  return options;
}

RequestedPasses requested_passes(const RewriteOptions& options, std::span<const Pass> passes) {
  std::multimap<int, ConfiguredPass> by_order;
  std::set<std::string_view> keywords;
  for (const Pass& pass : passes) {
    std::vector<std::string_view> main_flags, given;
    for (const Option& each : pass.options) {
      if (!each.flag.empty() && !each.field.get) keywords.insert(each.keyword);
      if (!each.flag.empty() && each.needs.empty()) main_flags.push_back(each.flag);
      if (!each.is_given(options)) continue;
      if (!each.needs.empty() && std::ranges::count(given, each.needs) == 0)
        throw Error("", fmt::format("{} is given without {}", each.flag, each.needs));
      given.push_back(each.flag);
    }
    if (given.empty()) continue;
    const Author author{pass.id, fmt::to_string(fmt::join(main_flags, ", ")), pass.fidelity};
    const Arguments arguments(pass.options, options);
    const auto add = [&](int order, const ConfigurePass& configure) {
      RunPass run = configure(arguments);
      if (!arguments.errors().empty()) throw Error(arguments.errors());
      by_order.emplace(order, ConfiguredPass{author, std::move(run), /*runs_once=*/true});
    };
    add(pass.order, pass.configure);
    for (const auto& [order, configure] : pass.follow_ups) add(order, configure);
  }
  for (const auto& [keyword, value] : options.keywords) {
    if (!keywords.contains(keyword))
      throw Error("", fmt::format("RewriteOptions::keywords cannot have '{}'", keyword));
  }
  RequestedPasses requested;
  for (auto& [order, pass] : by_order) {
    auto& later = order < kTargetOrder ? requested.among : requested.after;
    (order < kAmongStagesOrder ? requested.before : later).push_back(std::move(pass));
  }
  return requested;
}

}  // namespace regraft::engine
