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
#include "base/per_cpu.h"
#include "memory/byte_size.h"
#include "memory/janitor.h"
#include "memory/untouched_pages.h"

namespace plateau::core {
namespace {

// Trimming briefly locks the host's allocator, so it waits for this much to gain.
constexpr size_t kWorthTrimming = size_t{1} << 20;

// Bytes held from malloc. The peaks only steer trimming, so a lost update does no harm.
constinit std::atomic<ptrdiff_t> heap_bytes{0};
constinit std::atomic<size_t> peak_since_trim{0};
constinit std::atomic<size_t> peak_since_sweep{0};

// What each CPU has yet to add to `heap_bytes`. A request that frees what it allocated then writes no shared line.
struct alignas(128) HeapChange {
  std::atomic<ptrdiff_t> bytes{0};
};
constinit HeapChange heap_changes[32];

size_t HeapBytes() { return std::max<ptrdiff_t>(heap_bytes.load(std::memory_order_relaxed), 0); }

// Returns whether `heap_bytes` has changed.
bool CountHeap(ptrdiff_t change) {
  constexpr ptrdiff_t kMostUncounted = 16 << 10;
  std::atomic<ptrdiff_t>& local = heap_changes[CurrentCpu() % std::size(heap_changes)].bytes;
  if (std::abs(local.fetch_add(change, std::memory_order_relaxed) + change) < kMostUncounted) return false;
  heap_bytes.fetch_add(local.exchange(0, std::memory_order_relaxed), std::memory_order_relaxed);
  return true;
}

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

void Raise(std::atomic<size_t>& peak, size_t value) {
  if (peak.load(std::memory_order_relaxed) < value) peak.store(value, std::memory_order_relaxed);
}

bool WorthTrimmingTo(size_t needed) {
  return peak_since_trim.load(std::memory_order_relaxed) > needed + kWorthTrimming;
}

}  // namespace

void* AllocateRaw(size_t bytes) {
  if (IsMapped(bytes)) {
    if (void* data = TryMap(bytes)) return data;
  } else if (void* data = std::malloc(std::max<size_t>(bytes, 1))) {
    if (CountHeap(static_cast<ptrdiff_t>(bytes))) {
      Raise(peak_since_trim, HeapBytes());
      Raise(peak_since_sweep, HeapBytes());
    }
    return data;
  }
  throw ResourceExhausted("cannot allocate {}: the system refuses it", BytesToString(bytes));
}

void FreeRaw(void* data, size_t bytes) noexcept {
  if (IsMapped(bytes)) return Unmap(data, bytes);
  std::free(data);
  if (CountHeap(-static_cast<ptrdiff_t>(bytes)) && WorthTrimmingTo(HeapBytes())) WakeJanitor();
}

void Prefault(void* data, size_t bytes) noexcept {
  if (bytes < kSmallestMapping) return;
  const size_t skew = reinterpret_cast<uintptr_t>(data) % sysconf(_SC_PAGESIZE);
  madvise(static_cast<char*>(data) - skew, bytes + skew, MADV_POPULATE_WRITE);  // Older kernels refuse, harmlessly.
}

bool TrimHeap() noexcept {
  const size_t held = HeapBytes();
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
  Raise(peak_since_trim, HeapBytes() + bytes);
  if (WorthTrimmingTo(HeapBytes())) WakeJanitor();
}

}  // namespace plateau::core
