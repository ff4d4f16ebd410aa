// What a function with `jit_compile=True` means for its body. TensorFlow hands that body to XLA as it is, so no code in
// it is chosen for the CPU: calls keep their functions, and DeviceIndex picks the default branch.
#pragma once

#include <optional>

#include "graph/graph.h"

namespace plateau::core {

// Whether a call with these attributes asks for XLA.
bool AsksForXla(const AttrMap& attrs);

// Whether these are the bindings of a branch or a loop's function that lies within such a body. They may be null.
bool IsBoundWithinXla(const AttrMap* bindings);

// The attributes of a node within such a body, if they must differ.
std::optional<AttrMap> AttrsWithinXla(const Node& node, const AttrMap& attrs);

}  // namespace plateau::core
