// Turns a graph into a near miss, or another instance.
#pragma once

#include "engine/edit/rule.h"
#include "graph/support/dice.h"
#include "verify/rules/sketch.h"

namespace regraft::verify {

/// Makes one random change, after which the graph may well be invalid.
void mutate(Sketch& sketch, const engine::OpsetRange& opsets, Dice& dice);

}  // namespace regraft::verify
