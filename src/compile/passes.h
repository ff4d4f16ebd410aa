// The passes, in the order in which they run. Each has a file of its own.
#pragma once

#include "compile/ir.h"
#include "exec/program.h"

namespace plateau::core {

// Replaces each op that TensorFlow's optimiser fused with its parts.
void SplitFusions(IrGraph& graph);

// Replaces the TensorArray ops of version 2, whose handles are strings, with those of version 3.
void UpgradeArrays(IrGraph& graph);

// Drops the nodes that no result or target needs, and checks the dtypes on the edges of the rest.
void PruneAndCheck(IrGraph& graph);

// Replaces each of TensorFlow 1's loop frames with one node that holds its body, which leaves no cycle.
void LiftFrames(IrGraph& graph);

// Puts the nodes in the order in which they will run. Control edges have then done their work, except that deadness
// follows them: they become guards, and `required` marks. From here on the order is the only record of them.
void Order(IrGraph& graph);

// Makes refs plain handles, and reads the variable just before each node that wants its value.
void LowerRefs(IrGraph& graph);

// Multiplies by the reciprocal of a constant instead of dividing by it, as TensorFlow's sessions do. The two round
// differently, which a Floor or a Cast turns into another bucket or image size, so this runs even without optimisation.
void InvertDivisors(IrGraph& graph);

// Gives a table lookup its mask token as a fourth input, so that padding is not counted as an unknown key. It changes
// no answer, and runs even without optimisation.
void FindMasks(IrGraph& graph);

// Removes identities and branches that are never taken, folds small constants and merges common subexpressions.
void Simplify(IrGraph& graph, const Account& constants);

// Drops the nodes of an ordered graph that nothing uses or requires, and lifts requirements that change nothing.
void RemoveUnused(IrGraph& graph);

// Holds float16 and bfloat16 values, rounded as before, in float32, so that the later passes apply. Returns false,
// having done nothing, if the graph has no product of such values.
bool WidenHalves(IrGraph& graph);

// Marks the nodes that depend only on weights, which the scheduler moves to the program's prelude.
void MarkInvariants(IrGraph& graph);

// Has a lookup in a large variable read it in place, so that a write to a few rows need not copy the others.
void LookUpInVariables(IrGraph& graph);

// In the body of a While, multiplies the items of a list by weights many at a time. The body gains arguments and
// results that carry the products from one iteration to the next.
void BatchListProducts(IrGraph& body);

// Makes one op of the nodes that compute the exact GELU.
void FindGelu(IrGraph& graph);

// Turns a product with weights, and its scale, bias, residual and activation, into one step on packed weights.
void FuseDense(IrGraph& graph);

// Does the same for a convolution, with its padding and batch norm too.
void FuseConvolutions(IrGraph& graph);

// Makes one step of a fused depthwise convolution and those that come before and after it.
void ChainConvolutions(IrGraph& graph);

// Makes one step of a concatenation and the embedding lookups that only it reads.
void FuseLookups(IrGraph& graph);

// Turns each group of element-wise ops, slices of columns and reductions of rows into one step.
void FuseFormulas(IrGraph& graph);

// Gives each value a slot, and each node the kernel that `prepare` makes for it.
Program Schedule(const IrGraph& graph, DerivedStore& store, Callback<Kernel(IrNode& node)> prepare);

}  // namespace plateau::core
