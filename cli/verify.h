// How a comparison of two models is shown.
#pragma once

#include "output.h"
#include "regraft/compare.h"

namespace regraft::cli {

Json to_json(const Comparison& comparison);
/// The outputs' errors, and the verdict.
void print_comparison(const Comparison& comparison);

}  // namespace regraft::cli
