#pragma once

#include <vector>

#include "compile/ir.h"

namespace plateau::core {

// Drops the node's guards that cannot fail or that repeat, and works out `may_be_dead` from what comes before it.
void UpdateDeadness(IrNode& node);

// Adds the values that are all live exactly when the node would run.
void AppendConditions(const IrNode& node, std::vector<Value>& conditions);

// The same as a short list, for passing on to other nodes: a long one is replaced by the output of a new node, which is
// appended to `nodes`. Otherwise the lists along a chain of control edges would each be longer than the last.
std::vector<Value> FewConditions(IrArena& arena, const IrNode& node, std::vector<IrNode*>& nodes);

}  // namespace plateau::core
