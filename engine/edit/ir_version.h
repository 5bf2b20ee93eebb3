// Keeps an edit from writing a type into a model whose IR version lacks it.
#pragma once

#include "engine/edit/edit.h"
#include "engine/edit/plan.h"

namespace regraft::engine {

/// Throws `Refusal` if a new node or constant would bring in such a type. An edit that declares an
/// input or an output with one was asked for by name, and raises the version instead.
void fit_ir_version(Edit& edit, const Plan& plan);

}  // namespace regraft::engine
