// Walks over a graph's top-level nodes.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "graph/graph.h"

namespace plateau::core {

// The nodes that `roots` need and the roots themselves, each after its inputs (but for the back edges of loops).
// A fed tensor needs nothing.
std::vector<int32_t> NodesNeeded(const Graph& graph, std::span<const int32_t> roots, std::span<const Endpoint> feeds);

// The nodes that compute something which no other node reads: where a frozen graph ends.
std::vector<int32_t> FinalNodes(const Graph& graph);

}  // namespace plateau::core
