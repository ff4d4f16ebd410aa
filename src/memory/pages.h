// Raw memory, beneath the accounting. Large pieces are mapped, so that freeing one returns it to the kernel whatever
// the state of the host's allocator. Small ones come from malloc.
#pragma once

#include <cstddef>

namespace plateau::core {

#if defined(__SANITIZE_ADDRESS__)
inline constexpr bool kUnderAddressSanitizer = true;
#else
inline constexpr bool kUnderAddressSanitizer = false;
#endif

inline constexpr size_t kSmallestMapping = size_t{128} << 10;

constexpr bool IsMapped(size_t bytes) { return !kUnderAddressSanitizer && bytes >= kSmallestMapping; }

// Aligned as malloc aligns. Throws RESOURCE_EXHAUSTED.
void* AllocateRaw(size_t bytes);
void FreeRaw(void* data, size_t bytes) noexcept;

// Has the kernel supply the pages of memory that is about to be filled, which costs less than a fault for each.
void Prefault(void* data, size_t bytes) noexcept;

// Asks malloc to return its free pages, if Plateau has lately needed much less of it than before. Returns whether
// that may yet happen. For the janitor.
bool TrimHeap() noexcept;
// Tells TrimHeap of memory that was freed without passing through here, such as a graph's nodes.
void NoteFreedHeap(size_t bytes) noexcept;

}  // namespace plateau::core
