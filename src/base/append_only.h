#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <memory>
#include <utility>

namespace plateau::core {

// A list whose items never move. While one thread appends, others may read the items that they were told of under a
// lock.
template <class T>
class AppendOnly {
 public:
  size_t size() const { return size_; }  // For the thread that appends.
  const T& operator[](size_t index) const { return At(index); }

  void Append(T item) {
    const size_t segment = SegmentOf(size_);
    if (!segments_[segment]) segments_[segment] = std::make_unique<T[]>(kFirstLength << segment);
    At(size_++) = std::move(item);
  }
  // Takes back items that no other thread has been told of.
  void Truncate(size_t size) {
    while (size_ > size) At(--size_) = T();
  }

 private:
  // Each segment is twice as long as the one before.
  static constexpr size_t kFirstLength = 64;

  static size_t SegmentOf(size_t index) { return std::bit_width(index / kFirstLength + 1) - 1; }
  T& At(size_t index) const {
    const size_t segment = SegmentOf(index);
    return segments_[segment][index + kFirstLength - (kFirstLength << segment)];
  }

  std::array<std::unique_ptr<T[]>, 26> segments_;  // Enough for any int32.
  size_t size_ = 0;
};

}  // namespace plateau::core
