// From a serialised GraphDef to a Graph, and back.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "graph/graph.h"
#include "graph/import_options.h"

namespace plateau::core {

// Returns `base` with the nodes and functions of `graph_def` added. Nodes keep their numbers, and new ones are
// numbered in the file's order. `graph_def` lies within `blob`. The parsed form is charged to `account`.
std::shared_ptr<const Graph> ImportGraphDef(const Graph& base, const std::shared_ptr<const Blob>& blob,
                                            std::string_view graph_def, const Account& account,
                                            const ImportOptions& options = {});

std::string SerializeGraphDef(const Graph& graph);
std::string SerializeNodeDef(const Graph& graph, int32_t node);

}  // namespace plateau::core
