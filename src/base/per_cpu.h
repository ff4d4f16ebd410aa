#pragma once

#include <cstddef>
#include <memory>
#include <ranges>
#include <span>

namespace plateau::core {

// The CPU that this thread was on a moment ago.
unsigned CurrentCpu() noexcept;
// The machine's CPUs, rounded up to a power of two.
unsigned CpuCountRoundedUp() noexcept;

// A value for each CPU, on cache lines of its own, so that callers on different CPUs do not slow each other down.
//
// A thread can move at any time, and CPUs share a value when there are more than `kMost`. So T must itself be safe on
// any thread.
template <class T, unsigned kMost = 32>
class PerCpu {
  static_assert((kMost & (kMost - 1)) == 0);

 public:
  T& Local() const { return cells_[CurrentCpu() & (count_ - 1)].value; }
  auto All() const { return std::span(cells_.get(), count_) | std::views::transform(&Cell::value); }

 private:
  // Two lines, since CPUs fetch them in pairs.
  struct alignas(128) Cell {
    T value{};
  };

  const unsigned count_ = CpuCountRoundedUp() < kMost ? CpuCountRoundedUp() : kMost;
  const std::unique_ptr<Cell[]> cells_ = std::make_unique<Cell[]>(count_);
};

// A pointer to the same object with a reference count of its own, so that copying it writes no line that others use.
template <class T>
std::shared_ptr<T> WithOwnCount(std::shared_ptr<T> shared) {
  struct Holder {
    std::shared_ptr<T> shared;
    std::byte padding[128];  // Keeps the next count away.
  };
  T* const object = shared.get();
  auto holder = std::make_shared<Holder>();
  holder->shared = std::move(shared);
  return {std::move(holder), object};
}

}  // namespace plateau::core
