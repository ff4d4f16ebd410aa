#pragma once

#include <cstdint>

#include "memory/charged_containers.h"

namespace plateau::core {

// A piece of a normalised text. It starts where the one before it ends.
struct Cut {
  int32_t end;
  int32_t id;
};
using Cuts = ChargedVector<Cut>;

}  // namespace plateau::core
