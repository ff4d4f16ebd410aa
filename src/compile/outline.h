#pragma once

#include <span>

#include "compile/ir.h"
#include "exec/program.h"

namespace plateau::core {

// Some nodes as a program of their own, unoptimised: what a fused step runs when its fast path does not suit the
// shapes, so that it gives the same results and the same errors.
//
// `nodes` are in running order, and have no effects or guards. The last gives the result. They read only each other,
// constants and `arguments`.
Program Outline(std::span<IrNode* const> nodes, std::span<const Value> arguments);

// Runs such a program on a kernel's inputs, and sets its output.
void RunOutlined(const Program& program, KernelContext& c);

// Gives `node` a kernel that runs `fallback` whenever `fast.TryCompute` declines.
template <class FastPath>
void FuseWithFallback(IrNode& node, FastPath fast, Program fallback) {
  node.kernel_bytes = fast.Footprint() + fallback.Footprint();
  node.kernel = [fast = std::move(fast), fallback = std::move(fallback)](KernelContext& c) {
    if (!fast.TryCompute(c)) RunOutlined(fallback, c);
  };
}

// The attributes of a fused op whose signature is "inputs: T".
AttrMap TypesOf(std::span<const Value> inputs);

}  // namespace plateau::core
