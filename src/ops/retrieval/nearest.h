#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <span>

#include "base/pace.h"
#include "memory/charged_containers.h"

namespace plateau::core::scann {

struct Neighbor {
  float distance;
  int32_t id;

  bool operator<(const Neighbor& other) const {
    return distance < other.distance || (distance == other.distance && id < other.id);
  }
};

// Keeps the nearest of the points that it is offered. One at a distance of NaN is never among them.
class Nearest {
 public:
  explicit Nearest(const Account& account) : kept_(account) {}

  // `count` is positive.
  void Start(int64_t count) {
    count_ = count;
    limit_ = std::numeric_limits<float>::infinity();
    kept_.clear();
  }
  void Offer(float distance, int32_t id) {
    if (distance <= limit_) [[unlikely]]
      Keep({distance, id});
  }
  // From the nearest on. They last until the next start.
  std::span<Neighbor> Finish() {
    if (std::ssize(kept_) > count_) Prune();
    PacedSort(kept_.begin(), kept_.end());
    return kept_;
  }

 private:
  [[gnu::noinline]] void Keep(Neighbor neighbor) {
    kept_.push_back(neighbor);
    if (std::ssize(kept_) / 2 > count_) Prune();
  }
  void Prune() {
    std::nth_element(kept_.begin(), kept_.begin() + count_ - 1, kept_.end(), Counting(std::less<>()).callback());
    kept_.resize(count_);
    limit_ = kept_.back().distance;
  }

  ChargedVector<Neighbor> kept_;
  int64_t count_ = 0;
  float limit_ = 0;
};

}  // namespace plateau::core::scann
