// Completing and checking an op that a host program puts together, in a graph or to run at once.
#pragma once

#include <span>

#include "ops/registry.h"

namespace plateau::core {

// An op that a model or a host may name. Any other is NOT_FOUND.
const Op& FindPublicOp(std::string_view name);

// What becomes of an attribute that the inputs imply, if it was set too. Bindings of eager execution count on the
// inputs.
enum class IfSet { kKeep, kReplace };

// Sets the attributes that the inputs imply. `group_sizes` says how the host grouped the inputs. Where that is not one
// group for each argument, a list of unknown length takes the inputs that the others leave.
void InferAttrs(const Op& op, std::span<const PortType> inputs, std::span<const int> group_sizes, IfSet if_set,
                AttrMap& attrs);

// These throw INVALID_ARGUMENT.
void CheckAttrs(const Op& op, const AttrMap& attrs);
void CheckInputs(std::span<const PortType> expected, std::span<const PortType> given);

}  // namespace plateau::core
