#pragma once

#include <vector>

#include "graph/graph.h"
#include "graph/signature_def.h"

namespace plateau::core {

// The features that the graph parses out of `input`, by name. Empty if no ParseExample node reads it.
std::vector<ExampleFeature> FindExampleFeatures(const Graph& graph, Endpoint input);

}  // namespace plateau::core
