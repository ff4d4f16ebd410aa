// From a serialised GraphDef to a Graph, and back.
//
// Each function that adds to `base` returns the larger graph, and charges the parsed form to `account`. `base` must be
// the latest that was made from its store, and only one thread may add to that at a time. A failure adds nothing.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/callback.h"
#include "graph/graph.h"
#include "graph/import_options.h"

namespace plateau::core {

// The version of the GraphDefs that TensorFlow 2.19 writes.
inline constexpr int kCurrentProducer = 2129;

// Nodes keep their numbers, and new ones are numbered in the file's order. `graph_def` lies within `blob`. `accept` may
// look at the result, and refuse it by throwing.
std::shared_ptr<const Graph> ImportGraphDef(
    const Graph& base, const std::shared_ptr<const Blob>& blob, std::string_view graph_def, const Account& account,
    const ImportOptions& options = {}, Callback<void(const Graph&)> accept = [](const Graph&) {});

// Adds a node that the host built. Its edges are valid, and it has no `proto` yet.
std::shared_ptr<const Graph> AddNode(const Graph& base, const Node& node, const Account& account);

// Adds nothing if the graph has that very function. Another of its name is INVALID_ARGUMENT.
std::shared_ptr<const Graph> AddFunction(const Graph& base, const StoredFunction& function, const Account& account);

std::string SerializeGraphDef(const Graph& graph);
std::string SerializeNodeDef(const Graph& graph, int32_t node);

}  // namespace plateau::core
