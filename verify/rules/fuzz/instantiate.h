// Makes graphs from a pattern.
#pragma once

#include <optional>

#include "engine/edit/rule.h"
#include "graph/support/dice.h"
#include "verify/rules/sketch.h"

namespace regraft::verify {

/// One that ONNX Runtime runs for certain, if the range has any.
std::int64_t choose_opset(const engine::OpsetRange& range, Dice& dice);

/// A graph that has the form of the rule's pattern, with random shapes, types and operands. It
/// knows nothing of guards. Nothing if its choices turned out to contradict each other.
std::optional<Sketch> instantiate(const engine::Rule& rule, Dice& dice);

}  // namespace regraft::verify
