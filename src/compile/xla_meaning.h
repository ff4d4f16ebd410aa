// Gives the nodes of a function with `jit_compile=True` XLA's meaning, where TensorFlow's kernels have another.
#pragma once

#include "compile/expansion.h"
#include "compile/ir.h"

namespace plateau::core {

// The node must be linked, and all uses of its outputs resolved, since its op may change.
void GiveXlaMeaning(IrGraph& ir, Expansion& expansion, IrNode& node);

}  // namespace plateau::core
