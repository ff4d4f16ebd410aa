#include "ops/retrieval/scann_rounding.h"

#include <cmath>

namespace plateau::core::scann {
namespace {

float NormInLanes(std::span<const float> x) {
  float sums[4] = {};
  size_t i = 0;
  const auto add = [&](size_t lanes) {
    for (size_t lane = 0; lane < lanes; ++lane, ++i) sums[lane] = std::fma(x[i], x[i], sums[lane]);
  };
  while (i + 4 <= x.size()) add(4);
  if (i + 2 <= x.size()) add(2);
  if (i < x.size()) add(1);
  return sums[0] + (sums[1] + (sums[2] + sums[3]));
}

// Several queries are measured as a product of matrices, one dimension after another.
float AsInProduct(Distance distance, std::span<const float> query, const float* center) {
  float sum = 0, factor = 1;
  if (distance == Distance::kSquaredL2) {
    for (size_t i = 0; i < query.size(); ++i) sum += center[i] * center[i];
    sum += NormInLanes(query);
    factor = 2;
  }
  for (size_t i = 0; i < query.size(); ++i) sum -= query[i] * (factor * center[i]);
  return sum;
}

// One query is measured in the lanes of vectors, by one of three loops.
enum class Loop { kWide, kNarrow, kLeftOver };

float AsInLanes(Distance distance, std::span<const float> query, const float* center, Loop loop) {
  size_t i = 0;
  const auto add = [&](float* sums, size_t lanes, bool is_fused) {
    for (size_t lane = 0; lane < lanes; ++lane, ++i) {
      const bool is_product = distance == Distance::kDotProduct;
      const float a = is_product ? -query[i] : query[i] - center[i], b = is_product ? center[i] : a;
      sums[lane] = is_fused ? std::fma(a, b, sums[lane]) : sums[lane] + a * b;
    }
  };
  float sums[8] = {};
  while (i + 8 <= query.size()) add(sums, 8, loop == Loop::kWide);
  for (int lane = 0; lane < 4; ++lane) sums[lane] += sums[lane + 4];
  if (i + 4 <= query.size()) add(sums, 4, loop == Loop::kWide);
  if (i + 2 <= query.size()) add(loop == Loop::kNarrow ? sums : sums + 2, 2, loop == Loop::kWide);
  if (i < query.size() && loop == Loop::kLeftOver) add(sums, 1, true);
  float total = loop == Loop::kWide     ? (sums[0] + sums[2]) + (sums[1] + sums[3])
                : loop == Loop::kNarrow ? (sums[0] + sums[3]) + (sums[1] + sums[2])
                                        : (sums[0] + sums[1]) + (sums[2] + sums[3]);
  if (i < query.size()) add(&total, 1, true);
  return total;
}

}  // namespace

float DistanceAsScann(Distance distance, std::span<const float> query, const float* centers, int64_t count, int64_t row,
                      bool is_one_of_several) {
  const float* center = centers + row * query.size();
  if (is_one_of_several) return AsInProduct(distance, query, center);
  // Centres are taken three at a time.
  const Loop loop = row >= count - count % 3 ? Loop::kLeftOver : query.size() < 8 ? Loop::kNarrow : Loop::kWide;
  return AsInLanes(distance, query, center, loop);
}

}  // namespace plateau::core::scann
