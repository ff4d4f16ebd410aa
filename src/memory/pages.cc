#include "memory/pages.h"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <new>

#include "base/error.h"
#include "memory/byte_size.h"
#include "memory/janitor.h"
#include "memory/untouched_pages.h"

namespace plateau::core {
namespace {

// Trimming briefly locks the host's allocator, so it waits for this much to gain.
constexpr size_t kWorthTrimming = size_t{1} << 20;

// Bytes held from malloc. The peaks only steer trimming, so a lost update does no harm.
constinit std::atomic<size_t> heap_bytes{0};
constinit std::atomic<size_t> peak_since_trim{0};
constinit std::atomic<size_t> peak_since_sweep{0};

// The last mapping that was freed, with its size in its first word, until the janitor's next sweep. A service that
// makes an image for each request would otherwise fault all its pages in each time.
constexpr size_t kLargestSpare = size_t{1} << 20;
constinit std::atomic<size_t*> spare_mapping{nullptr};

void* TryMap(size_t bytes) {
  void* data = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (data == MAP_FAILED) return nullptr;
  try {
    ListMapping(data, bytes);
  } catch (...) {
    munmap(data, bytes);
    throw;
  }
  return data;
}

void Unmap(void* data, size_t bytes) noexcept {
  UnlistMapping(data, bytes);
  munmap(data, bytes);
}

void ReplaceSpare(size_t* mapping) noexcept {
  if (size_t* old = spare_mapping.exchange(mapping)) Unmap(old, *old);
}

void* TakeSpare(size_t bytes) noexcept {
  size_t* mapping = bytes <= kLargestSpare ? spare_mapping.exchange(nullptr) : nullptr;
  if (mapping == nullptr || *mapping == bytes) return mapping;
  Unmap(mapping, *mapping);
  return nullptr;
}

bool IsMapped(size_t bytes) { return !kUnderAddressSanitizer && bytes >= kSmallestMapping; }

void Raise(std::atomic<size_t>& peak, size_t value) {
  if (peak.load(std::memory_order_relaxed) < value) peak.store(value, std::memory_order_relaxed);
}

bool WorthTrimmingTo(size_t needed) {
  return peak_since_trim.load(std::memory_order_relaxed) > needed + kWorthTrimming;
}

}  // namespace

void* AllocateRaw(size_t bytes) {
  if (IsMapped(bytes)) {
    if (void* spare = TakeSpare(bytes)) return spare;
    if (void* data = TryMap(bytes)) return data;
  } else if (void* data = std::malloc(std::max<size_t>(bytes, 1))) {
    const size_t held = heap_bytes.fetch_add(bytes, std::memory_order_relaxed) + bytes;
    Raise(peak_since_trim, held);
    Raise(peak_since_sweep, held);
    return data;
  }
  throw ResourceExhausted("cannot allocate {}: the system refuses it", BytesToString(bytes));
}

void FreeRaw(void* data, size_t bytes) noexcept {
  if (IsMapped(bytes) && bytes > kLargestSpare) return Unmap(data, bytes);
  if (IsMapped(bytes)) {
    ReplaceSpare(new (data) size_t(bytes));
    return WakeJanitor();
  }
  std::free(data);
  if (WorthTrimmingTo(heap_bytes.fetch_sub(bytes, std::memory_order_relaxed) - bytes)) WakeJanitor();
}

void Prefault(void* data, size_t bytes) noexcept {
  if (bytes < kSmallestMapping) return;
  const size_t skew = reinterpret_cast<uintptr_t>(data) % sysconf(_SC_PAGESIZE);
  madvise(static_cast<char*>(data) - skew, bytes + skew, MADV_POPULATE_WRITE);  // Older kernels refuse, harmlessly.
}

bool TrimHeap() noexcept {
  ReplaceSpare(nullptr);
  const size_t held = heap_bytes;
  const size_t needed = std::max(peak_since_sweep.exchange(held), held);
  if (WorthTrimmingTo(needed)) {
    peak_since_trim = needed;
#if defined(__GLIBC__)
    malloc_trim(0);
#endif
  }
  return WorthTrimmingTo(held);
}

void NoteFreedHeap(size_t bytes) noexcept {
  Raise(peak_since_trim, heap_bytes + bytes);
  if (WorthTrimmingTo(heap_bytes)) WakeJanitor();
}

}  // namespace plateau::core
