// What the rules for the shapes of convolutions and pools share.
#pragma once

#include "ops/shape_rules.h"

namespace plateau::core {

bool HasChannelsFirst(const Attrs& attrs);

// The shape after a window slides over `images`. `window` and `strides` have an item for each axis, as the attributes
// do. The padding and any dilations come from `attrs`.
Dims AfterSliding(const Attrs& attrs, Dims images, const Dims& window, const Dims& strides);

}  // namespace plateau::core
