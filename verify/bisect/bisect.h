// Checks a rewrite, and finds the firing that broke it.
#pragma once

#include "engine/audit/audit.h"
#include "engine/load/target.h"
#include "graph/ir/model.h"
#include "regraft/compare.h"

namespace regraft::verify {

/// `result` is what `target` made of the file at its `source`, in the run that `audit` records.
Comparison verify_rewrite(const ir::Model& result, const engine::Target& target,
                          const RewriteOptions& rewrite_options, const engine::Audit& audit,
                          const CompareOptions& options);

}  // namespace regraft::verify
