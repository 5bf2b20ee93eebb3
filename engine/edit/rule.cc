#include "engine/edit/rule.h"

#include <algorithm>

#include "matcher/run/match.h"

namespace regraft::engine {

bool Rule::matches(const ir::Node& root, analysis::Facts& facts) const {
  return std::ranges::any_of(
      programs, [&](const matcher::Code& program) { return has_match(program, root, facts); });
}

bool Rule::is_at_ends() const { return std::ranges::any_of(programs, &matcher::Code::is_at_ends); }

Rule Rule::under(const Example& example) const {
  Rule rule = *this;
  if (!example.settings.empty()) rule.programs = example.programs;
  return rule;
}

}  // namespace regraft::engine
