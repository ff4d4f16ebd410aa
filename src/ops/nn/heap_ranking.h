// Ranking by the steps that TensorFlow's kernels take. No order holds among NaN and numbers, and none is asked for with
// `sorted = false`, so there the result is whatever those steps leave: the standard library's heap and sort.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <span>

#include "base/pace.h"
#include "ops/math/nan_in_extremes.h"

namespace plateau::core {

template <class T>
int32_t PlaceOfLargest(std::span<const T> row) {
  const auto found = std::ranges::find(row, MaximumAsEigen(row));
  return found == row.end() ? 0 : static_cast<int32_t>(found - row.begin());
}

// `order` has room for one more position than the row has elements, and `nan` is the position of a NaN.
template <class T>
void SortWithNaN(const T* row, int32_t nan, std::span<int32_t> order) {
  // std::sort counts on an order to stop its insertions at the front. This stops them without one.
  order[0] = nan;
  const auto first = order.begin() + 1;
  PacedIota(first, order.end(), 0);
  PacedSort(first, order.end(), [row](int32_t a, int32_t b) { return row[a] > row[b]; });
  for (auto run = first; run != order.end();) {
    CountWork();
    const auto end = std::find_if(run + 1, order.end(), [&](int32_t i) { return row[i] != row[*run]; });
    PacedSort(run, end);
    run = end;
  }
  std::shift_left(order.begin(), order.end(), 1);
}

// Leaves the positions of the k largest elements at the front of `order`. The row has more than k.
template <class T>
void KeepLargestInHeap(std::span<const T> row, int64_t k, bool sorted, std::span<int32_t> order) {
  Counting order_of([row](int32_t a, int32_t b) { return row[a] > row[b] || (!(row[a] < row[b]) && a < b); });
  const auto before = order_of.callback();
  const auto first = order.begin(), end = first + k;
  PacedIota(first, end + 1, 0);
  std::make_heap(first, end + 1, before);
  std::pop_heap(first, end + 1, before);
  for (auto i = static_cast<int32_t>(k + 1); i < std::ssize(row); ++i) {
    if (!before(i, *first)) continue;
    std::pop_heap(first, end, before);
    end[-1] = i;
    std::push_heap(first, end, before);
  }
  if (sorted) std::sort_heap(first, end, before);
}

}  // namespace plateau::core
