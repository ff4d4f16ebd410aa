#include "ops/retrieval/nearest.h"

#include <algorithm>
#include <bit>
#include <limits>

namespace plateau::core::scann {
namespace {

constexpr uint32_t kSign = 1U << 31;

uint64_t KeyOf(float distance, int32_t id) {
  const auto bits = std::bit_cast<uint32_t>(distance + 0.F);  // The sum has no negative zero.
  return uint64_t{(bits & kSign) != 0 ? ~bits : bits | kSign} << 32 | static_cast<uint32_t>(id);
}

Neighbor NeighborOf(uint64_t key) {
  const auto bits = static_cast<uint32_t>(key >> 32);
  return {std::bit_cast<float>((bits & kSign) != 0 ? bits & ~kSign : ~bits), static_cast<int32_t>(key)};
}

// As std::nth_element, whose mispredicted branches would take most of a search's time. That still ends a selection
// whose pivots keep being poor.
void Select(uint64_t* first, uint64_t* nth, uint64_t* last) {
  for (int round = 0; round < 32 && last - first > 1; ++round) {
    CountShortLoop(last - first);
    std::swap(first[(last - first) / 2], last[-1]);
    const uint64_t pivot = last[-1];
    uint64_t* smaller_end = first;
    for (uint64_t* at = first; at != last; ++at) {
      const uint64_t key = std::exchange(*at, *smaller_end);
      *smaller_end = key;
      smaller_end += key < pivot;
    }
    if (smaller_end == nth) return;
    if (smaller_end < nth) first = smaller_end + 1;
    if (smaller_end > nth) last = smaller_end;
  }
  std::nth_element(first, nth, last, Counting(std::less<>()).callback());
}

}  // namespace

void Nearest::Start(int64_t count) {
  constexpr int64_t kUsualCount = 512;
  count_ = count;
  limit_ = std::numeric_limits<float>::infinity();
  keys_.clear();
  keys_.reserve(2 * std::min(count, kUsualCount) + 2);
}

void Nearest::Keep(float distance, int32_t id) {
  keys_.push_back(KeyOf(distance, id));
  if (std::ssize(keys_) / 2 > count_) Prune();
}

void Nearest::Prune() {
  if (std::ssize(keys_) <= count_) return;
  Select(keys_.data(), &keys_[count_ - 1], keys_.data() + keys_.size());
  keys_.resize(count_);
  limit_ = NeighborOf(keys_.back()).distance;
}

std::span<Neighbor> Nearest::Finish() {
  Prune();
  found_.resize(keys_.size());
  PacedTransform(keys_, found_.begin(), NeighborOf);
  return found_;
}

std::span<Neighbor> Nearest::FinishSorted() {
  Prune();
  PacedSort(keys_.begin(), keys_.end());
  return Finish();
}

}  // namespace plateau::core::scann
