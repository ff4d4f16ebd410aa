#pragma once

#include <optional>

#include "compile/expansion.h"
#include "graph/attr.h"

namespace plateau::core {

// The attributes of a node in a function's body, with the caller's values in place of placeholders. Nothing when
// there is no placeholder among them. `bindings` may be null.
std::optional<AttrMap> BindPlaceholders(const AttrMap& attrs, const AttrMap* bindings, Expansion& expansion);

}  // namespace plateau::core
