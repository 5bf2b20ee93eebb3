// How often a Loop or a Scan runs its body.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "graph/ir/graph.h"
#include "graph/values/fact.h"

namespace regraft::analysis {

/// Unknown for any other node, and for a Loop that its condition may stop.
Dim trip_count(const ir::Node& node, FactTable& facts);

/// A bound on that; nothing if there is none, or if runtimes differ on when the Loop stops.
std::optional<std::int64_t> most_trips(const ir::Node& node, const FactTable& facts);

/// How many nodes the graph has with its loops unrolled, besides Constants and Identities: at least
/// 1, and at most 2^31. A loop with no bound is taken to run `assumed_trips` times.
std::int64_t unrolled_size(const ir::Graph& graph, const FactTable& facts,
                           std::int64_t assumed_trips);

/// The axis along which a Scan goes through its `index`th scanned input or output, of that rank.
/// `attribute` lists the axes.
std::optional<std::size_t> scan_axis(const ir::Node& node, std::string_view attribute,
                                     std::size_t index, std::int64_t rank);

}  // namespace regraft::analysis
