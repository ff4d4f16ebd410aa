// Lets long loops heed the current deadline, at a cost that short ones do not notice.
//
// A unit of work takes a nanosecond or so, and at most a few microseconds: an element copied, compared or hashed. The
// work of a thread's loops adds up, so it is enough that each loop of a nest counts its own rounds.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <iterator>
#include <numeric>
#include <utility>

#include "base/deadline.h"

namespace plateau::core {

inline constexpr int64_t kWorkBetweenChecks = 1 << 13;

// Checks the deadline if enough has been done since the last time.
void CountWork(int64_t work = 1);

// The same for a loop that is too tight for a call in each round.
class Pace {
 public:
  void Step(int64_t work = 1) {
    if ((work_ += work) >= kBatch) [[unlikely]]
      CountWork(std::exchange(work_, 0));
  }

 private:
  static constexpr int64_t kBatch = 256;

  int64_t work_ = 0;
};

// A loop that ends within one batch of its Pace is counted as it begins, unless it is very short.
inline void CountShortLoop(int64_t rounds) {
  if (rounds >= 16) CountWork(std::min<int64_t>(rounds, 256));
}

template <class Place>
class PacedRange {
 public:
  PacedRange(Place begin, Place end) : at_(begin), pause_(begin), end_(end) { StartBatch(); }

  // NOLINTBEGIN(readability-identifier-naming): a range-based `for` calls these.
  PacedRange begin() const { return *this; }
  std::default_sentinel_t end() const { return {}; }
  // NOLINTEND(readability-identifier-naming)

  // A round costs no more than in a plain loop: the work is counted between batches.
  bool operator!=(std::default_sentinel_t) {
    if (at_ < pause_) [[likely]]
      return true;
    if (at_ >= end_) return false;
    StartBatch();
    return true;
  }
  void operator++() { ++at_; }
  decltype(auto) operator*() const {
    if constexpr (std::is_integral_v<Place>) {
      return Place{at_};
    } else {
      return *at_;
    }
  }

 private:
  void StartBatch() {
    const int64_t rounds = std::clamp<int64_t>(end_ - at_, 0, 256);
    pause_ = at_ + rounds;
    CountShortLoop(rounds);
  }

  Place at_;
  Place pause_;
  Place end_;
};

// `for (const int64_t i : Paced(count))` counts from 0.
inline PacedRange<int64_t> Paced(int64_t count) { return {0, count}; }
inline PacedRange<int64_t> Paced(int64_t begin, int64_t end) { return {begin, end}; }

// The same over the items of a span, or of a container that outlives the loop.
template <std::ranges::borrowed_range Items>
auto Paced(Items&& items) {
  return PacedRange(std::ranges::begin(items), std::ranges::end(items));
}

// Calls `body(begin, end)` for pieces that cover [0, count): for vectorised loops, and library calls.
template <class Body>
void InPieces(int64_t count, const Body& body) {
  constexpr int64_t kPiece = 8 * kWorkBetweenChecks;
  for (int64_t begin = 0; begin < count; begin += kPiece) {
    const int64_t end = std::min(count, begin + kPiece);
    if (end - begin >= 16) CountWork(end - begin);
    body(begin, end);
  }
}

// A comparison or another callback whose calls count as work. It must outlive the algorithm, which copies only a
// reference to it.
template <class Function>
class Counting {
 public:
  explicit Counting(Function function) : function_(std::move(function)) {}

  auto callback() {
    return [this](const auto&... arguments) {
      pace_.Step();
      return function_(arguments...);
    };
  }

 private:
  Function function_;
  Pace pace_;
};

// These do what the standard's algorithms of like name do.

template <class Place, class Less = std::less<>>
void PacedSort(Place first, Place last, Less less = {}) {
  CountShortLoop(last - first);
  std::sort(first, last, Counting(less).callback());
}

template <class Place, class T>
Place PacedFillN(Place first, int64_t count, const T& value) {
  InPieces(count, [&](int64_t begin, int64_t end) { std::fill(first + begin, first + end, value); });
  return first + count;
}

template <class Items, class T>
void PacedFill(Items&& items, const T& value) {
  PacedFillN(std::ranges::begin(items), std::ranges::ssize(items), value);
}

template <class Place, class T>
void PacedIota(Place first, Place last, T start) {
  InPieces(last - first,
           [&](int64_t begin, int64_t end) { std::iota(first + begin, first + end, static_cast<T>(start + begin)); });
}

template <class From, class To>
To PacedCopyN(From from, int64_t count, To to) {
  InPieces(count, [&](int64_t begin, int64_t end) { std::copy(from + begin, from + end, to + begin); });
  return to + count;
}

template <class Items, class To, class Map>
void PacedTransform(const Items& items, To to, const Map& map) {
  for (const auto& item : Paced(items)) *to++ = map(item);
}

}  // namespace plateau::core
