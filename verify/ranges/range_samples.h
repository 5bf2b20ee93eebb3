// The inputs on which ranges are measured.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "graph/execute/runner.h"
#include "graph/facts/facts.h"
#include "regraft/compare.h"

namespace regraft::verify {

using Samples = std::vector<analysis::Session::Feeds>;
using Renames = std::map<std::string, std::string>;

/// Those of `sample_inputs`, and a few more if they have token ids; the model may not run on those.
/// Its inputs may have been renamed or retyped since it was loaded. Samples that do not reach them,
/// as before a cut, give way to made-up ones.
Samples range_samples(const ir::Model& model, const analysis::Facts& facts,
                      const CompareOptions& options, const Renames& renames);

}  // namespace regraft::verify
