// The types of attributes, as an OpDef spells them: "int", "type", "list(shape)".
#pragma once

#include <string_view>

#include "ops/registry.h"

namespace plateau::core {

// Empty if the op has no such attribute.
std::string_view AttrTypeOf(const Op& op, std::string_view attr);
// Empty for what has no type of its own: an empty list, a placeholder, or nothing.
std::string_view AttrTypeOf(const AttrValue& value);

// Whether an attribute names a function.
bool CallsFunctions(const Op& op);

// Whether the argument stands for any number of tensors.
bool IsList(const Op& op, const OpSignature::Argument& argument);

// The trait kStateful is also given to placeholders, calls and branches, which the compiler must not fold.
bool IsStatefulInTensorFlow(const Op& op);

}  // namespace plateau::core
