// From the matcher's findings to the misses that users read.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "engine/edit/rule.h"
#include "matcher/explain/finding.h"
#include "matcher/explain/tracer.h"
#include "regraft/explain.h"

namespace regraft::engine {

Root as_root(const ir::Node& node);
/// Its op is `input` or `output`.
Root as_root(const ir::Value& end);

/// Whether the node bears the name of an op that the rule's root may be.
bool has_root_op(const Rule& rule, const ir::Node& node);
std::vector<std::string> root_op_names(std::span<const matcher::Code> programs);

struct RankedMiss {
  Root root;
  matcher::Progress progress;
  matcher::Finding finding;
};

/// Misses that are equally near keep their order.
Misses group_misses(std::vector<RankedMiss> misses);

}  // namespace regraft::engine
