// The mapped bytes that the kernel's figure for the process may not include yet. It counts a page only once that is
// touched, which can be long after Plateau granted it. All of this is safe on any thread.
#pragma once

#include <cstddef>

namespace plateau::core {

// A mapping counts in full from when it is listed. It must be unlisted before it is unmapped.
void ListMapping(void* data, size_t bytes);
void UnlistMapping(void* data, size_t bytes) noexcept;

struct MappedBytes {
  size_t all;
  size_t untouched;  // At least as many as there are.
};
// `figure` is the kernel's, as just read.
MappedBytes CountMappedBytes(size_t figure);

// Asks the kernel which pages are resident, so that those no longer count as untouched. A mapping is left as it is
// while the figure is the one from before it was made, which cannot include it.
void DiscountResidentPages();

}  // namespace plateau::core
