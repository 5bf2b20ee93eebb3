// Turns a graph into a near miss, or another instance.
#pragma once

#include "engine/rule.h"
#include "verify/dice.h"
#include "verify/sketch.h"

namespace regraft::verify {

/// Makes one random change, after which the graph may well be invalid.
void mutate(Sketch& sketch, const engine::OpsetRange& opsets, Dice& dice);

}  // namespace regraft::verify
