// Weights that a loop is given as plain values, and only multiplies by, are packed once outside it.
#pragma once

#include <span>

#include "compile/ir.h"

namespace plateau::core {

// `build` gives a function of a While as it is before any pass.
void PackLoopWeights(IrGraph& graph, Callback<IrGraph(IrArena&, const FunctionAttr&)> build);

// Has a function of such a loop take these arguments packed. The body of a While hands them on so too.
void TakePacked(IrGraph& function, std::span<const int64_t> arguments);

}  // namespace plateau::core
