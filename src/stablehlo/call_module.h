// XlaCallModule, the op in which JAX exports a program as StableHLO.
#pragma once

#include "stablehlo/emitter.h"

namespace plateau::core::stablehlo {

// The same for two nodes only if they lower to the same functions.
std::string NameOfCall(const AttrMap& attrs);

// Functions of Plateau's own ops that do what the node does. The last takes its inputs and gives its outputs, and calls
// the others. What Plateau lacks becomes a node whose op is a description of it.
Functions LowerCall(const AttrMap& attrs, const std::string& name, const Allowance& allowance);

}  // namespace plateau::core::stablehlo
