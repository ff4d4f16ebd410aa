// InplaceUpdate, InplaceAdd and InplaceSub write over their input, and in TensorFlow whatever reads that tensor later
// sees the change. Plateau's tensors never change, so these passes make such readers take the op's output instead. The
// kernels refuse an input that something else still holds.
#pragma once

#include "compile/ir.h"

namespace plateau::core {

// Gives the graph its own copy of each argument that such an op writes over, because a feed is the caller's.
void CopyOverwrittenFeeds(IrGraph& graph);

// For an acyclic graph that is not yet ordered. A write to a constant or a variable, or one that races with a reader,
// is UNIMPLEMENTED. Returns whether the graph has such ops: it must then not be optimised, which shares values.
bool FollowInplaceWrites(IrGraph& graph);

}  // namespace plateau::core
