// Blocks for callers' small inputs, kept with their charges for the next request.
//
// A ranking request has hundreds of inputs of a few bytes each. Allocating and charging them one by one would cost a
// fifth of the request, and all callers would contend for the budget's counters. Each CPU has a short list instead,
// which the janitor empties once it goes unused. Both functions are safe on any thread.
#pragma once

#include <cstddef>

#include "memory/block.h"

namespace plateau::core {

// Returns a block of at least `size` bytes, charged to the process's caller tensors.
Block* TakeInputBlock(size_t size);
// Takes back the only reference to such a block.
void ReturnInputBlock(Block* block) noexcept;

// Frees the spare blocks, so that the budget shows only what callers hold.
void DropSpareInputs() noexcept;

}  // namespace plateau::core
