#include "matcher/run/lazy_program.h"

#include "matcher/run/match.h"

namespace regraft::matcher {

const Program& LazyProgram::whole() const {
  if (!state_->compile) return state_->pattern;
  if (!state_->is_compiled) {
    std::call_once(state_->compiling, [&] {
      state_->whole = state_->compile();
      state_->is_compiled = true;
    });
  }
  return *state_->whole;
}

bool LazyProgram::may_match(const ir::Node& root, analysis::Facts& facts) const {
  return !state_->compile || state_->is_compiled ||
         find_match(state_->pattern, root, facts, [](const Frame&) { return true; });
}

}  // namespace regraft::matcher
