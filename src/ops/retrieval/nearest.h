#pragma once

#include <cstdint>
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
  explicit Nearest(const Account& account) : keys_(account), found_(account) {}

  // `count` is positive.
  void Start(int64_t count);
  // No point further away than this will be kept.
  float limit() const { return limit_; }
  void Offer(float distance, int32_t id) {
    if (distance <= limit_) [[unlikely]]
      Keep(distance, id);
  }
  // In any order, or from the nearest on. They last until the next finish.
  std::span<Neighbor> Finish();
  std::span<Neighbor> FinishSorted();

 private:
  void Keep(float distance, int32_t id);
  void Prune();

  ChargedVector<uint64_t> keys_;  // Ordered as the neighbours are.
  ChargedVector<Neighbor> found_;
  int64_t count_ = 0;
  float limit_ = 0;
};

}  // namespace plateau::core::scann
