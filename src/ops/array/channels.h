// For the quantisation ops, which have one range for a whole tensor or one for each place along an axis.
#pragma once

#include <cstdint>

#include "ops/array/index_list.h"

namespace plateau::core {

class Channels {
 public:
  // An axis of -1 makes the whole tensor one channel.
  Channels(const Shape& shape, int64_t axis) : size_(shape.size()), run_(shape.size()) {
    if (axis == -1) return;
    if (!InRange(axis, shape.rank()))
      throw InvalidArgument("axis: expected a value in [-1, {}), got {}", shape.rank(), axis);
    count_ = shape[static_cast<int>(axis)];
    run_ = shape.Product(static_cast<int>(axis) + 1, shape.rank());
  }

  int64_t count() const { return count_; }

  // An input with one value for each channel.
  template <class T>
  std::span<const T> Limits(KernelContext& c, int input, std::string_view name) const {
    const Tensor& limits = c.Input(input);
    if (limits.rank() > 1 || limits.size() != count_) {
      throw InvalidArgument("{}: expected {} values, got shape {}", name, count_, limits.shape());
    }
    return limits.Values<T>();
  }

  // Calls `visit(channel, index)` for each element, in order.
  template <class Visit>
  void ForEach(const Visit& visit) const {
    Pace pace;
    for (int64_t first = 0; first < size_;) {
      for (int64_t channel = 0; channel < count_; ++channel, first += run_) {
        for (int64_t i = first; i < first + run_; ++i, pace.Step()) visit(channel, i);
      }
    }
  }

 private:
  int64_t size_;
  int64_t run_;
  int64_t count_ = 1;
};

}  // namespace plateau::core
