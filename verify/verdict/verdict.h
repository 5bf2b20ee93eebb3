// The verdict on two models, and on a rewrite.
#pragma once

#include "graph/ir/model.h"
#include "regraft/compare.h"
#include "verify/models/exported.h"
#include "verify/models/replay.h"

namespace regraft::verify {

struct Subject {
  const ir::Model& model;
  Form form;
};

// Each compares in the built-in runtime, then in true float16, and then in the user's runtime.

Comparison compare_models(Subject original, Subject other, const CompareOptions& options);
/// Region by region too. If the models differ, it finds the firing at fault.
Comparison verify_rewrite(Replay run, const CompareOptions& options);

}  // namespace regraft::verify
