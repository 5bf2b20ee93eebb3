#include "matcher/lower/code.h"

#include <algorithm>

namespace regraft::matcher {

bool Code::has_root(const ir::Op& op) const {
  return std::ranges::any_of((*this)[program_->root_ops], [&](const code::OpName& name) {
    if (op.opcode != 0) return name.opcode == op.opcode;
    return (*this)[name.type] == op.type && (*this)[name.domain] == op.domain;
  });
}

Span Code::span(code::Place place) const {
  return {place.snippet == 0 ? nullptr : links_->snippet(place.snippet), place.begin, place.end};
}

bool Code::reads_target() const {
  return std::ranges::any_of(
      links_->builtins, [](const auto& each) { return each->reads == Builtin::Reads::Target; });
}

}  // namespace regraft::matcher
