#pragma once

#include "tests/fuzz/message.h"
#include "tests/fuzz/target.h"

namespace plateau::core::fuzz {

// Makes one change to a message that holds a graph. Most leave it well-formed enough to reach a kernel, with another
// shape, dtype, value, attribute, op or edge.
void Mutate(Tree& root, uint32_t seed, ByteMutator mutate_bytes);

}  // namespace plateau::core::fuzz
