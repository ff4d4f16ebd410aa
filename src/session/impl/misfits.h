#pragma once

#include <map>
#include <string>

#include "graph/graph.h"
#include "resource/container.h"

namespace plateau::core {

// The variables, by name, whose values do not have the shape that the graph declares. It is for just after a restore,
// when no value is packed and nothing else has assigned one.
std::map<std::string, PartialShape> FindMisfits(const Graph& graph, const ResourceContainer& resources);

}  // namespace plateau::core
