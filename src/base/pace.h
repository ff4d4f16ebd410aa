// Lets a long loop heed the current deadline, at a cost that a short one does not notice.
//
// A unit of work is what takes a nanosecond or so, and at most a few hundred: an element copied, compared or hashed.
#pragma once

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <utility>

#include "base/deadline.h"

namespace plateau::core {

class Pace {
 public:
  static constexpr int64_t kWorkBetweenChecks = 1 << 15;

  void Step(int64_t work = 1) {
    if ((left_ -= work) >= 0) [[likely]]
      return;
    left_ = kWorkBetweenChecks;
    CheckDeadline();
  }

 private:
  int64_t left_ = kWorkBetweenChecks;
};

template <class Place>
class PacedRange {
 public:
  // NOLINTBEGIN(readability-identifier-naming): a range-based `for` calls these.
  PacedRange(Place begin, Place end, int64_t work) : at_(begin), end_(end), work_(std::max<int64_t>(work, 1)) {}
  PacedRange begin() const { return *this; }
  std::default_sentinel_t end() const { return {}; }
  // NOLINTEND(readability-identifier-naming)

  bool operator!=(std::default_sentinel_t) const { return at_ < end_; }
  void operator++() {
    ++at_;
    pace_.Step(work_);
  }
  decltype(auto) operator*() const {
    if constexpr (std::is_integral_v<Place>) {
      return Place{at_};
    } else {
      return *at_;
    }
  }

 private:
  Place at_;
  Place end_;
  int64_t work_;
  Pace pace_;
};

// `for (const int64_t i : Paced(count))` counts from 0. `work` is that of one round.
inline PacedRange<int64_t> Paced(int64_t count, int64_t work = 1) { return {0, count, work}; }

// The same over the items of a span, or of a container that outlives the loop.
template <std::ranges::borrowed_range Items>
auto Paced(Items&& items, int64_t work = 1) {
  return PacedRange(std::ranges::begin(items), std::ranges::end(items), work);
}

// Calls `body(begin, end)` for pieces that cover [0, count): for loops that must stay tight, and library calls.
template <class Body>
void InPieces(int64_t count, const Body& body) {
  constexpr int64_t kPiece = 8 * Pace::kWorkBetweenChecks;
  for (int64_t begin = 0; begin < count; begin += kPiece) {
    if (begin > 0) CheckDeadline();
    body(begin, std::min(count, begin + kPiece));
  }
}

// A comparison or another callback that takes a step each time that an algorithm calls it.
template <class Function>
auto Stepping(Pace& pace, Function function) {
  return [&pace, function = std::move(function)](auto&&... arguments) -> decltype(auto) {
    pace.Step();
    return function(std::forward<decltype(arguments)>(arguments)...);
  };
}

}  // namespace plateau::core
