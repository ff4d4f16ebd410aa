// Functions that JAX spells out in simple ops, and for which Plateau has one. Each is given the inputs of the last of
// those ops, and returns null unless it recognises the whole.
#pragma once

#include "stablehlo/emitter.h"

namespace plateau::core::stablehlo {

// 1 / (1 + exp(-x)).
Port AsSigmoid(Emitter& e, Port dividend, Port divisor);
// exp(x - max(x)) / sum(exp(x - max(x))), along the last axis of a tensor of this rank.
Port AsSoftmax(Emitter& e, Port dividend, Port divisor, int64_t rank);
// The three polynomials that stand for erfc in float32, and so in every exact GELU.
Port AsErfc(Emitter& e, Port condition, Port if_true, Port if_false);

}  // namespace plateau::core::stablehlo
