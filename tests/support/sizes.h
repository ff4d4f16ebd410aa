#pragma once

#include <cstddef>

namespace plateau {

inline constexpr size_t kMiB = 1 << 20;

}  // namespace plateau
