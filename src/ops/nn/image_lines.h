#pragma once

#include <cstdint>

namespace plateau::core {

// The lines of one image: all of them, or the latest few in a ring.
template <class Float>
struct ImageLines {
  Float* operator[](int64_t line) const { return data + line % capacity * line_size; }
  // How many lie end to end from this one on.
  int64_t ContiguousFrom(int64_t line) const { return capacity - line % capacity; }

  Float* data;
  int64_t line_size;
  int64_t capacity;
};

}  // namespace plateau::core
