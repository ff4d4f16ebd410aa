// From a Graph to the IR: cuts the feeds, takes what the fetches reach, and inlines calls.
#pragma once

#include <span>
#include <vector>

#include "compile/expansion.h"
#include "compile/ir.h"
#include "graph/graph.h"

namespace plateau::core {

// Functions may call, loop and branch this deep.
inline constexpr int kMostNestedCalls = 64;

// The graph's arguments are the feeds, in order, and its results the fetches. With `optional_inputs`, each unfed
// placeholder that has a ConstantDefault is one more argument, and is listed there.
IrGraph BuildGraph(IrArena& arena, Expansion& expansion, const Graph& graph, std::span<const Endpoint> feeds,
                   std::span<const Endpoint> fetches, std::span<const int32_t> targets,
                   std::vector<int32_t>* optional_inputs);

IrGraph BuildFunction(IrArena& arena, Expansion& expansion, const Graph& graph, const FunctionAttr& function);

}  // namespace plateau::core
