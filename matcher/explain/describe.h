// Words for data, for where values come from, and for why something is not known of them.
#pragma once

#include <cstdint>
#include <string>

#include "graph/facts/facts.h"
#include "matcher/syntax/datum.h"
#include "matcher/syntax/source.h"

namespace regraft::matcher {

/// The span's text on one line.
std::string one_line(const Span& span);
/// The same in backquotes, cut short if it is long.
std::string quote(const Span& span);

/// `[0, 2]`, `"same"`, `'w' (float32[3], an input of the model)`; cut short if it is long.
std::string show(const Datum& datum, analysis::Facts& facts);

/// `a constant`, `an input of the model`, `made by Relu`.
std::string origin_of(const ir::Value& value, const analysis::Facts& facts);

/// What would make the value a constant; empty if nothing simple would.
std::string advice_for_constant(const ir::Value& value, const analysis::Facts& facts);

/// What may be unknown of a value. Its sizes are known if the model's inputs settle them.
enum class Aspect : std::uint8_t { DType, Rank, Sizes };
bool is_known(Aspect aspect, const ir::Value& value, analysis::Facts& facts);

struct Cause {
  std::string clause;  ///< To follow "because".
  std::string advice;
};
/// Follows the gap back to the node or the input at which it starts.
Cause why_unknown(Aspect aspect, const ir::Value& value, analysis::Facts& facts);

}  // namespace regraft::matcher
