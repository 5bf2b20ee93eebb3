// Finds every place at which a pattern occurs.
#pragma once

#include "graph/ir/model.h"
#include "regraft/explain.h"

namespace regraft::engine {

/// Throws `Error` with every mistake in the query.
SearchResult search_model(const ir::Model& model, const Query& query);

}  // namespace regraft::engine
